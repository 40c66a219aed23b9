//! Instructions that regroup bits between lanes. The first lane takes the lowest bits.

use super::Unevaluated::Unmodelled;
use super::{Evaluated, Glsl, Lane, Scalar, Shape, Value, from_f64, require, to_f64, undefined_if};
use crate::grammar::Op;

pub(super) fn bitcast(result: Shape, value: &Value) -> Evaluated<Value> {
    let (from, to) = (value.shape.scalar, result.scalar);
    require(from != Scalar::Bool && to != Scalar::Bool)?;
    let (from_width, to_width) = (usize::from(from.width()), usize::from(to.width()));
    require(from_width * value.shape.lanes() == to_width * result.lanes())?;
    if from_width <= to_width {
        let join = |parts: &[u64]| {
            parts.iter().enumerate().fold(0, |whole, (at, part)| whole | part << (at * from_width))
        };
        Value::collect(result, value.bits().chunks(to_width / from_width).map(join))
    } else {
        let split = |&whole: &u64| {
            (0..from_width).step_by(to_width).map(move |shift| whole >> shift & to.mask())
        };
        Value::collect(result, value.bits().iter().flat_map(split))
    }
}

/// `value` as `count` integers of equal width.
fn split(value: &Value, count: u8, signed: bool) -> Evaluated<Value> {
    let scalar = Scalar::Int { width: 32 / count, signed };
    bitcast(Shape { scalar, rows: count, columns: 1 }, value)
}

/// How a float is kept in an integer field.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Signed,
    Unsigned,
    Half,
}

pub(super) fn glsl(inst: Glsl, result: Shape, value: &Value) -> Evaluated<Value> {
    let (encoding, count) = match inst {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (Encoding::Signed, 4),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (Encoding::Unsigned, 4),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (Encoding::Signed, 2),
        Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => (Encoding::Unsigned, 2),
        Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16 => (Encoding::Half, 2),
        _ => return bitcast(result, value),
    };
    let is_signed = encoding == Encoding::Signed;
    let field = Scalar::Int { width: 32 / count, signed: is_signed };
    let (least, one) = (if is_signed { -1.0 } else { 0.0 }, field.mask() >> u8::from(is_signed));
    if (inst as u32) < Glsl::UnpackSnorm2x16 as u32 {
        require(value.shape.scalar.is_float() && result.scalar.is_int())?;
        let floats = (0..value.shape.lanes()).map(|index| value.lane(index).float());
        undefined_if(encoding != Encoding::Half && floats.clone().any(f64::is_nan))?;
        let fields = floats.map(|x| match encoding {
            Encoding::Half => from_f64(x, 16),
            _ => (x.clamp(least, 1.0) as f32 * one as f32).round_ties_even() as i64 as u64,
        });
        let shape = Shape { scalar: field, rows: count, columns: 1 };
        bitcast(result, &Value::collect(shape, fields.map(|bits| bits & field.mask()))?)
    } else {
        require(value.shape.scalar.is_int() && result.scalar.is_float())?;
        let fields = split(value, count, is_signed)?;
        let floats = fields.bits().iter().map(|&bits| match encoding {
            Encoding::Half => to_f64(bits, 16),
            Encoding::Unsigned => bits as f64 / one as f64,
            Encoding::Signed => {
                (Lane { scalar: field, bits }.signed() as f64 / one as f64).max(least)
            }
        });
        Value::collect(result, floats.map(|x| from_f64(x, result.scalar.width())))
    }
}

/// A scalar operand holds four 8-bit lanes.
pub(super) fn integer_dot(op: Op, result: Shape, args: &[Value]) -> Evaluated<Value> {
    require(result.scalar.is_int() && args.iter().all(|arg| arg.shape.scalar.is_int()))?;
    let (x, y, accumulator) = match (op, args) {
        (Op::SDot | Op::UDot | Op::SUDot, [x, y]) => (x, y, None),
        (Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, [x, y, sum]) => (x, y, Some(sum)),
        _ => return Err(Unmodelled),
    };
    let x_signed = !matches!(op, Op::UDot | Op::UDotAccSat);
    let y_signed = matches!(op, Op::SDot | Op::SDotAccSat);
    let unpack = |v: &Value| if v.shape.lanes() == 1 { split(v, 4, false) } else { Ok(*v) };
    let (x, y) = (unpack(x)?, unpack(y)?);
    require(x.shape.lanes() == y.shape.lanes())?;
    let widen =
        |lane: Lane, signed| if signed { lane.signed().into() } else { i128::from(lane.bits) };
    let products = (0..x.shape.lanes())
        .map(|at| widen(x.lane(at), x_signed).wrapping_mul(widen(y.lane(at), y_signed)));
    let mut sum = products.fold(0, i128::wrapping_add);
    if let Some(accumulator) = accumulator {
        let greatest = i128::from(result.scalar.mask() >> u8::from(x_signed));
        let least = if x_signed { -greatest - 1 } else { 0 };
        // Only the last addition saturates.
        undefined_if(!(least..=greatest).contains(&sum))?;
        sum = (sum + widen(accumulator.lane(0), x_signed)).clamp(least, greatest);
    }
    Value::collect(result, [sum as u64 & result.scalar.mask()])
}
