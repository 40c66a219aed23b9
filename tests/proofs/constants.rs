//! The bits of constants: written out, or drawn from the edges of a type and from a seed.

use fastrand::Rng;
use half::f16;

use super::types::width;

/// The bits of a scalar of type `ty`. `limit` is the width of the instruction that takes it.
pub fn bits(text: &str, ty: &str, limit: u32, rng: &mut Rng) -> u64 {
    let (width, limit) = (width(ty), u64::from(limit));
    let bits = match (text, ty.starts_with('f')) {
        ("?", true) => any_float(width, rng),
        ("?", false) => any_integer(width, rng),
        ("count", _) if rng.bool() => rng.u64(..=limit),
        ("count", _) => rng.choice([0, 1, limit / 2 - 1, limit / 2, limit - 1, limit]).unwrap(),
        (_, true) => float(text.parse().unwrap(), width),
        (_, false) => text.parse::<i64>().unwrap() as u64,
    };
    bits & u64::MAX >> (64 - width)
}

fn any_integer(width: u32, rng: &mut Rng) -> u64 {
    let (sign, power) = (1u64 << (width - 1), 1u64 << rng.u32(..width));
    match rng.u8(..4) {
        0 => rng.i64(-2..=3) as u64,
        1 => rng.choice([0, u64::MAX, sign, sign - 1, sign + 1]).unwrap(),
        2 => rng.choice([power, power - 1, power.wrapping_neg(), power + 1]).unwrap(),
        _ => rng.u64(..),
    }
}

fn any_float(width: u32, rng: &mut Rng) -> u64 {
    let infinity = float(f64::INFINITY, width);
    let least_normal = 1 << infinity.trailing_zeros();
    let magnitude = match rng.u8(..6) {
        0 => rng
            .choice([0, 0, 1, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1])
            .unwrap(),
        1 => float(f64::from(rng.u8(..8)) / 2.0, width),
        // The ends of the integer types and of half floats, and their neighbours.
        2 => {
            let power = rng.choice([-24, -14, 0, 7, 8, 15, 16, 31, 32, 63, 64]).unwrap();
            float(2f64.powi(power), width) + rng.u64(..3) - 1
        }
        3 => rng.u64(..infinity),
        4 => float(rng.f64(), width),
        _ => float(rng.f64() * 300.0, width),
    };
    magnitude | u64::from(rng.bool()) << (width - 1)
}

fn float(value: f64, width: u32) -> u64 {
    match width {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
