//! Atomics and barriers.

use super::row::Cell::Of;
use super::{row, scopes};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::validate::entry::{COMPUTE, Models, StageRule};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, FLOAT, Form, INT, INT32, Id, NUMBER, Ty};

static EARLY_BARRIER: StageRule = StageRule {
    what: "OpControlBarrier before SPIR-V 1.3",
    models: COMPUTE.union(Models::TessellationControl).union(Models::Kernel),
    vuid: "",
};
static SPLIT_BARRIER: StageRule = StageRule {
    what: "a split barrier",
    models: Models::GLCompute.union(Models::Kernel),
    vuid: "StandaloneSpirv-SplitBarrierEXT-13552",
};

pub fn barrier(module: &Module, inst: &RawInst) -> Check {
    let (before, memory) = inst.inputs.split_at(inst.inputs.len() - 2);
    match inst.op {
        Op::MemoryBarrier => {}
        Op::MemoryNamedBarrier => {
            row::operands(module, before, &[Of(Op::TypeNamedBarrier)], &Ty::NONE)?;
        }
        _ => scopes::execution_scope(module, inst, before[0])?,
    }
    match inst.op {
        Op::ControlBarrier if module.is_full() && !module.since(3) => {
            module.demand_stage(inst, &EARLY_BARRIER);
        }
        Op::ControlBarrierArriveINTEL | Op::ControlBarrierWaitINTEL => {
            module.demand_stage(inst, &SPLIT_BARRIER);
        }
        _ => {}
    }
    scopes::ordering(module, inst, memory[0], &memory[1..])
}

/// `value` is the type of the result, or of what is stored.
pub fn atomic(module: &Module, inst: &RawInst, value: &Ty) -> Check {
    let (pattern, orders) = match inst.op {
        Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => (NUMBER, 1),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => (FLOAT, 1),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (INT.scalar(), 2),
        _ => (INT.scalar(), 1),
    };
    ensure!(value.is(pattern), "this atomic works on {pattern}");
    if value.is(INT.bits(64)) {
        ensure!(module.has(Capability::Int64Atomics), "this needs the capability Int64Atomics");
    }
    if module.is_full() {
        atomic_type(module, inst.op, value)?;
    }
    let pointer = module.ty(inst.inputs[0]);
    let fits = pointer.is_pointer() && [value.id, 0].contains(&pointer.inner);
    ensure!(fits, "%{} must be a pointer to type %{}", inst.inputs[0], value.id);
    atomic_storage(module, inst.inputs[0])?;

    let (orders, operands) = inst.inputs[2..].split_at(orders);
    scopes::ordering(module, inst, inst.inputs[1], orders)?;
    operands.iter().try_for_each(|&id| module.expect_type("the operand", id, value.id))
}

pub fn atomic_flag(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let fits = inst.op == Op::AtomicFlagClear || result.is(BOOL.scalar());
    ensure!(fits, "the result must be {}", BOOL.scalar());
    let pointer = module.ty(inst.inputs[0]);
    let is_flag = pointer.is_pointer() && module.ty(pointer.inner).is(INT32);
    ensure!(is_flag, "the flag %{} must be a pointer to {INT32}", inst.inputs[0]);
    atomic_storage(module, inst.inputs[0])?;
    scopes::ordering(module, inst, inst.inputs[1], &inst.inputs[2..])
}

/// Each width of floats, and vectors of them, need a capability of their own.
fn atomic_type(module: &Module, op: Op, value: &Ty) -> Check {
    use Capability::*;
    let is_vector = value.form == Form::Vector;
    if is_vector {
        let is_halves = value.is(FLOAT.bits(16)) && value.lanes != 3;
        let fits = is_halves && !matches!(op, Op::AtomicLoad | Op::AtomicStore);
        ensure!(fits, "this atomic cannot work on a vector of this type");
    }
    let needed = match (op, value.width) {
        _ if is_vector => AtomicFloat16VectorNV,
        (Op::AtomicFAddEXT, 16) => AtomicFloat16AddEXT,
        (Op::AtomicFAddEXT, 32) => AtomicFloat32AddEXT,
        (Op::AtomicFAddEXT, 64) => AtomicFloat64AddEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 16) => AtomicFloat16MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 32) => AtomicFloat32MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 64) => AtomicFloat64MinMaxEXT,
        _ => return super::encodings::result(module, op, value),
    };
    ensure!(module.has(needed), "this needs the capability {needed:?}");
    Ok(())
}

fn atomic_storage(module: &Module, pointer: Id) -> Check {
    use StorageClass::*;
    let is_allowed = match module.ty(pointer).storage_class() {
        Some(Uniform | Workgroup | Image | StorageBuffer | PhysicalStorageBuffer) => true,
        Some(TaskPayloadWorkgroupEXT) => true,
        Some(Function) => !module.has(Capability::Shader),
        Some(CrossWorkgroup | Generic | AtomicCounter) => !module.is_full_vulkan(),
        Some(UniformConstant | Input | Output | Private | PushConstant) => false,
        _ => !module.is_full(),
    };
    ensure!(
        is_allowed,
        vuid: module.in_vulkan("StandaloneSpirv-None-04686"),
        "atomics cannot work in the storage class of %{pointer}"
    );
    Ok(())
}
