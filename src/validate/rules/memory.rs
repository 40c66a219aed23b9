//! Loads, stores, access chains, and what may be done with a logical pointer.

use super::composite::match_logically;
use super::sync;
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, MemoryAccess, StorageClass};
use crate::validate::error::{Check, within_limit};
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, Form, Holds, INT, Id, Ty, UINT};

/// Checks a value that is chosen at run time, which a logical pointer cannot be without a capability.
#[inline]
pub fn variable_pointer(module: &Module, ty: &Ty) -> Check {
    use StorageClass::{StorageBuffer, Workgroup};
    if !ty.is_logical_pointer() || module.relaxes_pointers() {
        return Ok(());
    }
    ensure!(
        (ty.points_into(StorageBuffer) && module.has(Capability::VariablePointersStorageBuffer))
            || (ty.points_into(Workgroup) && module.has(Capability::VariablePointers)),
        "a logical pointer can vary only in the StorageBuffer and Workgroup classes, with a \
         variable-pointers capability"
    );
    Ok(())
}

#[inline]
fn pointer<'m>(module: &'m Module, id: Id) -> Check<&'m Ty> {
    let def = module.def(id);
    ensure!(def.ty.is_pointer(), "%{id} must be a pointer");
    if def.op == Op::Undef && def.ty.is_logical_pointer() {
        ensure!(module.relaxes_pointers(), "the logical pointer %{id} cannot be undefined");
    }
    Ok(&def.ty)
}

#[inline]
pub fn load(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let source = pointer(module, inst.inputs[0])?;
    ensure!(
        source.inner == result.id || source.inner == 0,
        "the pointer is to type %{}, not to the result type",
        source.inner
    );
    if result.holds.intersects(Holds::STORAGE_ONLY | Holds::RUNTIME_ARRAY | Holds::LOGICAL_POINTER)
    {
        movable(module, result)?;
        let is_sized = !result.holds.contains(Holds::RUNTIME_ARRAY);
        ensure!(
            is_sized || module.options.before_hlsl_legalization,
            "a runtime array cannot be loaded"
        );
    }
    access(module, source, &inst.inputs[1..], MemoryAccess::MAKE_POINTER_AVAILABLE)
}

#[inline]
pub fn store(module: &Module, inst: &RawInst) -> Check {
    let (target, object) = (writable(module, inst.inputs[0])?, module.ty(inst.inputs[1]));
    if target.inner != object.id && target.inner != 0 {
        let is_relaxed = module.options.relax_struct_store
            && object.form == Form::Struct
            && match_logically(module, target.inner, object.id);
        if !is_relaxed {
            module.expect_type("the object", inst.inputs[1], target.inner)?;
        }
    }
    if object.holds.intersects(Holds::STORAGE_ONLY | Holds::LOGICAL_POINTER | Holds::HANDLE) {
        movable(module, object)?;
        let is_allowed = !object.holds.contains(Holds::HANDLE)
            || !module.is_vulkan()
            || module.options.before_hlsl_legalization
            || module.has(Capability::BindlessTextureNV);
        ensure!(is_allowed, "in Vulkan, images and samplers cannot be stored");
    }
    access(module, target, &inst.inputs[2..], MemoryAccess::MAKE_POINTER_VISIBLE)
}

pub fn copy(module: &Module, inst: &RawInst) -> Check {
    let (target, source) = (pointer(module, inst.inputs[0])?, pointer(module, inst.inputs[1])?);
    let agree = target.inner == source.inner || target.inner == 0 || source.inner == 0;
    ensure!(agree, "the two pointers must be to one type");
    Ok(())
}

#[inline]
fn writable<'m>(module: &'m Module, id: Id) -> Check<&'m Ty> {
    use StorageClass::{Input, PushConstant, UniformConstant};
    let ty = pointer(module, id)?;
    let is_read_only =
        [UniformConstant, Input, PushConstant].iter().any(|&class| ty.points_into(class));
    ensure!(!is_read_only, "%{id} points into a read-only storage class");
    Ok(ty)
}

