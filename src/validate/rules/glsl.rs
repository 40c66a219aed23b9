//! The GLSL.std.450 instructions.

use super::signature::Want::*;
use super::signature::{self, signature};
use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, GlslStd450Op, StorageClass};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{FLOAT, Form, INT, INT32, Id, Ty};

/// The instruction has as many operands as it takes.
pub fn glsl(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use GlslStd450Op::*;
    let (number, operands) = (inst.inputs[1], &inst.inputs[2..]);
    let Some(op) = GlslStd450Op::from_u32(number) else { return Ok(()) };
    let signature = match op {
        Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt
        | FMin | FMax | FClamp | FMix | Step | SmoothStep | Fma | Normalize | FaceForward
        | Reflect | NMin | NMax | NClamp => signature!(FLOAT; Same, Same, Same),
        Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh
        | Acosh | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 => {
            signature!(FLOAT.at_most_bits(32); Same, Same)
        }
        SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb => {
            signature!(INT; Shape(INT), Shape(INT), Shape(INT))
        }
        FindSMsb | FindUMsb => signature!(INT.bits(32); Shape(INT)),
        Length => signature!(FLOAT.scalar(); MadeOfResult),
        Distance => signature!(FLOAT.scalar(); MadeOfResult, AsFirst),
        Cross => signature!(FLOAT.lanes(3); Same, Same),
        Refract => signature!(FLOAT; Same, Same, Like(FLOAT.scalar())),
        Ldexp => signature!(FLOAT; Same, Lanes(INT)),
        PackSnorm4x8 | PackUnorm4x8 => signature!(INT32; Like(FLOAT.bits(32).lanes(4))),
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => {
            signature!(INT32; Like(FLOAT.bits(32).lanes(2)))
        }
        PackDouble2x32 => signature!(FLOAT.bits(64).scalar(); Like(INT.bits(32).lanes(2))),
        UnpackSnorm4x8 | UnpackUnorm4x8 => signature!(FLOAT.bits(32).lanes(4); Like(INT32)),
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => {
            signature!(FLOAT.bits(32).lanes(2); Like(INT32))
        }
        UnpackDouble2x32 => signature!(INT.bits(32).lanes(2); Like(FLOAT.bits(64).scalar())),
        Determinant | MatrixInverse => return square_matrix(module, op, operands[0], result),
        Modf | Frexp | ModfStruct | FrexpStruct => return split(module, op, operands, result),
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            if module.is_full() {
                module.demand_stage(inst, &super::rare::FRAGMENT_ONLY);
            }
            return interpolate(module, op, operands, result);
        }
        IMix => fail!("IMix is reserved"),
    };
    signature::check(module, signature, result, operands)
}

fn square_matrix(module: &Module, op: GlslStd450Op, operand: Id, result: &Ty) -> Check {
    let matrix = module.ty(operand);
    let column = module.ty(matrix.inner);
    let is_square = matrix.form == Form::Matrix && matrix.lanes == column.lanes;
    ensure!(is_square, "the operand %{operand} must be a square matrix");
    let wanted = if op == GlslStd450Op::Determinant { column.inner } else { matrix.id };
    ensure!(result.id == wanted, "the result must have type %{wanted}");
    Ok(())
}

/// The second part of the split goes through a pointer, or into a struct with the first.
fn split(module: &Module, op: GlslStd450Op, operands: &[Id], result: &Ty) -> Check {
    let (first, second) = match (operands, module.inputs(result.id)) {
        (&[_, pointer], _) => {
            ensure!(module.ty(pointer).is_pointer(), "the operand %{pointer} must be a pointer");
            (result.id, module.ty(pointer).inner)
        }
        (_, &[first, second]) if result.form == Form::Struct => (first, second),
        _ => fail!("the result must be a struct of two members"),
    };
    let is_modf = matches!(op, GlslStd450Op::Modf | GlslStd450Op::ModfStruct);
    let signature =
        if is_modf { signature!(FLOAT; Same, Same) } else { signature!(FLOAT; Same, Lanes(INT)) };
    // An untyped pointer has no second type to check.
    let parts = if second == 0 { &[operands[0]][..] } else { &[operands[0], second] };
    signature::check(module, signature, module.ty(first), parts)
}

fn interpolate(module: &Module, op: GlslStd450Op, operands: &[Id], result: &Ty) -> Check {
    ensure!(
        module.has(Capability::InterpolationFunction),
        "{op:?} needs the capability InterpolationFunction"
    );
    ensure!(module.fits(result, FLOAT), "the result must be {FLOAT}");
    // HLSL front ends pass the loaded value, and legalization finds the pointer.
    if !module.options.before_hlsl_legalization {
        let pointer = module.ty(operands[0]);
        ensure!(
            pointer.points_into(StorageClass::Input) && [result.id, 0].contains(&pointer.inner),
            "the interpolant must be an Input pointer to the result type"
        );
    }
    match op {
        GlslStd450Op::InterpolateAtSample => module.expect("the sample", operands[1], INT32),
        GlslStd450Op::InterpolateAtOffset => {
            module.expect("the offset", operands[1], FLOAT.lanes(2))
        }
        _ => Ok(()),
    }
}
