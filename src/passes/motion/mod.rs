//! Code motion: out of loops, and into the branches that need it.
//!
//! Only what gives the same value in any place is moved. Nothing is added or copied.

mod hoist;
mod sink;

pub use hoist::hoist_invariants;
pub use sink::sink_code;

use super::Context;
use crate::analysis::{Constructs, Region, root_of};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local, Ref, View};

/// Whether the value depends on nothing but the operands. Whatever makes or takes an image or a
/// sampler stays too, since those are tied to their block.
fn is_movable(ed: &Editor, cx: &Context, inst: Local) -> bool {
    let it = ed.local(inst);
    let is_timeless = match it.effect {
        Effect::Pure => it.op != Op::Phi,
        Effect::Reads => {
            it.literals().is_empty()
                && Region::of(ed, cx.features, root_of(ed, it.arg(0))) == Region::ReadOnly
        }
        _ => false,
    };
    let is_tied = |value: Ref| {
        let ty = ed.type_of(value);
        ed.is_handle(ty) || ed.op(ty) == Op::TypeCooperativeMatrixKHR
    };
    is_timeless && !is_tied(inst.into()) && !it.args().iter().any(|&arg| is_tied(arg))
}

/// The header of the innermost loop whose every trip may run the block.
fn loop_around(ed: &Editor, constructs: &Constructs, block: Block) -> Option<Block> {
    if ed.is_loop_header(block) { Some(block) } else { constructs.nesting(block).inner_loop }
}
