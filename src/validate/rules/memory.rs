//! Loads, stores, copies, their memory operands, and what may be done with a logical pointer.

use super::composite::match_logically;
use super::scopes;
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, MemoryAccess, StorageClass};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, Form, Holds, INT, Id, NUMBER, Scalar, Ty};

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
pub fn pointer<'m>(module: &'m Module, id: Id) -> Check<&'m Ty> {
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
    access(module, inst, source, 1, Direction::Read)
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
    let descriptors = Holds::HANDLE | Holds::ACCELERATION_STRUCTURE;
    if object.holds.intersects(Holds::STORAGE_ONLY | Holds::LOGICAL_POINTER | descriptors) {
        let is_unchecked = target.inner == 0 && object.is_pointer() && module.is_full();
        if !is_unchecked {
            movable(module, object)?;
        }
        let is_allowed = !object.holds.intersects(descriptors)
            || !module.is_vulkan()
            || module.options.before_hlsl_legalization
            || module.has(Capability::BindlessTextureNV);
        ensure!(
            is_allowed,
            vuid: "StandaloneSpirv-OpTypeImage-06924",
            "in Vulkan, images and samplers cannot be stored, nor acceleration structures"
        );
    }
    access(module, inst, target, 2, Direction::Write)
}

/// `OpCopyMemory` or `OpCopyMemorySized`.
pub fn copy(module: &Module, inst: &RawInst) -> Check {
    let (target, source) = (module.ty(inst.inputs[0]), module.ty(inst.inputs[1]));
    if module.is_full() {
        ensure!(target.is_pointer() && source.is_pointer(), "the operands must be pointers");
    } else {
        inst.inputs[..2].iter().try_for_each(|&id| pointer(module, id).map(drop))?;
    }
    let mut operands = &inst.inputs[2..];
    if inst.op == Op::CopyMemorySized {
        copied_size(module, operands[0])?;
        operands = &operands[1..];
    } else {
        let agree = target.inner == source.inner || target.inner == 0 || source.inner == 0;
        ensure!(agree, "the two pointers must be to one type");
        let is_typed = target.inner != 0 || source.inner != 0;
        ensure!(is_typed || !module.is_full(), "one of the pointers must be typed");
    }
    if !module.is_full() {
        return Ok(());
    }
    // One set of memory operands is for both pointers; of two, the first is for the target.
    let for_source = access_operands(module, inst, target, operands, Direction::Both)?;
    if for_source.is_empty() {
        return access_operands(module, inst, source, operands, Direction::Both).map(drop);
    }
    ensure!(module.since(4), "two sets of memory operands need SPIR-V 1.4");
    access_operands(module, inst, target, operands, Direction::Write)?;
    access_operands(module, inst, source, for_source, Direction::Read).map(drop)
}

fn copied_size(module: &Module, size: Id) -> Check {
    module.expect("the size", size, INT.scalar())?;
    let is_signed = module.ty(size).scalar == Scalar::SIGNED;
    let is_empty = module.integer(size).is_some_and(|size| size == 0 || (is_signed && size < 0));
    ensure!(!is_empty, "the size %{size} must be at least 1");
    Ok(())
}

/// A load or a store that happens only if a predicate holds.
pub fn predicated(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let (value, predicate, direction) = match inst.op {
        Op::PredicatedLoadINTEL => (inst.inputs[2], inst.inputs[1], Direction::Read),
        _ => (inst.inputs[1], inst.inputs[2], Direction::Write),
    };
    module.expect("the predicate", predicate, BOOL.scalar())?;
    module.expect("the value", value, NUMBER)?;
    let place = pointer(module, inst.inputs[0])?;
    let mut types = [place.inner, result.id].into_iter().filter(|&ty| ty != 0);
    types.try_for_each(|ty| module.expect_type("the value", value, ty))?;
    let operands = &inst.inputs[3..];
    let is_volatile =
        operands.first().is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0);
    ensure!(!is_volatile, "a predicated access cannot be volatile");
    access_operands(module, inst, place, operands, direction).map(drop)
}

#[inline]
fn writable<'m>(module: &'m Module, id: Id) -> Check<&'m Ty> {
    use StorageClass::{Input, PushConstant, UniformConstant};
    let ty = pointer(module, id)?;
    let is_read_only =
        [UniformConstant, Input, PushConstant].iter().any(|&class| ty.points_into(class));
    let is_record = ty.points_into(StorageClass::ShaderRecordBufferKHR) && module.is_full();
    ensure!(!is_read_only && !is_record, "%{id} points into a read-only storage class");
    Ok(ty)
}

fn movable(module: &Module, ty: &Ty) -> Check {
    ensure!(
        !ty.is_storage_only() || matches!(ty.form, Form::Scalar | Form::Vector | Form::Matrix),
        "with storage-only 8- or 16-bit types, only scalars, vectors and matrices can be moved"
    );
    variable_pointer(module, ty)
}

