//! The rules of single instructions: what types their results and operands must have.
//!
//! A rule runs after the scan has checked the operands against the grammar, so required operands
//! are there and every id is defined. An opcode without a rule is accepted.

mod arithmetic;
mod calls;
mod chains;
mod composite;
mod constants;
mod cooperative;
pub mod debug;
mod dot;
mod encodings;
mod glsl;
mod groups;
mod image;
mod kernel;
mod memory;
mod opencl;
mod qualcomm;
mod rare;
mod rays;
mod row;
mod scopes;
mod signature;
mod sources;
mod sync;
mod tensors;
mod types;
mod variables;

pub use calls::{call, function};
pub use constants::constant;
pub use cooperative::{callback, is_conversion, takes_callback};
pub use encodings::operand as encoded_operand;
pub use glsl::glsl;
pub use image::takes_sampled_image;
pub use memory::variable_pointer;
pub use opencl::opencl;
pub use rare::without_pointers;
pub use scopes::allowed_execution_scope;
pub use sources::Sources;
pub use types::{declare_type, forward_pointer, must_be_unique};
pub use variables::variable;

use super::error::Check;
use super::module::Module;
use super::ty::{Form, Ty};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::Capability;

/// An instruction in a block that has a result.
#[inline]
pub fn value(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    match inst.op {
        Load => memory::load(module, inst, result),
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
            chains::typed(module, inst, result)
        }
        CompositeExtract => composite::extract(module, inst, result),
        CompositeConstruct => composite::construct(module, inst, result),
        CompositeInsert => composite::insert(module, inst, result),
        VectorShuffle => composite::shuffle(module, inst, result),
        CopyObject | CopyLogical => composite::copy(module, inst, result),
        Select => arithmetic::select(module, inst, result),
        Bitcast => arithmetic::bitcast(module, inst, result),
        ArrayLength => chains::array_length(module, inst, result),
        PtrEqual | PtrNotEqual | PtrDiff => memory::compare_pointers(module, inst, result),
        FunctionCall => Ok(()),
        op if (SampledImage..=ImageQuerySamples).contains(&op) => {
            image::check(module, inst, result)
        }
        op if (ImageSparseSampleImplicitLod..=ImageSparseDrefGather).contains(&op) => {
            image::check(module, inst, result)
        }
        ImageSparseRead => image::check(module, inst, result),
        ImageTexelPointer => image::texel_pointer(module, inst, result),
        op if (AtomicLoad..=AtomicXor).contains(&op) => sync::atomic(module, inst, result),
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => sync::atomic(module, inst, result),
        op if (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) => {
            groups::subgroup(module, inst, result)
        }
        _ => arithmetic::check(module, inst, result),
    }
}

/// An instruction in a block that has no result.
#[inline]
pub fn statement(module: &Module, inst: &RawInst) -> Check {
    match inst.op {
        Op::Store => memory::store(module, inst),
        Op::CopyMemory => memory::copy(module, inst),
        Op::ImageWrite => image::write(module, inst),
        Op::AtomicStore => sync::atomic(module, inst, module.ty(inst.inputs[3])),
        Op::ControlBarrier | Op::MemoryBarrier => sync::barrier(module, inst),
        _ if module.is_full() => rare::check(module, inst, &Ty::NONE),
        _ => Ok(()),
    }
}

pub fn phi(module: &Module, result: &Ty) -> Check {
    ensure!(result.form != Form::Void, "a phi cannot be void");
    if result.is_handle() && !module.options.before_hlsl_legalization {
        let is_allowed =
            module.has(Capability::BindlessTextureNV) || !module.has(Capability::Shader);
        ensure!(is_allowed, "a phi cannot choose between images or samplers");
    }
    variable_pointer(module, result)
}
