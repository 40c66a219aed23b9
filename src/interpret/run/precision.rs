//! Relaxed instructions at 16 bits.
//!
//! A device may take any precision from 16 bits up, so the original promises a value only if no
//! relaxed instruction on the way to it loses anything. In the original, a loss therefore makes the
//! value undefined. The other module computes as a 16-bit device would, and must agree on the rest.

use super::disturbance::Disturbance;
use crate::eval::{Lane, Scalar, from_f64, to_f64};
use crate::interpret::program::{Cell, Narrow, Slot, Usage};

/// Relaxed floats need to hold only magnitudes from the inverse of this up to this.
const FLOAT_RANGE: f64 = 16384.0;

/// What relaxed floats give up in a run. Relaxed integers have 16 bits in both kinds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// Few values are exact as halves, so this kind leaves many more outputs to compare.
    Range,
    RangeAndDigits,
}

#[derive(Clone, Copy)]
pub struct Narrowing {
    pub loss: Loss,
    pub is_original: bool,
}

pub fn narrow(
    step: &Narrow,
    result: Slot,
    cells: &mut [Cell],
    narrowing: Narrowing,
    mut noise: Option<&mut Disturbance>,
) {
    for ((to, from), &scalar) in result.range().zip(step.from.range()).zip(&*step.scalars) {
        cells[to] = cells[from].and_then(|bits| match scalar.map(|scalar| Lane { scalar, bits }) {
            None => Some(bits),
            Some(value) if !value.scalar.is_float() => narrowing.integer(value, step.usage),
            Some(value) if narrowing.is_original => {
                let noise = noise.as_deref_mut().filter(|_| step.usage == Usage::Operand);
                narrowing.promised_float(value, noise)
            }
            Some(value) => narrowing.computed_float(value),
        });
    }
}

impl Narrowing {
    fn integer(self, Lane { scalar, bits }: Lane, usage: Usage) -> Cell {
        let (unsigned, signed) = (u64::from(bits as u16), u64::from(bits as i16 as u32));
        let is_signed = matches!(scalar, Scalar::Int { signed: true, .. });
        let extended = if is_signed { signed } else { unsigned };
        match usage {
            Usage::ShiftCount => (bits < 16).then_some(bits),
            _ if self.is_original => (bits == extended).then_some(bits),
            // The instruction says how to read an operand, and its type does not.
            Usage::Operand if bits == unsigned || bits == signed => Some(bits),
            _ => Some(extended),
        }
    }

    fn promised_float(self, value: Lane, noise: Option<&mut Disturbance>) -> Cell {
        let x = value.float();
        if x != 0.0 && !(1.0 / FLOAT_RANGE..FLOAT_RANGE).contains(&x.abs()) {
            return None;
        }
        match (self.loss, noise) {
            (Loss::Range, _) => Some(value.bits),
            // Regrouped relaxed arithmetic may round where the original's order is exact.
            (_, Some(noise)) => Some(from_f64(noise.nudge_as_half(x), 32)),
            (_, None) => (as_half(x) == x).then_some(value.bits),
        }
    }

    fn computed_float(self, value: Lane) -> Cell {
        let half = as_half(value.float());
        match self.loss {
            _ if !half.is_finite() => None,
            Loss::Range if half != 0.0 => Some(value.bits),
            _ => Some(from_f64(half, 32)),
        }
    }
}

fn as_half(x: f64) -> f64 {
    to_f64(from_f64(x, 16), 16)
}
