//! Atomics, barriers and subgroup operations, with their scopes and memory semantics.

use super::signature::Want::*;
use super::signature::{self, signature};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, GroupOperation, MemorySemantics, Scope, StorageClass};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{ANY, BOOL, FLOAT, INT, INT32, Id, NUMBER, Pattern, Ty, UINT};

const BALLOT: Pattern = UINT.bits(32).lanes(4);

/// The value of a scope or of memory semantics, where it is known.
fn control_word(module: &Module, what: &str, id: Id) -> Check<Option<u32>> {
    module.expect(what, id, INT32)?;
    let def = module.def(id);
    let may_specialize =
        module.has(Capability::CooperativeMatrixKHR) || module.has(Capability::CooperativeMatrixNV);
    let is_fixed =
        matches!(def.op, Op::Constant | Op::ConstantNull) || (may_specialize && def.is_constant());
    ensure!(is_fixed || !module.has(Capability::Shader), "{what} %{id} must be an OpConstant");
    Ok(module.integer(id).map(|value| value as u32))
}

pub fn scope(module: &Module, id: Id) -> Check {
    let value = control_word(module, "the scope", id)?;
    ensure!(value.is_none_or(|value| Scope::from_u32(value).is_some()), "%{id} is not a scope");
    Ok(())
}

fn semantics(module: &Module, id: Id) -> Check {
    use MemorySemantics as Bits;
    let value = control_word(module, "the memory semantics", id)?.unwrap_or(0);
    let orders =
        Bits::ACQUIRE | Bits::RELEASE | Bits::ACQUIRE_RELEASE | Bits::SEQUENTIALLY_CONSISTENT;
    ensure!((value & orders.bits()).count_ones() <= 1, "%{id} names more than one memory order");
    Ok(())
}

pub fn barrier(module: &Module, inst: &RawInst) -> Check {
    let (scopes, last) = inst.inputs.split_at(inst.inputs.len() - 1);
    scopes.iter().try_for_each(|&id| scope(module, id))?;
    semantics(module, last[0])
}

/// `value` is the type of the result, or of what is stored.
pub fn atomic(module: &Module, inst: &RawInst, value: &Ty) -> Check {
    use StorageClass::{Function, Input, Output, Private, PushConstant, UniformConstant};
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
    let pointer = module.ty(inst.inputs[0]);
    let fits = pointer.is_pointer() && [value.id, 0].contains(&pointer.inner);
    ensure!(fits, "%{} must be a pointer to type %{}", inst.inputs[0], value.id);
    let is_forbidden = match pointer.storage_class() {
        Some(Function) => module.has(Capability::Shader),
        class => matches!(class, Some(UniformConstant | Input | Output | Private | PushConstant)),
    };
    ensure!(!is_forbidden, "atomics cannot work in the storage class of %{}", inst.inputs[0]);

    scope(module, inst.inputs[1])?;
    let (orders, operands) = inst.inputs[2..].split_at(orders);
    orders.iter().try_for_each(|&id| semantics(module, id))?;
    operands.iter().try_for_each(|&id| module.expect_type("the operand", id, value.id))
}

pub fn subgroup(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    scope(module, inst.inputs[0])?;
    let mut operands = &inst.inputs[1..];
    let is_arithmetic = (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&inst.op);
    if is_arithmetic && operands[0] == GroupOperation::ClusteredReduce as u32 {
        let is_constant = operands.get(2).is_some_and(|&size| module.def(size).is_constant());
        ensure!(is_constant, "a clustered reduction needs a constant cluster size");
    }
    if is_arithmetic || inst.op == GroupNonUniformBallotBitCount {
        operands = &operands[1..];
    }
    let signature = match inst.op {
        GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny => {
            signature!(BOOL.scalar(); Same)
        }
        GroupNonUniformAllEqual => signature!(BOOL.scalar(); Like(ANY)),
        GroupNonUniformBallot => signature!(BALLOT; Like(BOOL.scalar())),
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
            signature!(BOOL.scalar(); Like(BALLOT), Like(UINT.scalar()))
        }
        GroupNonUniformBallotBitCount
        | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB => {
            signature!(UINT.scalar(); Like(BALLOT))
        }
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => {
            signature!(FLOAT; Same)
        }
        GroupNonUniformUMin | GroupNonUniformUMax => signature!(UINT; Same),
        GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor => {
            signature!(BOOL; Same)
        }
        _ if is_arithmetic => signature!(INT; Same),
        _ => signature!(ANY; Same, Like(UINT.scalar())),
    };
    if matches!(inst.op, GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast)
        && !module.since(5)
    {
        ensure!(
            module.def(operands[1]).is_constant(),
            "before SPIR-V 1.5 the lane must be a constant"
        );
    }
    signature::check(module, signature, result, operands)
}
