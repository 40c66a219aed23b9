//! Adds the execution mode `MaximallyReconvergesKHR` to every entry point, or removes it.
//!
//! The mode restricts the control flow: only a loop header, a merge block, a continue target or a
//! case of a switch may have several predecessors, and the two targets of a conditional branch must
//! differ. A module that breaks these rules is refused.

use std::str::FromStr;

use super::Refusal;
use crate::analysis::{CallGraph, Cfg, Constructs};
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, ExecutionMode};
use crate::hash::HashSet;
use crate::ir::{Block, Draft, Function, Global, Module, Ref, Section, View};

const EXTENSION: &str = "SPV_KHR_maximal_reconvergence";
const MODE: [u32; 1] = [ExecutionMode::MaximallyReconvergesKHR as u32];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reconvergence {
    Add,
    Remove,
}

impl FromStr for Reconvergence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "add" => Ok(Self::Add),
            "remove" => Ok(Self::Remove),
            _ => Err("it takes add or remove".to_owned()),
        }
    }
}

impl Reconvergence {
    pub fn apply(self, module: &mut Module) -> Result<(), Refusal> {
        let globals = &module.globals;
        let is_mode = |&mode: &Global| globals.literals(mode) == MODE;
        let modes: Vec<Global> = globals.section(Section::ExecutionModes).filter(is_mode).collect();
        if self == Self::Remove {
            modes.into_iter().for_each(|mode| module.globals.remove(mode));
            module.globals.remove_extension(EXTENSION);
            return Ok(());
        }
        let graph = CallGraph::of(module);
        graph.postorder().try_for_each(|index| check_control_flow(&module.functions[index]))?;
        let mut has_mode: HashSet<Ref> = modes.iter().map(|&mode| globals.arg(mode, 0)).collect();
        let functions = module.entry_functions().map(Ref::from);
        for function in functions.filter(|&function| has_mode.insert(function)).collect::<Vec<_>>()
        {
            module.globals.declare_capability(Capability::Shader);
            module.globals.declare_extension(EXTENSION);
            module.globals.add(Draft::untyped(Op::ExecutionMode, &[function]).literals(&MODE));
        }
        Ok(())
    }
}

fn check_control_flow(f: &Function) -> Result<(), Refusal> {
    let cfg = Cfg::of(f);
    let constructs = Constructs::of(f, &cfg);
    let ends_in = |block: Block, op| f.local(f.terminator(block)).op == op;
    for &block in cfg.order() {
        let refuse = |cause| Err(Refusal::at(f, f.terminator(block), cause));
        if ends_in(block, Op::BranchConditional) && cfg.successors(block).len() == 1 {
            return refuse("its targets are the same; run --cfg-cleanup first");
        }
        let sources = cfg.predecessors(block);
        let may_join = f.is_loop_header(block)
            || constructs.is_named(block)
            || sources.iter().any(|&source| ends_in(source, Op::Switch));
        if sources.len() > 1 && !may_join {
            return refuse("paths join in its block, which is no merge block");
        }
    }
    Ok(())
}