#[derive(Clone, Copy)]
pub enum Direction {
    Read,
    Write,
    Both,
}

#[inline]
fn access(module: &Module, inst: &RawInst, pointer: &Ty, first: usize, way: Direction) -> Check {
    let operands = &inst.inputs[first..];
    if operands.is_empty() && !pointer.points_into(StorageClass::PhysicalStorageBuffer) {
        return Ok(());
    }
    access_operands(module, inst, pointer, operands, way).map(drop)
}

/// Checks one mask of memory operands with its parameters, and returns the words after them.
pub fn access_operands<'w>(
    module: &Module,
    inst: &RawInst,
    pointer: &Ty,
    mut operands: &'w [u32],
    direction: Direction,
) -> Check<&'w [u32]> {
    use MemoryAccess as Bits;
    let mut next = || operands.split_off_first().copied().unwrap_or(0);
    let mask = Bits::from_bits_retain(next());
    let is_physical = pointer.points_into(StorageClass::PhysicalStorageBuffer);
    if mask.contains(Bits::ALIGNED) {
        let alignment = next();
        ensure!(alignment.is_power_of_two(), "the alignment must be a power of two");
        if is_physical && module.is_full() && matches!(inst.op, Op::Load | Op::Store) {
            let moved = if inst.op == Op::Load { inst.result_type } else { inst.inputs[1] };
            let widest = u32::from(widest_scalar(module, module.ty(moved))) / 8;
            ensure!(
                alignment >= widest,
                vuid: module.in_vulkan("StandaloneSpirv-PhysicalStorageBuffer64-06314"),
                "the alignment must be at least {widest}, the size of the widest scalar"
            );
        }
    } else {
        ensure!(
            !is_physical,
            vuid: module.in_vulkan("StandaloneSpirv-PhysicalStorageBuffer64-04708"),
            "an access to a physical storage buffer must be Aligned"
        );
    }
    let forbidden = match direction {
        Direction::Read => Bits::MAKE_POINTER_AVAILABLE,
        Direction::Write => Bits::MAKE_POINTER_VISIBLE,
        Direction::Both => Bits::empty(),
    };
    ensure!(
        !mask.intersects(forbidden),
        "only stores make a pointer available, and only loads visible"
    );
    let is_shared = mask.contains(Bits::NON_PRIVATE_POINTER);
    for _ in mask & (Bits::MAKE_POINTER_AVAILABLE | Bits::MAKE_POINTER_VISIBLE) {
        ensure!(is_shared, "this access must be NonPrivatePointer");
        scopes::memory_scope(module, inst, next())?;
    }
    if is_shared && module.is_full() {
        ensure!(is_shareable(pointer), "NonPrivatePointer does not fit this storage class");
    }
    for _ in mask & (Bits::ALIAS_SCOPE_INTEL_MASK | Bits::NO_ALIAS_INTEL_MASK) {
        next();
    }
    Ok(operands)
}

fn is_shareable(pointer: &Ty) -> bool {
    use StorageClass::*;
    matches!(
        pointer.storage_class(),
        Some(Uniform | Workgroup | CrossWorkgroup | Generic | Image | StorageBuffer)
            | Some(PhysicalStorageBuffer)
    )
}

/// In bits.
fn widest_scalar(module: &Module, ty: &Ty) -> u8 {
    match ty.form {
        Form::Pointer => 64,
        Form::Scalar | Form::Vector => ty.width,
        _ => module.widest_scalars.borrow().get(&ty.id).copied().unwrap_or(0),
    }
}

/// Notes the widest scalar of a new composite type, where physical pointers may need it.
pub fn note_widest_scalar(module: &Module, inst: &RawInst, ty: &Ty) {
    let parts = match ty.form {
        Form::Struct => inst.inputs,
        Form::Matrix | Form::Array | Form::RuntimeArray | Form::Cooperative => &inst.inputs[..1],
        _ => return,
    };
    let widest = parts.iter().map(|&part| widest_scalar(module, module.ty(part))).max();
    module.widest_scalars.borrow_mut().insert(inst.result, widest.unwrap_or(0));
}

pub fn compare_pointers(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let pattern = if inst.op == Op::PtrDiff { INT.scalar() } else { BOOL.scalar() };
    ensure!(result.is(pattern), "the result must be {pattern}");
    let (left, right) = (module.ty(inst.inputs[0]), module.ty(inst.inputs[1]));
    let is_untyped = left.inner == 0 || right.inner == 0;
    let agree = left.is_pointer() && right.is_pointer() && (left.id == right.id || is_untyped);
    ensure!(agree, "the operands must be pointers of one type");
    if module.is_full() {
        ensure!(left.storage == right.storage, "the pointers must have one storage class");
        let is_physical = left.points_into(StorageClass::PhysicalStorageBuffer);
        ensure!(!is_physical, "pointers into physical storage buffers cannot be compared");
        ensure!(inst.op != Op::PtrDiff || left.id == right.id, "the operands must have one type");
    }
    variable_pointer(module, left)
}
