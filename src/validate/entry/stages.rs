//! The stages that single instructions need because of their operands, or only in full mode.
//!
//! A rule notes its demand during the scan, since the entry points that reach it are known later.

use super::EntryPoint;
use super::models::Models;
use super::modes::Modes;
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::ExecutionMode;
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::scan::Function;

/// Something that only some execution models may do.
pub struct StageRule {
    pub what: &'static str,
    pub models: Models,
    pub vuid: &'static str,
}

impl StageRule {
    pub const fn of_instruction(models: Models) -> Self {
        Self { what: "this instruction", models, vuid: "" }
    }

    fn check(&self, models: Models) -> Check {
        let Self { what, vuid, .. } = self;
        let barred = models - self.models;
        ensure!(barred.is_empty(), vuid: vuid, "a {barred} entry point cannot use {what}");
        Ok(())
    }
}

impl Module<'_> {
    pub fn demand_stage(&self, inst: &RawInst, rule: &'static StageRule) {
        self.stage_demands.borrow_mut().push((inst.at, rule));
    }
}

pub(super) fn check(
    module: &Module,
    batch: &[EntryPoint],
    modes: &Modes,
    functions: &[Function],
    reached: &[(usize, u64)],
) -> Check {
    let demands = module.stage_demands.borrow();
    let first_in = |function: usize| match functions.get(function) {
        Some(function) => demands.partition_point(|&(at, _)| at < function.inst.at),
        None => demands.len(),
    };
    for &(function, marks) in reached {
        let marked = batch.iter().enumerate().filter(|(bit, _)| marks >> bit & 1 == 1);
        let callers = marked.map(|(_, entry)| entry);
        let models = callers.clone().map(|entry| entry.model).collect();
        for &(at, rule) in &demands[first_in(function)..first_in(function + 1)] {
            module.unit(rule.check(models).at(at))?;
        }
        for inst in
            functions[function].restricted.iter().filter(|it| it.op == Op::SetMeshOutputsEXT)
        {
            let check = |entry| mesh_outputs(module, inst, entry, modes);
            module.unit(callers.clone().try_for_each(check).at(inst.at))?;
        }
    }
    Ok(())
}

fn mesh_outputs(module: &Module, inst: &RawInst, entry: &EntryPoint, modes: &Modes) -> Check {
    let limits = [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT];
    for (&count, mode) in inst.inputs.iter().zip(limits) {
        if let Some((count, most)) = module.integer(count).zip(modes.operand(entry.function, mode))
        {
            ensure!(count <= most.into(), "the count {count} is above {mode:?}, which is {most}");
        }
    }
    Ok(())
}
