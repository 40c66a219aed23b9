//! The instructions of kernels: generic pointers, pipes, events and named barriers.

use super::row::Cell::{self, *};
use super::row::{self, FLAG, I32, Row, row};
use super::signature::Want::Lanes;
use super::signature::{self, signature};
use crate::binary::RawInst;
use crate::grammar::Op::{self, *};
use crate::grammar::spirv::{AccessQualifier, AddressingModel, StorageClass as Class};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{INT, Id, NUMBER, Pattern, Ty};

const GENERIC: Cell = PointerInto(&[Class::Generic]);
const SPECIFIC: Cell = PointerInto(&[
    Class::Workgroup,
    Class::CrossWorkgroup,
    Class::Function,
    Class::CodeSectionINTEL,
]);
const SHARED: Cell = PointerInto(&[Class::Workgroup, Class::CrossWorkgroup]);
const PIPE: Cell = Of(TypePipe);
const RESERVATION: Cell = Of(TypeReserveId);
const EVENT: Cell = Of(TypeEvent);

/// `None` if the opcode is not of this subject.
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Option<Check> {
    if matches!(inst.op, SatConvertSToU | SatConvertUToS) {
        return Some(signature::check(module, signature!(INT; Lanes(INT)), result, inst.inputs));
    }
    let row = row_of(inst.op)?;
    Some(row::check(module, inst, row, result).and_then(|()| match inst.op {
        PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit => {
            cast(module, inst, result)
        }
        GroupAsyncCopy => async_copy(module, inst),
        op => match row.1.iter().position(|cell| matches!(cell, Of(TypePipe))) {
            Some(pipe) => pipe_access(module, op, inst.inputs[pipe]),
            None => Ok(()),
        },
    }))
}

#[rustfmt::skip]
fn row_of(op: Op) -> Option<Row> {
    Some(match op {
        PtrCastToGeneric => row!(GENERIC; SPECIFIC),
        GenericCastToPtr | GenericCastToPtrExplicit => row!(SPECIFIC; GENERIC),
        LifetimeStart | LifetimeStop => row!(Free; PointerInto(&[Class::Function])),
        GroupAsyncCopy => row!(EVENT; Free, SHARED, SHARED, Free, Free, EVENT),
        GroupWaitEvents => row!(Free; Free, I32, PointerTo(TypeEvent)),
        NamedBarrierInitialize => row!(Of(TypeNamedBarrier); I32),

        ReadPipe | WritePipe => row!(I32; PIPE, GENERIC, I32, I32),
        ReservedReadPipe | ReservedWritePipe => row!(I32; PIPE, RESERVATION, I32, GENERIC, I32, I32),
        ReserveReadPipePackets | ReserveWritePipePackets => row!(RESERVATION; PIPE, I32, I32, I32),
        CommitReadPipe | CommitWritePipe => row!(Free; PIPE, RESERVATION, I32, I32),
        GroupReserveReadPipePackets | GroupReserveWritePipePackets =>
            row!(RESERVATION; Free, PIPE, I32, I32, I32),
        GroupCommitReadPipe | GroupCommitWritePipe => row!(Free; Free, PIPE, RESERVATION, I32, I32),
        IsValidReserveId => row!(FLAG; RESERVATION),
        GetNumPipePackets | GetMaxPipePackets => row!(I32; PIPE, I32, I32),
        CreatePipeFromPipeStorage => row!(PIPE;),
        _ => return None,
    })
}

/// OpenCL's `size_t`.
pub fn size_type(module: &Module) -> Check<Pattern> {
    Ok(match module.features.addressing {
        AddressingModel::Physical32 => INT.bits(32).scalar(),
        AddressingModel::Logical => fail!("this needs a physical addressing model"),
        _ => INT.bits(64).scalar(),
    })
}

fn cast(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let from = module.ty(inst.inputs[0]);
    ensure!(from.inner == result.inner, "the two pointers must be to one type");
    let is_named = inst.inputs.get(1).is_none_or(|&class| class == u32::from(result.storage));
    ensure!(is_named, "the result must point into the storage class that is named");
    Ok(())
}

fn async_copy(module: &Module, inst: &RawInst) -> Check {
    let (target, source) = (module.ty(inst.inputs[1]), module.ty(inst.inputs[2]));
    ensure!(target.storage != source.storage, "this copies between Workgroup and CrossWorkgroup");
    let fits = target.inner == source.inner && module.fits(module.ty(target.inner), NUMBER);
    ensure!(fits, "the two pointers must be to one type, which is {NUMBER}");
    let size = if module.features.addressing == AddressingModel::Physical64 { 64 } else { 32 };
    let count = INT.bits(size).scalar();
    inst.inputs[3..5].iter().try_for_each(|&id| module.expect("the count", id, count))
}

fn pipe_access(module: &Module, op: Op, pipe: Id) -> Check {
    let access = match op.name() {
        name if name.contains("Read") => AccessQualifier::ReadOnly,
        name if name.contains("Write") => AccessQualifier::WriteOnly,
        _ => return Ok(()),
    };
    let fits = module.inputs(module.ty(pipe).id) == [access as u32];
    ensure!(fits, "the pipe %{pipe} must be {access:?}");
    Ok(())
}
