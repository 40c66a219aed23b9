//! The instructions of GLSL.std.450 that compute each lane by itself.

use std::f64::consts::PI;

use super::Unevaluated::Unmodelled;
use super::float::Precision;
use super::{Evaluated, Glsl, Lane, Scalar, from_f64, require, undefined_if};

/// One lane of the result of an instruction of GLSL.std.450.
pub fn glsl_lane(inst: Glsl, result: Scalar, args: &[Lane]) -> Evaluated<u64> {
    let Scalar::Float { width } = result else {
        require(result.is_int() && args.iter().all(|arg| arg.scalar.is_int()))?;
        return Ok(integer(inst, args)? & result.mask());
    };
    let value = match *args {
        [x, exponent] if inst == Glsl::Ldexp && x.scalar == result && exponent.scalar.is_int() => {
            scale(x.float(), exponent.signed(), width)?
        }
        _ if args.iter().any(|arg| arg.scalar != result) => return Err(Unmodelled),
        [x] if inst == Glsl::FAbs => return Ok(x.bits & !x.scalar.sign_bit()),
        [x] => unary(inst, x.float())?,
        [x, y] => binary(inst, x.float(), y.float())?,
        [x, y, z] => ternary(inst, Precision(width), x.float(), y.float(), z.float())?,
        _ => return Err(Unmodelled),
    };
    Ok(from_f64(value, width))
}

/// One lane of both results of `Modf` or `Frexp`, in either form. `second` is the other's type.
pub fn glsl_pair(inst: Glsl, x: Lane, second: Scalar) -> Evaluated<[u64; 2]> {
    require(x.scalar.is_float())?;
    let width = x.scalar.width();
    match (inst, second) {
        (Glsl::Modf | Glsl::ModfStruct, Scalar::Float { .. }) => {
            let (fraction, whole) = libm::modf(x.float());
            Ok([from_f64(fraction, width), from_f64(whole, width)])
        }
        (Glsl::Frexp | Glsl::FrexpStruct, Scalar::Int { .. }) => {
            undefined_if(!x.float().is_finite())?;
            let (significand, exponent) = libm::frexp(x.float());
            Ok([from_f64(significand, width), exponent as u64 & second.mask()])
        }
        _ => Err(Unmodelled),
    }
}

fn integer(inst: Glsl, args: &[Lane]) -> Evaluated<u64> {
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Ok(match (inst, args) {
        (Glsl::SAbs, [x]) => x.signed().unsigned_abs(),
        (Glsl::SSign, [x]) => x.signed().signum() as u64,
        (Glsl::FindILsb, [x]) => highest_bit(x.bits & x.bits.wrapping_neg()),
        (Glsl::FindUMsb, [x]) => highest_bit(x.bits),
        (Glsl::FindSMsb, [x]) => highest_bit(x.signed().max(!x.signed()) as u64),
        (Glsl::UMin, [x, y]) => x.bits.min(y.bits),
        (Glsl::UMax, [x, y]) => x.bits.max(y.bits),
        (Glsl::SMin, [x, y]) => x.signed().min(y.signed()) as u64,
        (Glsl::SMax, [x, y]) => x.signed().max(y.signed()) as u64,
        (Glsl::UClamp, [x, low, high]) => {
            undefined_if(low.bits > high.bits)?;
            x.bits.clamp(low.bits, high.bits)
        }
        (Glsl::SClamp, [x, low, high]) => {
            undefined_if(low.signed() > high.signed())?;
            x.signed().clamp(low.signed(), high.signed()) as u64
        }
        _ => return Err(Unmodelled),
    })
}

