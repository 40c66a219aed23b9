//! The core instructions that compute each lane by itself.

use super::Unevaluated::Unmodelled;
use super::float::Precision;
use super::{Evaluated, Lane, Scalar, from_f64, require, undefined_if};
use crate::grammar::Op;

/// One lane of the result of a core instruction.
#[inline]
pub fn core_lane(op: Op, result: Scalar, args: &[Lane]) -> Evaluated<u64> {
    use Scalar::{Bool, Float, Int};
    let bits =
        match *args {
            [x] => unary(op, result, x)?,
            [x, y] => match (result, x.scalar, y.scalar) {
                (Float { width }, Float { .. }, Float { .. }) => {
                    from_f64(float_arithmetic(op, x.float(), y.float())?, width)
                }
                (Int { .. }, Int { .. }, Int { .. }) => integer_arithmetic(op, x, y)?,
                (Bool, Float { .. }, Float { .. }) => {
                    compare_floats(op, x.float(), y.float())?.into()
                }
                (Bool, Int { .. }, Int { .. }) => compare_integers(op, x, y)?.into(),
                (Bool, Bool, Bool) => logic(op, x.bits != 0, y.bits != 0)?.into(),
                _ => return Err(Unmodelled),
            },
            [Lane { scalar: Bool, bits: condition }, x, y] if op == Op::Select => {
                if condition != 0 { x.bits } else { y.bits }
            }
            _ => bit_field(op, args)?,
        };
    Ok(bits & result.mask())
}

/// One lane of both members of an instruction that gives a low and a high part.
pub fn core_pair(op: Op, x: Lane, y: Lane) -> Evaluated<[u64; 2]> {
    require(x.scalar.is_int() && x.scalar.width() == y.scalar.width())?;
    let (wide_x, wide_y) = (u128::from(x.bits), u128::from(y.bits));
    let whole = match op {
        Op::IAddCarry => wide_x + wide_y,
        Op::UMulExtended => wide_x * wide_y,
        Op::SMulExtended => (i128::from(x.signed()) * i128::from(y.signed())) as u128,
        Op::ISubBorrow => {
            return Ok([x.bits.wrapping_sub(y.bits) & x.scalar.mask(), u64::from(x.bits < y.bits)]);
        }
        _ => return Err(Unmodelled),
    };
    Ok([whole, whole >> x.scalar.width()].map(|part| part as u64 & x.scalar.mask()))
}

fn unary(op: Op, result: Scalar, x: Lane) -> Evaluated<u64> {
    use Scalar::{Bool, Float, Int};
    Ok(match (op, result, x.scalar) {
        (Op::LogicalNot, Bool, Bool) => u64::from(x.bits == 0),
        (Op::SNegate, Int { .. }, Int { .. }) => x.bits.wrapping_neg(),
        (Op::Not, Int { .. }, Int { .. }) => !x.bits,
        (Op::BitCount, Int { .. }, Int { .. }) => x.bits.count_ones().into(),
        (Op::BitReverse, Int { .. }, Int { width, .. }) => x.bits.reverse_bits() >> (64 - width),
        (Op::UConvert, Int { .. }, Int { .. }) => x.bits,
        (Op::SConvert, Int { .. }, Int { .. }) => x.signed() as u64,
        (Op::ConvertUToF, Float { width }, Int { .. }) => integer_to_float(x.bits.into(), width),
        (Op::ConvertSToF, Float { width }, Int { .. }) => {
            integer_to_float(x.signed().into(), width)
        }
        (Op::ConvertFToU, Int { width, .. }, Float { .. }) => {
            truncate(x.float(), 0, 1 << width)? as u64
        }
        (Op::ConvertFToS, Int { width, .. }, Float { .. }) => {
            truncate(x.float(), -1 << (width - 1), 1 << (width - 1))? as u64
        }
        (Op::FConvert, Float { width }, Float { .. }) => from_f64(x.float(), width),
        (Op::QuantizeToF16, Float { width }, Float { .. }) => from_f64(quantize(x.float()), width),
        (Op::FNegate, Float { .. }, Float { .. }) => x.bits ^ x.scalar.sign_bit(),
        (Op::IsNan, Bool, Float { .. }) => x.float().is_nan().into(),
        (Op::IsInf, Bool, Float { .. }) => x.float().is_infinite().into(),
        (Op::IsFinite, Bool, Float { .. }) => x.float().is_finite().into(),
        (Op::SignBitSet, Bool, Float { .. }) => u64::from(x.bits & x.scalar.sign_bit() != 0),
        _ => return Err(Unmodelled),
    })
}

fn integer_to_float(x: i128, width: u8) -> u64 {
    // A 64-bit integer that went through `f64` would be rounded twice.
    if width == 32 { (x as f32).to_bits().into() } else { from_f64(x as f64, width) }
}

/// `x` rounded toward zero, which must lie in `least..end`.
fn truncate(x: f64, least: i128, end: i128) -> Evaluated<i128> {
    undefined_if(x.is_nan() || !(least..end).contains(&(x as i128)))?;
    Ok(x as i128)
}

fn quantize(x: f64) -> f64 {
    let is_denormal = x.abs() < half::f16::MIN_POSITIVE.to_f64();
    if is_denormal { 0f64.copysign(x) } else { Precision(16).round(x) }
}

