//! The steps that go from cells to cells.
//!
//! An undefined value is poison: it spoils each lane that it reaches, whatever the other operands
//! are. Only a selection that does not choose it stops it.

use smallvec::SmallVec;

use super::disturbance::Disturbance;
use crate::eval::{self, Lane, MAX_LANES, Scalar, Value, from_f64};
use crate::grammar::spirv::GlslStd450Op;
use crate::interpret::inputs::mix;
use crate::interpret::place::{ELEMENT, IMAGE_SIDE, TEXEL_BYTES};
use crate::interpret::program::{Arithmetic, At, Cell, Function, Index, Operand, Pure, Slot};

#[inline]
pub fn compute(pure: &Pure, result: Slot, cells: &mut [Cell], noise: Option<&mut Disturbance>) {
    match *pure {
        Pure::Gather(ref pieces) => {
            let mut to = result.start as At;
            for piece in pieces {
                copy(cells, piece.start as At, to, piece.len);
                to += piece.len as At;
            }
        }
        Pure::Fill(cell) => cells[result.range()].fill(cell),
        Pure::Lanewise(ref arithmetic) => lanewise(arithmetic, result, cells, noise),
        Pure::Whole(ref arithmetic) => {
            let value = whole(arithmetic, cells, noise);
            each_lane(result, cells, |_, lane| value.as_ref().map(|value| value.lanes[lane]));
        }
        Pure::Pair(ref arithmetic) => each_lane(result, cells, |cells, lane| {
            let half = result.len as usize / 2;
            pair(arithmetic, cells, lane % half).map(|both| both[lane / half])
        }),
        Pure::FloatBits(Operand { slot, shape }) => each_lane(result, cells, |cells, lane| {
            // Nothing says which of the NaNs arithmetic makes.
            let nan = from_f64(f64::NAN, shape.scalar.width());
            cells[slot.lane(lane)].filter(|bits| bits & (shape.scalar.mask() >> 1) != nan)
        }),
        Pure::Select { condition, chosen, other } => each_lane(result, cells, |cells, lane| {
            let operand = if cells[condition.lane(lane)]? == 0 { other } else { chosen };
            cells[operand.lane(lane)]
        }),
        Pure::InsertLane { vector, lane: new, index } => each_lane(result, cells, |cells, lane| {
            let index = cells[index].filter(|&index| index < vector.len.into())?;
            cells[if index == lane as u64 { new } else { vector.lane(lane) }]
        }),
        Pure::ExtractLane { vector, index } => each_lane(result, cells, |cells, _| {
            *cells[vector.range()].get(usize::try_from(cells[index]?).ok()?)?
        }),
        Pure::Chain { base, offset, ref indices } => {
            each_lane(result, cells, |cells, _| chain(cells, base, offset, indices));
        }
        Pure::Texel { image, ref coordinates } => {
            each_lane(result, cells, |cells, _| texel(cells, image, coordinates));
        }
    }
}

/// Most values are one cell, for which a call of `memmove` costs too much.
#[inline]
pub fn copy(cells: &mut [Cell], from: At, to: At, len: u32) {
    match len {
        1 => cells[to] = cells[from],
        _ => cells.copy_within(from..from + len as usize, to),
    }
}

#[inline]
fn each_lane(result: Slot, cells: &mut [Cell], mut value: impl FnMut(&[Cell], usize) -> Cell) {
    for (lane, at) in result.range().enumerate() {
        cells[at] = value(cells, lane);
    }
}

#[inline]
fn read(cells: &[Cell], operand: &Operand, lane: usize) -> Option<Lane> {
    Some(Lane { scalar: operand.shape.scalar, bits: cells[operand.slot.lane(lane)]? })
}

fn lanewise(step: &Arithmetic, result: Slot, cells: &mut [Cell], noise: Option<&mut Disturbance>) {
    let mut noise = noise.filter(|_| !step.freedom.is_empty());
    each_lane(result, cells, |cells, lane| {
        let mut args = [Lane { scalar: Scalar::Bool, bits: 0 }; Arithmetic::MAX_ARGS];
        for (arg, operand) in args.iter_mut().zip(&step.args) {
            *arg = read(cells, operand, lane)?;
        }
        let args = &mut args[..step.args.len()];
        if step.function == Function::Glsl(GlslStd450Op::SmoothStep) {
            order_edges(args);
        }
        match &mut noise {
            None => step.function.lane(step.result.scalar, args).ok(),
            Some(noise) => noise.lane(step, args),
        }
    });
}

/// Shaders often give `smoothstep` its edges in reverse, since drivers just apply the formula.
/// Mirroring all three operands gives that formula's value.
fn order_edges(args: &mut [Lane]) {
    if matches!(args, [first, second, _] if first.float() > second.float()) {
        args.iter_mut().for_each(|arg| arg.bits ^= arg.scalar.sign_bit());
    }
}

fn whole(step: &Arithmetic, cells: &[Cell], noise: Option<&mut Disturbance>) -> Option<Value> {
    let mut args = SmallVec::<[Value; 3]>::new();
    for operand in &step.args {
        let mut value = Value { shape: operand.shape, lanes: [0; MAX_LANES] };
        for (lane, cell) in value.lanes.iter_mut().zip(&cells[operand.slot.range()]) {
            *lane = (*cell)?;
        }
        args.push(value);
    }
    match noise.filter(|_| !step.freedom.is_empty()) {
        None => step.function.whole(step.result, &args).ok(),
        Some(noise) => noise.whole(step, &mut args),
    }
}

fn pair(step: &Arithmetic, cells: &[Cell], lane: usize) -> Option<[u64; 2]> {
    let read = |operand| read(cells, operand, lane);
    match (step.function, &step.args[..]) {
        (Function::Core(op), [x, y]) => eval::core_pair(op, read(x)?, read(y)?).ok(),
        (Function::Glsl(inst), [x]) => eval::glsl_pair(inst, read(x)?, step.result.scalar).ok(),
        _ => None,
    }
}

#[inline]
fn chain(cells: &[Cell], base: At, offset: u64, indices: &[Index]) -> Cell {
    indices.iter().try_fold(cells[base]?.wrapping_add(offset), |address, index| {
        let bits = cells[index.at]?;
        let count = match index.bound {
            Some(bound) => (bits < bound).then_some(bits)?,
            None => Lane { scalar: index.scalar, bits }.signed() as u64,
        };
        Some(address.wrapping_add(count.wrapping_mul(index.stride)))
    })
}

/// Layers, levels and samples are hashed into the few bits that remain; zeros add nothing.
fn texel(cells: &[Cell], image: At, coordinates: &[At]) -> Cell {
    let mut index = 0u64;
    for (axis, &at) in (0..).zip(coordinates) {
        let weight = match axis {
            0 => 1,
            1 => IMAGE_SIDE,
            _ => (mix(axis, 0) | 1).wrapping_mul(IMAGE_SIDE * IMAGE_SIDE),
        };
        index = index.wrapping_add((cells[at]? % IMAGE_SIDE).wrapping_mul(weight));
    }
    Some(cells[image]?.wrapping_add(index.wrapping_mul(TEXEL_BYTES) % ELEMENT))
}
