//! Removes the loops that are left on their first trip.
//!
//! The first trip is followed from the header, with each phi at its first value. If the branches
//! that this decides leave no way to the back edge, the phis never get another value. They are
//! replaced, and `simplify` then folds the same branches. A loop that comes round once, only to fail
//! its test, is unrolled, which copies nothing but that test.

use super::branches::give_unreachable_back_edge;
use super::trip_count::{FirstTrip, Trips, count_by};
use super::{Unrolling, match_phis_to_edges, phis_of, unroll_chosen};
use crate::analysis::{Cfg, Loop};
use crate::grammar::spirv::LoopControl;
use crate::hash::HashSet;
use crate::ir::{Block, Editor, Merge, Traits, View};
use crate::passes::{Context, PassId};

/// How many blocks of a first trip are followed.
const MOST_BLOCKS: usize = 32;
/// How many instructions may lead up to a test that is to be copied.
const MOST_COPIED: usize = 32;

pub fn remove_one_trip_loops(ed: &mut Editor, cx: &Context) {
    if !cx.features.is_shader() || !ed.blocks().any(|block| ed.is_loop_header(block)) {
        return;
    }
    let (cfg, loops) = (cx.cfg(ed).snapshot(), cx.loops(ed).snapshot());
    let (mut left_at_once, mut run_once) = (Vec::new(), HashSet::default());
    let mut continued: Vec<&Loop> = Vec::new();
    for of in loops.iter().filter(|of| of.entry.is_some()) {
        let runs_once = match follow_first_trip(ed, cx, &cfg, of) {
            Course::Leaves if cx.may_rewrite() => {
                left_at_once.push(of);
                // `simplify` cannot fold a back edge that a `continue` leads to.
                let has_continues = cfg.predecessors(of.continue_target).len() > 1
                    && of.continue_target != of.header
                    && cfg.successors(of.latch).len() > 1;
                let is_simple = has_continues && can_break_instead(ed, cx, &cfg, of);
                continued.extend(is_simple.then_some(of));
                has_continues && !is_simple
            }
            Course::Passes(test) => is_left_on_second_trip(ed, cx, &cfg, of, test),
            Course::Leaves | Course::Unknown => false,
        };
        if runs_once && of.control & LoopControl::DONT_UNROLL.bits() == 0 {
            run_once.insert(of.header);
        }
    }
    for of in left_at_once {
        for phi in phis_of(ed, of.header) {
            let first = of.entry.and_then(|entry| ed.incoming_from(phi, entry));
            if let Some(value) = first.filter(|_| !ed.traits(phi).contains(Traits::NON_UNIFORM)) {
                ed.replace(phi, value);
            }
        }
    }
    for of in &continued {
        ed.set_branch(of.latch, of.merge);
        ed.set_merge(of.header, Some(Merge::of_loop(of.continue_target, of.continue_target)));
        give_unreachable_back_edge(ed, of.header);
    }
    if !continued.is_empty() {
        ed.resolve_uses();
        match_phis_to_edges(ed, cx);
    }
    if !run_once.is_empty() {
        let unroll =
            |ed: &mut Editor, cx: &Context| unroll_chosen(ed, cx, Unrolling::Thrifty, &run_once);
        cx.run_as(ed, PassId::UnrollThrifty, unroll);
    }
}

/// Whether the continue target can become the merge, so that each `continue` is a `break`. That takes
/// a loop with no `break` of its own, and translators want none that crosses a switch.
fn can_break_instead(ed: &Editor, cx: &Context, cfg: &Cfg, of: &Loop) -> bool {
    let constructs = cx.constructs(ed);
    let is_direct =
        |&from: &Block| from == of.header || constructs.nesting(from).breakable == Some(of.header);
    cfg.sole_predecessor(of.merge) == Some(of.latch)
        && constructs.merge_of(of.continue_target).is_none()
        && cfg.predecessors(of.continue_target).iter().all(is_direct)
}

enum Course {
    /// The first trip cannot reach the back edge.
    Leaves,
    /// It may, and this exit test is known to let it.
    Passes(Block),
    Unknown,
}

fn follow_first_trip(ed: &Editor, cx: &Context, cfg: &Cfg, of: &Loop) -> Course {
    let trip = FirstTrip::of(ed, cx, of);
    let (mut pending, mut seen) = (vec![of.header], Vec::new());
    let mut course = Course::Unknown;
    while let Some(block) = pending.pop() {
        if seen.len() == MOST_BLOCKS {
            return course;
        }
        seen.push(block);
        let taken = trip.target(block);
        for &(target, _) in cfg.successors(block) {
            if taken.is_some_and(|taken| taken != target) {
                if target == of.merge {
                    course = Course::Passes(block);
                }
            } else if target == of.header {
                return course;
            } else if of.contains(cfg, target)
                && !seen.contains(&target)
                && !pending.contains(&target)
            {
                pending.push(target);
            }
        }
    }
    Course::Leaves
}

fn is_left_on_second_trip(ed: &Editor, cx: &Context, cfg: &Cfg, of: &Loop, test: Block) -> bool {
    let is_at_top = test == of.header || cfg.sole_predecessor(test) == Some(of.header);
    is_at_top
        && ed.insts(of.header).chain(ed.insts(test)).nth(MOST_COPIED).is_none()
        && matches!(count_by(ed, cx, of, test, 1), Some(Trips::Exactly(1)))
}
