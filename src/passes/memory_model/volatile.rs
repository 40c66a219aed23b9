//! Makes volatile the built-ins that can change while an invocation runs, as Vulkan demands.
//!
//! The variable is decorated, unless the module has the Vulkan memory model, which forbids that and
//! marks the loads instead. A variable that another entry point shares is volatile there too.

use super::accesses::add_memory_operands;
use crate::analysis::root_of;
use crate::grammar::spirv::{self, BuiltIn, Capability, ExecutionModel, MemoryAccess};
use crate::grammar::{Op, Version};
use crate::ir::{Decoration, Global, Module, Section, Traits, View};
use crate::passes::{ModuleContext, Refusal};
use crate::sort::Sort;

pub fn spread_volatile_semantics(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let variables = changing_built_ins(module);
    if cx.features(module).has(Capability::VulkanMemoryModel) {
        module.edit_each(|ed| {
            for inst in ed.locals().collect::<Vec<_>>() {
                let root = root_of(ed, ed.arg(inst, 0)).global();
                if ed.op(inst) == Op::Load
                    && root.is_some_and(|root| variables.binary_search(&root).is_ok())
                {
                    add_memory_operands(ed, inst, MemoryAccess::VOLATILE.bits(), None);
                }
            }
        });
        return Ok(());
    }
    let globals = &mut module.globals;
    for variable in variables {
        if !globals.traits(variable).contains(Traits::VOLATILE) {
            let mut list = globals.decorations(variable).to_vec();
            list.push(Decoration::new(spirv::Decoration::Volatile, &[]));
            let volatile = globals.intern_decorations(list);
            globals.set_decorations(variable, volatile);
        }
    }
    Ok(())
}

/// Sorted.
fn changing_built_ins(module: &Module) -> Vec<Global> {
    let globals = &module.globals;
    let mut variables = Vec::new();
    for entry_point in globals.section(Section::EntryPoints).map(|global| globals.inst(global)) {
        let Some(model) = entry_point.literal(0).and_then(ExecutionModel::from_u32) else {
            continue;
        };
        let changes = |variable: &Global| {
            let built_in = globals.decoration(*variable, spirv::Decoration::BuiltIn);
            let built_in = built_in.and_then(|words| BuiltIn::from_u32(*words.first()?));
            built_in.is_some_and(|built_in| can_change(built_in, model, module.globals.version()))
        };
        variables.extend(entry_point.args().iter().filter_map(|arg| arg.global()).filter(changes));
    }
    variables.stable_sort();
    variables
}

#[rustfmt::skip]
fn can_change(built_in: BuiltIn, model: ExecutionModel, version: Version) -> bool {
    use BuiltIn::*;
    use ExecutionModel::*;
    match built_in {
        HelperInvocation => model == Fragment && version >= Version::v1(6),
        RayTmaxKHR => model == IntersectionKHR,
        // A trace or a call may move the invocation to another subgroup.
        SMIDNV | WarpIDNV | SubgroupSize | SubgroupLocalInvocationId | SubgroupEqMask
        | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => matches!(
            model,
            RayGenerationKHR | ClosestHitKHR | MissKHR | IntersectionKHR | CallableKHR
        ),
        _ => false,
    }
}
