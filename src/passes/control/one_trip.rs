//! Removes the loops that are left on their first trip.
//!
//! The first trip is followed from the header, with each phi at its first value. If the branches
//! that this decides leave no way to the back edge, the phis never get another value. They are
//! replaced, and `simplify` then folds the same branches. A loop that comes round once, only to fail
//! its test, is unrolled, which copies nothing but that test.

use super::trip_count::{FirstTrip, Trips, count_by};
use super::{Unrolling, phis_of, unroll_chosen};
use crate::analysis::{Cfg, Loop};
use crate::grammar::Op;
use crate::grammar::spirv::LoopControl;
use crate::hash::HashSet;
use crate::ir::{Block, Editor, Traits, View};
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
    for of in loops.iter().filter(|of| ed.has_phis(of.header) && of.entry.is_some()) {
        match follow_first_trip(ed, cx, &cfg, of) {
            Course::Leaves => left_at_once.push(of),
            Course::Passes(test) if is_left_on_second_trip(ed, cx, &cfg, of, test) => {
                run_once.insert(of.header);
            }
            Course::Passes(_) | Course::Unknown => {}
        }
    }
    for of in left_at_once {
        for phi in phis_of(ed, of.header) {
            let first = ed.incoming(phi).find(|&(_, from)| Some(from) == of.entry);
            if let Some((value, _)) =
                first.filter(|_| !ed.traits(phi).contains(Traits::NON_UNIFORM))
            {
                ed.replace(phi, value);
            }
        }
    }
    if !run_once.is_empty() {
        let unroll =
            |ed: &mut Editor, cx: &Context| unroll_chosen(ed, cx, Unrolling::Thrifty, &run_once);
        cx.run_as(ed, PassId::UnrollThrifty, unroll);
    }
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
        let branch = ed.defined_by(ed.terminator(block), Op::BranchConditional);
        let taken =
            branch.and_then(|[test, yes, no]| Some(if trip.truth(test)? { yes } else { no }));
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
        && of.control & LoopControl::DONT_UNROLL.bits() == 0
        && ed.insts(of.header).chain(ed.insts(test)).nth(MOST_COPIED).is_none()
        && matches!(count_by(ed, cx, of, test, 1), Some(Trips::Exactly(1)))
}
