//! Decides the safety checks that front ends add, where the ranges of integers show that they never
//! fire. Such checks cost instructions, and keep a driver from unrolling a loop.

mod bounds;
mod counters;
mod loop_guards;

use super::Context;
use crate::ir::Editor;

pub fn decide_checks(ed: &mut Editor, cx: &Context) {
    // The loops of a kernel are only hints.
    if cx.features.is_shader() {
        ed.resolve_uses();
        loop_guards::decide_loop_guards(ed, cx);
        bounds::decide_bounds_checks(ed, cx);
    }
}
