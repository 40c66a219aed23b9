//! What each arithmetic instruction computes, for the constant folder and the interpreter.
//!
//! Every host gives the same bits: floats round to nearest even after each step, denormals are
//! kept, functions come from `libm`, and arithmetic that makes a NaN makes the canonical one.
//! Operands that do not fit an instruction are answered with [`Unevaluated::Unmodelled`].

mod extended;
mod float;
mod geometry;
mod lanewise;
mod packing;
#[cfg(test)]
mod tests;
mod value;

use smallvec::SmallVec;

pub use extended::{glsl_lane, glsl_pair};
pub use float::{from_f64, to_f64};
pub use lanewise::{core_lane, core_pair};
pub use value::{Lane, MAX_LANES, Scalar, Shape, Value};

use crate::grammar::Op;
use crate::grammar::spirv::GlslStd450Op as Glsl;

/// Why an instruction has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unevaluated {
    /// The specification leaves the result undefined for these operands.
    Undefined,
    /// The instruction is not arithmetic, or the operands do not fit it.
    Unmodelled,
}

type Evaluated<T> = Result<T, Unevaluated>;

/// The result of a core instruction. `args` are its id operands.
pub fn core(op: Op, result: Shape, args: &[Value]) -> Evaluated<Value> {
    check_shapes(result, args)?;
    match (op, args) {
        _ if goes_by_lane(op) => {
            each_lane(result, args, |lanes| core_lane(op, result.scalar, lanes))
        }
        (Op::Bitcast, [value]) => packing::bitcast(result, value),
        (Op::Any | Op::All, [value]) if value.shape.scalar == Scalar::Bool => {
            let set = value.bits().iter().filter(|&&bits| bits != 0).count();
            let holds = if op == Op::Any { set > 0 } else { set == value.shape.lanes() };
            Value::collect(result, [u64::from(holds)])
        }
        _ if is_integer_dot(op) => packing::integer_dot(op, result, args),
        _ => geometry::core(op, result, args),
    }
}

/// The result of an instruction of GLSL.std.450.
pub fn glsl(inst: Glsl, result: Shape, args: &[Value]) -> Evaluated<Value> {
    check_shapes(result, args)?;
    match args {
        _ if glsl_goes_by_lane(inst) => {
            each_lane(result, args, |lanes| glsl_lane(inst, result.scalar, lanes))
        }
        [value] if is_packing(inst) => packing::glsl(inst, result, value),
        _ => geometry::glsl(inst, result, args),
    }
}

/// Whether an opcode is evaluated one lane at a time, by [`core_lane`], which also refuses those that
/// have no model. A scalar operand then stands for all lanes.
pub fn goes_by_lane(op: Op) -> bool {
    !(is_inexact_product(op)
        || is_integer_dot(op)
        || matches!(op, Op::Bitcast | Op::Any | Op::All | Op::Transpose | Op::OuterProduct))
}

/// Whether an instruction is evaluated one lane at a time, by [`glsl_lane`].
pub fn glsl_goes_by_lane(inst: Glsl) -> bool {
    use Glsl::*;
    let is_geometric = matches!(
        inst,
        Determinant
            | MatrixInverse
            | Length
            | Distance
            | Cross
            | Normalize
            | FaceForward
            | Reflect
            | Refract
    );
    !is_geometric && !is_packing(inst)
}

/// Whether Vulkan requires the exact or the correctly rounded result of an evaluated instruction.
pub fn is_correctly_rounded(op: Op) -> bool {
    !is_inexact_product(op) && !matches!(op, Op::FDiv | Op::FRem | Op::FMod)
}

/// As [`is_correctly_rounded`]. `Round` is not: each driver chooses where halves go.
pub fn glsl_is_correctly_rounded(inst: Glsl) -> bool {
    use Glsl::*;
    let is_selection = matches!(
        inst,
        FMin | UMin | SMin | NMin | FMax | UMax | SMax | NMax | FClamp | UClamp | SClamp | NClamp
    );
    let is_rounding = matches!(inst, RoundEven | Trunc | Floor | Ceil | Fract | Modf | ModfStruct);
    let is_sign = matches!(inst, FAbs | SAbs | FSign | SSign | Step);
    let is_exponent = matches!(inst, Frexp | FrexpStruct | Ldexp);
    let is_bits =
        matches!(inst, FindILsb | FindSMsb | FindUMsb | PackDouble2x32 | UnpackDouble2x32);
    is_selection || is_rounding || is_sign || is_exponent || is_bits
}

fn is_inexact_product(op: Op) -> bool {
    matches!(op, Op::Dot | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix)
}

fn is_integer_dot(op: Op) -> bool {
    matches!(
        op,
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat
    )
}

fn is_packing(inst: Glsl) -> bool {
    (Glsl::PackSnorm4x8 as u32..=Glsl::UnpackDouble2x32 as u32).contains(&(inst as u32))
}

fn check_shapes(result: Shape, args: &[Value]) -> Evaluated<()> {
    require(result.is_supported() && args.iter().all(|arg| arg.shape.is_supported()))
}

fn require(operands_fit: bool) -> Evaluated<()> {
    if operands_fit { Ok(()) } else { Err(Unevaluated::Unmodelled) }
}

fn undefined_if(condition: bool) -> Evaluated<()> {
    if condition { Err(Unevaluated::Undefined) } else { Ok(()) }
}

fn each_lane(
    result: Shape,
    args: &[Value],
    compute: impl Fn(&[Lane]) -> Evaluated<u64>,
) -> Evaluated<Value> {
    require(args.iter().all(|arg| [1, result.lanes()].contains(&arg.shape.lanes())))?;
    let mut value = Value { shape: result, lanes: [0; MAX_LANES] };
    for index in 0..result.lanes() {
        let lanes: SmallVec<[Lane; 4]> =
            args.iter().map(|arg| arg.lane(index % arg.shape.lanes())).collect();
        value.lanes[index] = compute(&lanes)?;
    }
    Ok(value)
}
