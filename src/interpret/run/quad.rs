//! Derivatives: differences between the four invocations of a quad.

use super::invocation::Invocation;
use crate::eval::{from_f64, to_f64};
use crate::grammar::Op;
use crate::interpret::program::{Cell, Operand, Slot};

/// `members` reach the instruction together, and are sorted. Unless a whole quad is among them,
/// its derivatives are undefined. The lower row of a quad lies `row` indices after the upper.
pub fn differentiate(
    op: Op,
    value: Operand,
    result: Slot,
    members: &mut [&mut Invocation],
    row: u32,
) {
    for member in 0..members.len() {
        let index = members[member].index;
        let (x, y) = (index % 2, index / row % 2);
        let corner = index.saturating_sub(x + y * row);
        let quad = [0, 1, row, row + 1]
            .map(|offset| members.binary_search_by_key(&(corner + offset), |it| it.index).ok());
        for (to, from) in result.range().zip(value.slot.range()) {
            let corners = quad.map(|member| members[member?].cells[from]);
            let width = value.shape.scalar.width();
            members[member].cells[to] = derivative(op, corners, width, [x, y]);
        }
    }
}

fn derivative(op: Op, corners: [Cell; 4], width: u8, position: [u32; 2]) -> Cell {
    let [a, b, c, d] = corners.map(|cell| cell.map(|bits| to_f64(bits, width)));
    let rows = [[a?, b?], [c?, d?]];
    let is_coarse = matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
    let [x, y] = if is_coarse { [0, 0] } else { position.map(|it| it as usize) };
    let (across, down) = (rows[y][1] - rows[y][0], rows[1][x] - rows[0][x]);
    let slope = match op {
        Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => across,
        Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => down,
        _ => across.abs() + down.abs(),
    };
    Some(from_f64(slope, width))
}
