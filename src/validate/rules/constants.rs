//! Constants, specialization constants and undefined values.

use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::grammar::{Class, Flags, Op};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, Form, Holds, INT, Id, NUMBER, Scalar, Ty};

pub fn constant(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    ensure!(
        !result.is_storage_only(),
        "the module's capabilities allow this 8- or 16-bit type only in storage"
    );
    match inst.op {
        Constant | SpecConstant => number(inst.inputs, result)?,
        ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse => {
            ensure!(result.is(BOOL.scalar()), "the result must be {}", BOOL.scalar());
        }
        ConstantComposite | SpecConstantComposite => {
            constituents(module, inst)?;
            // spirv-val lets this pass, though a runtime array has no length to fill.
            if !(result.form == Form::RuntimeArray && module.is_full()) {
                super::composite::one_per_part(module, result, inst.inputs)?;
            }
        }
        ConstantNull => null(module, result)?,
        ConstantSampler => ensure!(result.form == Form::Sampler, "the result must be a sampler"),
        SpecConstantOp => operation(module, inst, result)?,
        ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT if module.is_full() => {
            constituents(module, inst)?;
            super::composite::replicate(module, inst.inputs[0], result)?;
        }
        ConstantDataKHR | SpecConstantDataKHR if module.is_full() => data(module, inst, result)?,
        ConstantSizeOfEXT if module.is_full() => {
            let fits = result.is(INT.scalar()) && result.width >= 32;
            ensure!(fits, "the result must be a 32- or 64-bit integer");
            let is_descriptor = super::types::is_descriptor(module.def(inst.inputs[0]).op);
            ensure!(is_descriptor, "the operand must be the type of a descriptor");
        }
        Undef | PoisonKHR if inst.op == Undef || module.is_full() => {
            ensure!(!matches!(result.form, Form::Void | Form::Function), "no value has this type")
        }
        _ => {}
    }
    Ok(())
}

fn number(words: &[u32], result: &Ty) -> Check {
    ensure!(result.is(NUMBER.scalar()), "the result must be {}", NUMBER.scalar());
    let width = u32::from(result.width);
    let is_huge = result.width == u8::MAX;
    ensure!(
        words.len() as u32 == width.div_ceil(32) || is_huge,
        "the literal is not {width} bits wide"
    );
    if let (1..32, &[word]) = (width, words) {
        let is_negative = result.scalar == Scalar::SIGNED && word >> (width - 1) & 1 == 1;
        let spare = if is_negative { !word } else { word } >> width;
        ensure!(spare == 0, "the literal's unused bits must be zero, or copies of its sign");
    }
    Ok(())
}

fn data(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let element = module.ty(result.inner);
    let is_array = result.form == Form::Array && element.is(INT.scalar());
    ensure!(is_array, "the result must be an array of integers");
    let wanted = module.part_count(result).map(|count| count.saturating_mul(element.width.into()));
    let given = inst.inputs.len() as u64;
    let fits = given > 0 && wanted.is_none_or(|bits| bits.div_ceil(32) == given);
    ensure!(fits, "{given} words do not fill the array");
    Ok(())
}

fn constituents(module: &Module, inst: &RawInst) -> Check {
    for &part in inst.inputs {
        let def = module.def(part);
        ensure!(!def.is_variable(), "the constituent %{part} must be a constant or undefined");
        ensure!(
            inst.op.class() == Class::SpecConstant || def.op.class() != Class::SpecConstant,
            "%{part} can be specialized, so this must be an OpSpecConstantComposite"
        );
    }
    Ok(())
}

fn null(module: &Module, result: &Ty) -> Check {
    use Op::{TypeDeviceEvent, TypeEvent, TypeQueue, TypeReserveId};
    let has_null = match result.form {
        Form::Void | Form::Function => false,
        Form::Pointer => !result.points_into(StorageClass::PhysicalStorageBuffer),
        Form::Opaque if module.is_full() => {
            matches!(
                module.type_op(result),
                TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue
            )
        }
        _ => !result.holds.intersects(Holds::HANDLE | Holds::RUNTIME_ARRAY),
    };
    ensure!(has_null, "type %{} has no null value", result.id);
    super::variable_pointer(module, result)
}

fn operation(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    let Some(op) = Op::from_code(inst.inputs[0]) else { return Ok(()) };
    let is_allowed = match op {
        SConvert
        | FConvert
        | SNegate
        | Not
        | IAdd
        | ISub
        | IMul
        | UDiv
        | SDiv
        | UMod
        | SRem
        | SMod
        | ShiftRightLogical
        | ShiftRightArithmetic
        | ShiftLeftLogical
        | BitwiseOr
        | BitwiseXor
        | BitwiseAnd
        | VectorShuffle
        | CompositeExtract
        | CompositeInsert
        | CooperativeMatrixLengthNV
        | CooperativeMatrixLengthKHR => true,
        op if (LogicalEqual..=SLessThanEqual).contains(&op) => true,
        QuantizeToF16 => module.has(self::Capability::Shader),
        UConvert
            if module.since(4) || module.features.has_extension("SPV_AMD_gpu_shader_int16") =>
        {
            true
        }
        UConvert
        | ConvertFToS
        | ConvertSToF
        | ConvertFToU
        | ConvertUToF
        | ConvertPtrToU
        | ConvertUToPtr
        | GenericCastToPtr
        | PtrCastToGeneric
        | Bitcast
        | FNegate
        | FAdd
        | FSub
        | FMul
        | FDiv
        | FRem
        | FMod
        | AccessChain
        | InBoundsAccessChain
        | PtrAccessChain
        | InBoundsPtrAccessChain => module.has(self::Capability::Kernel),
        _ => op.has(Flags::UNTYPED),
    };
    ensure!(is_allowed, "Op{} is not allowed in this module's OpSpecConstantOp", op.name());
    if op.has(Flags::INDEXES) {
        // The SPIR-V/LLVM translator gives these a result type other than the one indexed to.
        return Ok(());
    }
    let inputs: &[Id] = &inst.inputs[1..];
    super::value(module, &RawInst { op, inputs, ..*inst }, result)
}
