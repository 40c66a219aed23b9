//! The values of instructions that have no model.
//!
//! A float result is a sine of the float operands, so a change in their last bits changes it as
//! little as it would a filtered texture. Every other operand picks an unrelated function.

use std::f64::consts::TAU;

use crate::eval::{Scalar, from_f64, to_f64};
use crate::interpret::inputs::{Inputs, fraction, mix};
use crate::interpret::program::{Cell, Layout, Leaf, Opaque, Slot};

pub fn stand_in(
    function: &Opaque,
    layout: &Layout,
    result: Slot,
    cells: &mut [Cell],
    inputs: &Inputs,
) {
    let Some((choice, phase)) = digest(function, cells) else {
        return cells[result.range()].fill(None);
    };
    let choice = inputs.noise(choice);
    for (lane, (cell, &(_, leaf))) in (0..).zip(cells[result.range()].iter_mut().zip(&**layout)) {
        let noise = mix(choice, lane);
        let stepped = mix(noise, phase.floor() as i64 as u64);
        *cell = Some(match leaf {
            Leaf::Number(Scalar::Float { width }) => {
                from_f64(0.5 + 0.49 * libm::sin(phase + TAU * fraction(noise)), width)
            }
            Leaf::Number(scalar) => inputs.number(stepped, scalar),
            Leaf::Pointer | Leaf::Handle => stepped,
        });
    }
}

/// A hash of the operands that are not floats, and a weighted sum of those that are.
fn digest(function: &Opaque, cells: &[Cell]) -> Option<(u64, f64)> {
    let (mut choice, mut phase) = (function.tag, 0.0);
    for (position, (slot, layout)) in (0..).zip(&function.args) {
        for (lane, (cell, &(_, leaf))) in (0..).zip(cells[slot.range()].iter().zip(&**layout)) {
            let (bits, weight) = ((*cell)?, mix(position, lane));
            match leaf {
                Leaf::Number(Scalar::Float { width }) => {
                    phase += (0.5 + 2.0 * fraction(weight)) * to_f64(bits, width);
                }
                // A zero, such as an offset, counts as much as its absence.
                _ if bits == 0 => {}
                _ => choice ^= mix(weight, bits),
            }
        }
    }
    phase.is_finite().then_some((choice, phase))
}
