//! Removes the instructions that a shader stage does not allow, and warns of each.
//!
//! These are the ones that need derivatives, whose results become zero, and before SPIR-V 1.3 the
//! control barriers. An instruction stays if any entry point that reaches it allows it.

use crate::analysis::CallGraph;
use crate::grammar::spirv::{ExecutionMode, ExecutionModel};
use crate::grammar::{Effect, Op, Version};
use crate::ir::{Global, Head, Intern, Local, Module, Section, View};
use crate::passes::{ModuleContext, Notice};

bitflags::bitflags! {
    /// What only some stages can do.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Abilities: u8 {
        const DERIVATIVES = 1;
        const BARRIERS = 1 << 1;
    }
}

pub fn remove_invalid_opcodes(module: &mut Module, cx: &ModuleContext) {
    for (index, abilities) in abilities_by_function(module).into_iter().enumerate() {
        let Some(abilities) = abilities else { continue };
        module.edit(index, |ed| {
            let invalid = ed.locals_where(|head| !abilities.contains(needs(head)));
            for inst in invalid.collect::<Vec<Local>>() {
                let (op, ty) = (ed.op(inst), ed.type_of(inst));
                cx.notify(Notice::Removed(format!("Op{}, which the stage lacks", op.name())));
                if op.has_type() {
                    let zero = ed.null(ty);
                    ed.replace(inst, zero);
                } else {
                    ed.remove(inst);
                }
            }
        });
    }
}

/// `None` for a function that no entry point reaches.
fn abilities_by_function(module: &Module) -> Vec<Option<Abilities>> {
    let graph = CallGraph::of(module);
    let mut all = vec![None; module.functions.len()];
    let grant = |to: &mut Option<Abilities>, more| *to = Some(to.map_or(more, |own| own | more));
    for entry_point in module.globals.section(Section::EntryPoints) {
        if let Some(index) = graph.index_of(module.globals.arg(entry_point, 0)) {
            grant(&mut all[index], abilities_of(module, entry_point));
        }
    }
    for caller in graph.postorder().rev() {
        if let Some(abilities) = all[caller] {
            graph.callees(caller).for_each(|callee| grant(&mut all[callee], abilities));
        }
    }
    all
}

fn abilities_of(module: &Module, entry_point: Global) -> Abilities {
    use ExecutionMode::{DerivativeGroupLinearKHR, DerivativeGroupQuadsKHR};
    use ExecutionModel::*;
    let (globals, entry_point) = (&module.globals, module.globals.inst(entry_point));
    let modes = globals.section(Section::ExecutionModes).map(|mode| globals.inst(mode));
    let has_derivative_groups = modes
        .filter(|mode| mode.arg(0) == entry_point.arg(0))
        .filter_map(|mode| ExecutionMode::from_u32(mode.literal(0)?))
        .any(|mode| matches!(mode, DerivativeGroupQuadsKHR | DerivativeGroupLinearKHR));
    let mut abilities = match entry_point.literal(0).and_then(ExecutionModel::from_u32) {
        Some(Kernel) | None => Abilities::all(),
        Some(Fragment) => Abilities::DERIVATIVES,
        Some(TessellationControl | GLCompute | TaskNV | MeshNV | TaskEXT | MeshEXT) => {
            Abilities::BARRIERS
        }
        Some(_) => Abilities::empty(),
    };
    if has_derivative_groups {
        abilities |= Abilities::DERIVATIVES;
    }
    if module.globals.version() >= Version::v1(3) {
        abilities |= Abilities::BARRIERS;
    }
    abilities
}

fn needs(head: &Head) -> Abilities {
    match head.op {
        // Every stage may gather; without derivatives it reads the base level.
        Op::ImageGather
        | Op::ImageDrefGather
        | Op::ImageSparseGather
        | Op::ImageSparseDrefGather => Abilities::empty(),
        Op::ControlBarrier => Abilities::BARRIERS,
        _ if head.effect == Effect::Derivative => Abilities::DERIVATIVES,
        _ => Abilities::empty(),
    }
}