#[inline]
fn float_arithmetic(op: Op, x: f64, y: f64) -> Evaluated<f64> {
    Ok(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => x * y,
        Op::FDiv => x / y,
        Op::FRem | Op::FMod => {
            undefined_if(y == 0.0)?;
            match libm::fmod(x, y) {
                remainder if op == Op::FRem => remainder,
                0.0 => 0f64.copysign(y),
                remainder if (remainder < 0.0) != (y < 0.0) => remainder + y,
                remainder => remainder,
            }
        }
        _ => return Err(Unmodelled),
    })
}

#[inline]
fn integer_arithmetic(op: Op, x: Lane, y: Lane) -> Evaluated<u64> {
    match op {
        Op::UDiv | Op::UMod => undefined_if(y.bits == 0)?,
        Op::SDiv | Op::SRem | Op::SMod => {
            undefined_if(y.signed() == 0 || (y.signed() == -1 && x.bits == x.scalar.sign_bit()))?;
            require(x.scalar.width() == y.scalar.width())?;
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            undefined_if(y.bits >= x.scalar.width().into())?;
        }
        _ => {}
    }
    Ok(match op {
        Op::IAdd => x.bits.wrapping_add(y.bits),
        Op::ISub => x.bits.wrapping_sub(y.bits),
        Op::IMul => x.bits.wrapping_mul(y.bits),
        Op::UDiv => x.bits / y.bits,
        Op::UMod => x.bits % y.bits,
        Op::SDiv => x.signed().wrapping_div(y.signed()) as u64,
        Op::SRem | Op::SMod => {
            let remainder = x.signed().wrapping_rem(y.signed());
            let wraps = op == Op::SMod && remainder != 0 && (remainder < 0) != (y.signed() < 0);
            (if wraps { remainder + y.signed() } else { remainder }) as u64
        }
        Op::ShiftLeftLogical => x.bits << y.bits,
        Op::ShiftRightLogical => x.bits >> y.bits,
        Op::ShiftRightArithmetic => (x.signed() >> y.bits) as u64,
        Op::BitwiseAnd => x.bits & y.bits,
        Op::BitwiseOr => x.bits | y.bits,
        Op::BitwiseXor => x.bits ^ y.bits,
        _ => return Err(Unmodelled),
    })
}

fn compare_floats(op: Op, x: f64, y: f64) -> Evaluated<bool> {
    let unordered = x.is_nan() || y.is_nan();
    Ok(match op {
        Op::FOrdEqual => x == y,
        Op::FOrdNotEqual | Op::LessOrGreater => !unordered && x != y,
        Op::FOrdLessThan => x < y,
        Op::FOrdGreaterThan => x > y,
        Op::FOrdLessThanEqual => x <= y,
        Op::FOrdGreaterThanEqual => x >= y,
        Op::FUnordEqual => unordered || x == y,
        Op::FUnordNotEqual => x != y,
        Op::FUnordLessThan => unordered || x < y,
        Op::FUnordGreaterThan => unordered || x > y,
        Op::FUnordLessThanEqual => unordered || x <= y,
        Op::FUnordGreaterThanEqual => unordered || x >= y,
        Op::Ordered => !unordered,
        Op::Unordered => unordered,
        _ => return Err(Unmodelled),
    })
}

fn compare_integers(op: Op, x: Lane, y: Lane) -> Evaluated<bool> {
    Ok(match op {
        Op::IEqual => x.bits == y.bits,
        Op::INotEqual => x.bits != y.bits,
        Op::ULessThan => x.bits < y.bits,
        Op::UGreaterThan => x.bits > y.bits,
        Op::ULessThanEqual => x.bits <= y.bits,
        Op::UGreaterThanEqual => x.bits >= y.bits,
        Op::SLessThan => x.signed() < y.signed(),
        Op::SGreaterThan => x.signed() > y.signed(),
        Op::SLessThanEqual => x.signed() <= y.signed(),
        Op::SGreaterThanEqual => x.signed() >= y.signed(),
        _ => return Err(Unmodelled),
    })
}

fn logic(op: Op, x: bool, y: bool) -> Evaluated<bool> {
    Ok(match op {
        Op::LogicalAnd => x && y,
        Op::LogicalOr => x || y,
        Op::LogicalEqual => x == y,
        Op::LogicalNotEqual => x != y,
        _ => return Err(Unmodelled),
    })
}

fn bit_field(op: Op, args: &[Lane]) -> Evaluated<u64> {
    let (base, insert, offset, count) = match (op, args) {
        (Op::BitFieldInsert, &[base, insert, offset, count]) => (base, insert, offset, count),
        (Op::BitFieldSExtract | Op::BitFieldUExtract, &[base, offset, count]) => {
            (base, base, offset, count)
        }
        _ => return Err(Unmodelled),
    };
    require(args.iter().all(|arg| arg.scalar.is_int()))?;
    let (offset, count) = (offset.bits, count.bits);
    undefined_if(offset.saturating_add(count) > base.scalar.width().into())?;
    if count == 0 {
        return Ok(if op == Op::BitFieldInsert { base.bits } else { 0 });
    }
    let field = (u64::MAX >> (64 - count)) << offset;
    let at_top = base.bits << (64 - offset - count);
    Ok(match op {
        Op::BitFieldInsert => base.bits & !field | (insert.bits << offset) & field,
        Op::BitFieldSExtract => (at_top as i64 >> (64 - count)) as u64,
        _ => at_top >> (64 - count),
    })
}
