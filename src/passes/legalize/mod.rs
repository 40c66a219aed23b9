//! Turns what HLSL front ends emit into valid Vulkan SPIR-V.
//!
//! HLSL copies resources like any other value, and Vulkan wants each use to name its variable. The
//! passes of `-O` remove most copies; those here go before and after them. None of them judges the
//! result: what they cannot mend they leave for the validator to name.

mod calls;
mod choices;
mod interlocks;
mod interpolants;
mod offsets;
mod pointer_types;

pub use calls::{copy_chain_arguments, inline_illegal_calls, inline_opaque_calls};
pub use choices::{load_texel_images, resolve_resources};
pub use interlocks::place_interlocks;
pub use interpolants::fix_interpolants;
pub use offsets::mark_constant_offsets;
pub use pointer_types::fix_pointer_types;

use super::resources::is_opaque;
use crate::analysis::Features;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::ir::{Type, View};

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
