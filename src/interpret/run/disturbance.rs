//! Another legal way to do float arithmetic, chosen at random.
//!
//! Whatever such a run moves, an optimizer may move too. Arithmetic on short numbers such as 3 or
//! 0.25 is exact in any order and is left alone, so that float counters and flags stay stable.

use crate::eval::{Lane, Scalar, Value};
use crate::grammar::Op;
use crate::interpret::inputs::mix;
use crate::interpret::program::{Arithmetic, Cell, Freedom, Function};

pub struct Disturbance {
    state: u64,
    /// The most units in the last place by which a single or a double moves. A half moves by one.
    reach: u64,
}

impl Disturbance {
    pub fn new(variant: u32) -> Self {
        Self { state: variant.into(), reach: 1 << (variant % 4) }
    }

    fn random(&mut self) -> u64 {
        self.state = mix(self.state, 1);
        self.state
    }

    pub(super) fn lane(&mut self, step: &Arithmetic, args: &mut [Lane]) -> Cell {
        let scalar = step.result.scalar;
        // A division may become a product with the reciprocal.
        let mut is_exact = step.function != Function::Core(Op::FDiv)
            || args.last().is_some_and(|&divisor| significant_bits(divisor) <= 1);
        for arg in args.iter_mut() {
            is_exact &= self.operand(step.freedom, arg.scalar, &mut arg.bits);
        }
        let bits = step.function.lane(scalar, args).ok()?;
        self.result(step.freedom, Lane { scalar, bits }, is_exact)
    }

    pub(super) fn whole(&mut self, step: &Arithmetic, args: &mut [Value]) -> Option<Value> {
        let mut is_exact = true;
        for Value { shape, lanes } in args.iter_mut() {
            for bits in lanes.iter_mut().take(shape.lanes()) {
                is_exact &= self.operand(step.freedom, shape.scalar, bits);
            }
        }
        let mut value = step.function.whole(step.result, args).ok()?;
        let scalar = step.result.scalar;
        for bits in value.lanes.iter_mut().take(step.result.lanes()) {
            *bits = self.result(step.freedom, Lane { scalar, bits: *bits }, is_exact)?;
        }
        Some(value)
    }

    /// Moving the operands shows cancellation inside an instruction. Tells whether this one stayed.
    fn operand(&mut self, freedom: Freedom, scalar: Scalar, bits: &mut u64) -> bool {
        let operand = Lane { scalar, bits: *bits };
        let stays = !freedom.contains(Freedom::ROUNDING) || !scalar.is_float() || is_short(operand);
        if !stays {
            *bits = self.nudge(operand);
        }
        stays
    }

    fn result(&mut self, freedom: Freedom, value: Lane, is_exact: bool) -> Cell {
        let x = value.float();
        if x.is_nan() && freedom.contains(Freedom::NO_NAN) {
            None
        } else if x == 0.0 && freedom.contains(Freedom::SIGN_OF_ZERO) {
            Some((self.random() & 1) << (value.scalar.width() - 1))
        } else if freedom.contains(Freedom::ROUNDING) && !(is_exact && is_short(value)) {
            Some(self.nudge(value))
        } else {
            Some(value.bits)
        }
    }

    /// Moves a number by up to two units in the last place of a half.
    pub(super) fn nudge_as_half(&mut self, x: f64) -> f64 {
        x * (1.0 + ((self.random() % 5) as f64 - 2.0) / 1024.0)
    }

    fn nudge(&mut self, value: Lane) -> u64 {
        let reach = if value.scalar.width() == 16 { 1 } else { self.reach };
        let bits = value.bits.wrapping_add(self.random() % (2 * reach + 1)).wrapping_sub(reach);
        let moved = Lane { bits: bits & value.scalar.mask(), ..value };
        let is_ordinary = |lane: Lane| lane.float().is_finite() && lane.float() != 0.0;
        if is_ordinary(value) && is_ordinary(moved) { moved.bits } else { value.bits }
    }
}

/// How many binary digits it takes to write the number.
fn significant_bits(value: Lane) -> u32 {
    f64::MANTISSA_DIGITS.saturating_sub(value.float().to_bits().trailing_zeros())
}

fn is_short(value: Lane) -> bool {
    let size = value.float().abs();
    let is_moderate = size == 0.0 || (1.0 / 1024.0..=1024.0).contains(&size);
    is_moderate && significant_bits(value) <= u32::from(value.scalar.width()) * 3 / 8
}
