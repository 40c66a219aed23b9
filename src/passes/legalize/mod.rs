//! Turns what HLSL front ends emit into valid Vulkan SPIR-V.
//!
//! HLSL copies resources like any other value, and Vulkan wants each use to name its variable. The
//! passes of `-O` remove most copies; those here go before and after them. None of them judges the
//! result: what they cannot mend they leave for the validator to name.

mod arms;
mod calls;
mod choices;
mod forward_references;
mod image_types;
mod indices;
mod interlocks;
mod interpolants;
mod loops;
mod pointer_types;
mod resolve;
mod stage_opcodes;
mod statics;

pub use calls::{copy_chain_arguments, inline_opaque_calls};
pub use forward_references::mark_forward_references;
pub use indices::make_descriptor_indices_constant;
pub use interlocks::place_interlocks;
pub use interpolants::fix_interpolants;
pub use stage_opcodes::remove_invalid_opcodes;
pub use statics::remove_unused_resource_statics;

use super::offsets::{self, mark_constant_offsets};
use super::resources::is_opaque;
use super::{Context, ModuleContext, Refusal};
use crate::analysis::Features;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::ir::{Editor, Module};
use crate::ir::{Local, Type, View};

/// The most arms that branching on resources may add to a function.
const ARMS_IN_A_FUNCTION: u32 = 1 << 16;

/// The step before those of `-O`.
pub fn prepare(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    mark_forward_references(module);
    calls::inline_illegal_calls(module, cx);
    cx.edit_each(module, resolve::load_texel_images);
    Ok(())
}

/// The step after those of `-O`.
pub fn resolve(ed: &mut Editor, cx: &Context) {
    resolve::resolve_resources(ed, cx);
    mark_constant_offsets(ed);
}

pub fn fix_types(ed: &mut Editor, cx: &Context) {
    pointer_types::fix_pointer_types(ed, cx);
    ed.resolve_uses();
    image_types::fix_image_types(ed, cx);
}

fn is_logical_pointer(view: &impl View, ty: Type) -> bool {
    view.storage_class(ty).is_some_and(|class| class != StorageClass::PhysicalStorageBuffer)
}

/// Whether a value of the type stands for a resource, or has a part that does.
fn holds_resource(view: &impl View, ty: Type) -> bool {
    view.holds(ty, |part| is_opaque(view, part) || is_logical_pointer(view, part))
}

/// Whether the module's capabilities let a pointer of this type be computed at run time.
fn may_vary(view: &impl View, features: &Features, ty: Type) -> bool {
    match view.storage_class(ty) {
        Some(StorageClass::StorageBuffer) => {
            features.has(Capability::VariablePointersStorageBuffer)
        }
        Some(StorageClass::Workgroup) => features.has(Capability::VariablePointers),
        _ => false,
    }
}

/// Whether the instruction chooses between resources in a way that Vulkan does not allow.
fn is_choice(view: &impl View, features: &Features, inst: Local) -> bool {
    let ty = view.type_of(inst);
    matches!(view.op(inst), Op::Phi | Op::Select)
        && holds_resource(view, ty)
        && !may_vary(view, features, ty)
}
