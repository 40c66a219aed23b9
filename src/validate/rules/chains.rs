//! Access chains of each kind, and the length of a runtime array.

use super::composite::match_logically;
use super::memory::{pointer, variable_pointer};
use super::row::Cell::{Free, Is, PointerInto};
use super::row::{self, I32, row};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, RawAccessChainOperands as Robustness, StorageClass};
use crate::validate::error::{Check, within_limit};
use crate::validate::module::{Module, Role};
use crate::validate::ty::{Form, INT, Id, Scalar, Ty, UINT};

#[inline]
pub fn typed(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let (base, mut indexes) = (module.ty(inst.inputs[0]), &inst.inputs[1..]);
    ensure!(base.is_pointer() && result.is_pointer(), "the base and the result must be pointers");
    // HLSL front ends type a pointer before they know where it leads.
    let is_legalizable = module.options.before_hlsl_legalization;
    ensure!(
        base.storage == result.storage || is_legalizable,
        "the base and the result must have one storage class"
    );
    if matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
        let element = indexes[0];
        let is_integer = module.ty(element).is(INT.scalar());
        rely_on!(module, is_integer, "the element %{element} must be {}", INT.scalar());
        if inst.op == Op::PtrAccessChain && module.is_full() {
            step(module, element, result)?;
        }
        variable_pointer(module, result)?;
        indexes = &indexes[1..];
    }
    let Some(reached) = follow(module, base, base.inner, indexes)? else { return Ok(()) };
    ensure!(
        reached == result.inner
            || (is_legalizable && match_logically(module, reached, result.inner)),
        "the indexes lead to type %{reached}, not to the result's pointee"
    );
    ensure!(reached != 0 || !module.is_full(), "the result must be a typed pointer");
    Ok(())
}

pub fn untyped(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    ensure!(result.is_pointer() && result.inner == 0, "the result must be an untyped pointer");
    let (start, base, mut indexes) = (inst.inputs[0], module.ty(inst.inputs[1]), &inst.inputs[2..]);
    let is_data = module.def(start).role == Role::Type && !module.ty(start).is_pointer();
    ensure!(is_data, "the base type %{start} must be a type, and no pointer");
    let agree = base.is_pointer() && base.storage == result.storage;
    ensure!(agree, "the base must be a pointer into the result's storage class");
    if matches!(inst.op, Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR) {
        step(module, indexes[0], result)?;
        variable_pointer(module, result)?;
        indexes = &indexes[1..];
    }
    follow(module, base, start, indexes).map(drop)
}

/// The first index of a chain that takes its base for an element of an array.
fn step(module: &Module, element: Id, result: &Ty) -> Check {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};
    module.expect("the element", element, INT.scalar())?;
    ensure!(
        matches!(result.storage_class(), Some(Workgroup | StorageBuffer | PhysicalStorageBuffer))
            || !module.is_vulkan(),
        vuid: "StandaloneSpirv-Base-07650",
        "in Vulkan, the base must point into Workgroup, StorageBuffer or PhysicalStorageBuffer"
    );
    Ok(())
}

/// The type that the indexes lead to from `reached`, if that can be told.
#[inline]
fn follow(module: &Module, base: &Ty, mut reached: Id, indexes: &[Id]) -> Check<Option<Id>> {
    let limit = module.options.limits.access_chain_indexes;
    within_limit("the number of indexes", indexes.len(), limit)?;
    for &index in indexes {
        module.expect("the index", index, INT.scalar())?;
        let ty = module.ty(reached);
        reached = match ty.form {
            Form::Struct => {
                let Some(member) = module.integer(index) else {
                    fail!("the index %{index} into a struct must be an OpConstant");
                };
                match module.inputs(ty.id).get(member as usize) {
                    Some(&member) => member,
                    None => fail!("the struct %{reached} has no member {member}"),
                }
            }
            Form::Vector | Form::Matrix | Form::Array | Form::RuntimeArray | Form::Cooperative => {
                if module.is_full() && base.is_logical_pointer() {
                    let is_negative = module.ty(index).scalar == Scalar::SIGNED
                        && module.integer(index).is_some_and(i64::is_negative);
                    ensure!(!is_negative, "the index %{index} cannot be negative");
                }
                ty.inner
            }
            // An array of node payloads.
            Form::Opaque if module.has(Capability::ShaderEnqueueAMDX) => return Ok(None),
            _ => fail!("type %{reached} is not a composite, and cannot be indexed"),
        };
    }
    Ok(Some(reached))
}

pub fn raw(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};
    let row = row!(
        PointerInto(&[StorageBuffer, PhysicalStorageBuffer, Uniform]);
        Free, Is(INT.scalar()), I32, I32
    );
    row::check(module, inst, row, result)?;
    let is_aggregate =
        matches!(module.ty(result.inner).form, Form::Array | Form::Matrix | Form::Struct);
    ensure!(result.inner != 0 && !is_aggregate, "the result must point to a scalar or a vector");
    let stride = inst.inputs[1];
    ensure!(module.def(stride).op == Op::Constant, "the stride %{stride} must be an OpConstant");
    let robustness = Robustness::from_bits_retain(inst.inputs.get(4).copied().unwrap_or(0));
    let allowed = match module.integer(stride) {
        _ if result.points_into(PhysicalStorageBuffer) => Robustness::empty(),
        Some(0) => Robustness::ROBUSTNESS_PER_COMPONENT_NV,
        _ => Robustness::all(),
    };
    let fits = allowed.contains(robustness) && robustness.bits().count_ones() <= 1;
    ensure!(fits, "this access cannot have this kind of robustness");
    Ok(())
}

pub fn array_length(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    ensure!(result.is(UINT.scalar()), "the result must be {}", UINT.scalar());
    let (member, source) = match *inst.inputs {
        [.., source, member] => (member, pointer(module, source)?),
        _ => fail!("an operand is missing"),
    };
    let is_untyped = inst.op == Op::UntypedArrayLengthKHR;
    if module.is_full() {
        ensure!(result.width >= 32, "the result must be 32 or 64 bits wide");
        ensure!(!is_untyped || source.inner == 0, "the pointer must be untyped");
    }
    let block = module.ty(if is_untyped { inst.inputs[0] } else { source.inner });
    ensure!(block.form == Form::Struct, "%{} must point to a struct", inst.inputs[0]);
    match module.inputs(block.id).get(member as usize..) {
        Some(&[last]) if module.ty(last).form == Form::RuntimeArray => Ok(()),
        _ => fail!("the member must be the struct's last, and a runtime array"),
    }
}
