//! Code motion: out of loops, and into the branches that need it.
//!
//! Only what gives the same value in any place is moved. Nothing is added or copied.

mod hoist;
mod pressure;
mod sink;

pub use hoist::hoist_invariants;
pub use sink::sink_code;

use super::Context;
use crate::analysis::{Region, root_of};
use crate::grammar::{Effect, Op};
use crate::ir::{Editor, Local, View};

/// Whether the result is the same wherever it is computed from these operands. An image, a sampler
/// or a pair of them is tied to its block.
pub fn is_timeless(ed: &Editor, cx: &Context, inst: Local) -> bool {
    let it = ed.local(inst);
    match it.effect {
        _ if it.op == Op::Phi || ed.is_handle(ed.type_of(inst)) => false,
        // All the invocations of its scope work on a cooperative matrix together.
        _ if touches_cooperative_matrix(ed, inst) => false,
        Effect::Pure => true,
        Effect::Reads => {
            it.literals().is_empty()
                && Region::of(ed, cx.features, root_of(ed, it.arg(0))) == Region::ReadOnly
        }
        _ => false,
    }
}

pub fn touches_cooperative_matrix(ed: &Editor, inst: Local) -> bool {
    let mut values = ed.local(inst).resolved_args().chain([inst.into()]);
    values.any(|value| ed.is_cooperative_matrix(ed.type_of(value)))
}

/// What takes an image or a sampler stays too, since those are tied to their block.
fn is_movable(ed: &Editor, cx: &Context, inst: Local) -> bool {
    is_timeless(ed, cx, inst) && !ed.args(inst).iter().any(|&arg| ed.is_handle(ed.type_of(arg)))
}