fn movable(module: &Module, ty: &Ty) -> Check {
    ensure!(
        !ty.is_storage_only() || matches!(ty.form, Form::Scalar | Form::Vector | Form::Matrix),
        "with storage-only 8- or 16-bit types, only scalars, vectors and matrices can be moved"
    );
    variable_pointer(module, ty)
}

#[inline]
fn access(module: &Module, pointer: &Ty, operands: &[u32], forbidden: MemoryAccess) -> Check {
    if operands.is_empty() && !pointer.points_into(StorageClass::PhysicalStorageBuffer) {
        return Ok(());
    }
    access_operands(module, pointer, operands, forbidden)
}

fn access_operands(
    module: &Module,
    pointer: &Ty,
    operands: &[u32],
    forbidden: MemoryAccess,
) -> Check {
    let mut operands = operands.iter().copied();
    let mask = MemoryAccess::from_bits_retain(operands.next().unwrap_or(0));
    if mask.contains(MemoryAccess::ALIGNED) {
        ensure!(
            operands.next().is_some_and(u32::is_power_of_two),
            "the alignment must be a power of two"
        );
    } else {
        let is_physical = pointer.points_into(StorageClass::PhysicalStorageBuffer);
        ensure!(!is_physical, "an access to a physical storage buffer must be Aligned");
    }
    ensure!(
        !mask.intersects(forbidden),
        "only stores make a pointer available, and only loads visible"
    );
    if mask.intersects(MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE) {
        ensure!(
            mask.contains(MemoryAccess::NON_PRIVATE_POINTER),
            "this access must be NonPrivatePointer"
        );
        operands.take(1).try_for_each(|scope| sync::scope(module, scope))?;
    }
    Ok(())
}

#[inline]
pub fn access_chain(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let (base, mut indexes) = (module.ty(inst.inputs[0]), &inst.inputs[1..]);
    ensure!(base.is_pointer() && result.is_pointer(), "the base and the result must be pointers");
    // HLSL front ends type a pointer before they know where it leads.
    let is_legalizable = module.options.before_hlsl_legalization;
    ensure!(
        base.storage == result.storage || is_legalizable,
        "the base and the result must have one storage class"
    );
    if matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
        variable_pointer(module, result)?;
        let element = indexes[0];
        rely_on!(
            module.ty(element).is(INT.scalar()),
            "the element %{element} must be {}",
            INT.scalar()
        );
        indexes = &indexes[1..];
    }
    within_limit(
        "the number of indexes",
        indexes.len(),
        module.options.limits.access_chain_indexes,
    )?;

    let mut reached = base.inner;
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
                ty.inner
            }
            // An array of node payloads.
            Form::Opaque if module.has(Capability::ShaderEnqueueAMDX) => return Ok(()),
            _ => fail!("type %{reached} is not a composite, and cannot be indexed"),
        };
    }
    ensure!(
        reached == result.inner
            || (is_legalizable && match_logically(module, reached, result.inner)),
        "the indexes lead to type %{reached}, not to the result's pointee"
    );
    Ok(())
}

pub fn array_length(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    ensure!(result.is(UINT.scalar()), "the result must be {}", UINT.scalar());
    let block = module.ty(pointer(module, inst.inputs[0])?.inner);
    ensure!(block.form == Form::Struct, "%{} must point to a struct", inst.inputs[0]);
    match module.inputs(block.id).get(inst.inputs[1] as usize..) {
        Some(&[last]) if module.ty(last).form == Form::RuntimeArray => Ok(()),
        _ => fail!("the member must be the struct's last, and a runtime array"),
    }
}

pub fn compare_pointers(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let pattern = if inst.op == Op::PtrDiff { INT.scalar() } else { BOOL.scalar() };
    ensure!(result.is(pattern), "the result must be {pattern}");
    let (left, right) = (module.ty(inst.inputs[0]), module.ty(inst.inputs[1]));
    let is_untyped = left.inner == 0 || right.inner == 0;
    let agree = left.is_pointer() && right.is_pointer() && (left.id == right.id || is_untyped);
    ensure!(agree, "the operands must be pointers of one type");
    variable_pointer(module, left)
}