fn unary(inst: Glsl, x: f64) -> Evaluated<f64> {
    undefined_if(match inst {
        Glsl::Asin | Glsl::Acos => x.abs() > 1.0,
        Glsl::Acosh => x < 1.0,
        Glsl::Atanh => x.abs() >= 1.0,
        Glsl::Log | Glsl::Log2 | Glsl::InverseSqrt => x <= 0.0,
        Glsl::Sqrt => x < 0.0,
        Glsl::FSign => x.is_nan(),
        _ => false,
    })?;
    Ok(match inst {
        Glsl::Round | Glsl::RoundEven => x.round_ties_even(),
        Glsl::Trunc => x.trunc(),
        Glsl::Floor => x.floor(),
        Glsl::Ceil => x.ceil(),
        Glsl::Fract => x - x.floor(),
        Glsl::FSign if x == 0.0 => x,
        Glsl::FSign => x.signum(),
        Glsl::Radians => x * (PI / 180.0),
        Glsl::Degrees => x * (180.0 / PI),
        Glsl::Sin => libm::sin(x),
        Glsl::Cos => libm::cos(x),
        Glsl::Tan => libm::tan(x),
        Glsl::Asin => libm::asin(x),
        Glsl::Acos => libm::acos(x),
        Glsl::Atan => libm::atan(x),
        Glsl::Sinh => libm::sinh(x),
        Glsl::Cosh => libm::cosh(x),
        Glsl::Tanh => libm::tanh(x),
        Glsl::Asinh => libm::asinh(x),
        Glsl::Acosh => libm::acosh(x),
        Glsl::Atanh => libm::atanh(x),
        Glsl::Exp => libm::exp(x),
        Glsl::Exp2 => libm::exp2(x),
        Glsl::Log => libm::log(x),
        Glsl::Log2 => libm::log2(x),
        Glsl::Sqrt => x.sqrt(),
        Glsl::InverseSqrt => 1.0 / x.sqrt(),
        _ => return Err(Unmodelled),
    })
}

fn binary(inst: Glsl, x: f64, y: f64) -> Evaluated<f64> {
    undefined_if(match inst {
        Glsl::Atan2 => x == 0.0 && y == 0.0,
        Glsl::Pow => x < 0.0 || (x == 0.0 && y <= 0.0),
        Glsl::FMin | Glsl::FMax => x.is_nan() || y.is_nan(),
        _ => false,
    })?;
    Ok(match inst {
        Glsl::Atan2 => libm::atan2(x, y),
        Glsl::Pow => libm::pow(x, y),
        Glsl::FMin | Glsl::NMin => least(x, y),
        Glsl::FMax | Glsl::NMax => greatest(x, y),
        Glsl::Step => f64::from(u8::from(y >= x || x.is_nan() || y.is_nan())),
        _ => return Err(Unmodelled),
    })
}

fn ternary(inst: Glsl, precision: Precision, x: f64, y: f64, z: f64) -> Evaluated<f64> {
    let round = |value| precision.round(value);
    Ok(match inst {
        Glsl::FClamp | Glsl::NClamp => {
            let has_nan = x.is_nan() || y.is_nan() || z.is_nan();
            undefined_if(y > z || (inst == Glsl::FClamp && has_nan))?;
            least(greatest(x, y), z)
        }
        Glsl::FMix => precision.mul(x, round(1.0 - z)) + precision.mul(y, z),
        Glsl::Fma if precision.0 == 32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        Glsl::Fma => libm::fma(x, y, z),
        Glsl::SmoothStep => {
            let share = round(round(z - x) / round(y - x));
            undefined_if(x >= y || share.is_nan())?;
            let share = share.clamp(0.0, 1.0);
            precision.mul(share, share) * round(3.0 - 2.0 * share)
        }
        _ => return Err(Unmodelled),
    })
}

/// Prefers a number to a NaN, and -0 to +0. `f64::min` leaves the latter to the host.
fn least(x: f64, y: f64) -> f64 {
    if x.is_nan() || y < x || (y == x && y.is_sign_negative()) { y } else { x }
}

fn greatest(x: f64, y: f64) -> f64 {
    -least(-x, -y)
}

fn scale(x: f64, exponent: i64, width: u8) -> Evaluated<f64> {
    let greatest_exponent = match width {
        16 => 16,
        32 => 128,
        _ => 1024,
    };
    let scaled = libm::ldexp(x, exponent.clamp(-4096, 4096) as i32);
    let overflows = x.is_finite() && Precision(width).round(scaled).is_infinite();
    undefined_if(exponent > greatest_exponent || overflows)?;
    Ok(scaled)
}
