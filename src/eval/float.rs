//! Floats of every width, carried in an `f64`.
//!
//! An `f64` has more than twice the digits of the narrower types, so rounding its sum, product,
//! quotient or square root a second time still gives the correctly rounded result.

use half::f16;

/// The value of a float of `width` bits. Widening is exact.
#[inline]
pub fn to_f64(bits: u64, width: u8) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The nearest float of `width` bits, ties to even. Every NaN becomes the positive quiet one.
#[inline]
pub fn from_f64(x: f64, width: u8) -> u64 {
    match (width, x.is_nan()) {
        (16, true) => 0x7e00,
        (32, true) => 0x7fc0_0000,
        (_, true) => 0x7ff8_0000_0000_0000,
        (16, _) => f16::from_f32(round_to_odd(x)).to_bits().into(),
        (32, _) => (x as f32).to_bits().into(),
        _ => x.to_bits(),
    }
}

/// Narrows so that a later rounding cannot mistake an inexact value for a tie. `half` does not.
fn round_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    if f64::from(nearest) == x {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > x.abs());
    f32::from_bits(toward_zero | 1)
}

/// Arithmetic that rounds each step to one width.
#[derive(Clone, Copy)]
pub(super) struct Precision(pub u8);

impl Precision {
    #[inline]
    pub fn round(self, x: f64) -> f64 {
        match self.0 {
            16 => to_f64(from_f64(x, 16), 16),
            32 => f64::from(x as f32),
            _ => x,
        }
    }

    #[inline]
    pub fn mul(self, x: f64, y: f64) -> f64 {
        self.round(x * y)
    }

    /// The sum of the pairs' products, from first to last.
    #[inline]
    pub fn dot(self, pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
        pairs.fold(-0.0, |sum, (x, y)| self.round(sum + self.mul(x, y)))
    }
}
