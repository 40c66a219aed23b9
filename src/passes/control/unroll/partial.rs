//! Repeats the body of each loop marked `Unroll` a given number of times in the loop.
//!
//! The header keeps only its phis, the copies follow one another, and a new block has the back edge.
//! Every copy keeps its exits, so the trip count need not be known and no loop for a remainder is
//! needed. If the count is known, only the copy in which the loop ends keeps that test.

use std::num::NonZeroU16;

use super::copy::{Body, Copies, ExitPhis, LiveOut, live_out, route_live_values};
use super::{MOST_INSTRUCTIONS, MOST_NESTING, MOST_TRIPS};
use super::{cost_of, has_marked_loop, is_marked, is_straight, too_large};
use crate::analysis::{Cfg, Loop};
use crate::grammar::Op;
use crate::grammar::limits::MAX_PHI_ENTRIES;
use crate::grammar::spirv::LoopControl;
use crate::ir::{Block, Editor, Merge, Ref, View};
use crate::passes::Context;
use crate::passes::control::trip_count::{Trips, count_trips};
use crate::passes::control::{phis_of, remove_unreachable, spare_nesting};

pub fn unroll_partially(ed: &mut Editor, cx: &Context, factor: NonZeroU16) {
    let factor = u32::from(factor.get());
    // Each round takes the innermost loops that are still marked.
    for _ in 0..=MOST_NESTING {
        if factor == 1 || !has_marked_loop(ed) {
            return;
        }
        remove_unreachable(ed, cx);
        let cfg = cx.cfg(ed).snapshot();
        let can_nest = spare_nesting(&cfg, &cx.constructs(ed)) > 0;
        let mut room = MOST_INSTRUCTIONS.saturating_sub(ed.size());
        let mut plans: Vec<Plan> = Vec::new();
        for found in cx.loops(ed).iter().rev().filter(|found| is_marked(found.control)) {
            if !plans.last().is_some_and(|inner| found.contains(&cfg, inner.of.header)) {
                plans.extend(Plan::make(ed, cx, found, factor, can_nest, &mut room));
            }
        }
        if plans.is_empty() {
            return;
        }
        plans.iter().for_each(|plan| route_live_values(ed, &cfg, plan.of.merge, &plan.live_out));
        let mut copies = Copies::new(ed);
        plans.iter().for_each(|plan| plan.repeat(ed, &cfg, &mut copies, factor));
    }
}

struct Plan {
    of: Loop,
    body: Body,
    /// The exit test with a known count, and the one copy in which it can fail.
    ending: Option<(Block, u32)>,
    live_out: LiveOut,
}

impl Plan {
    fn make(
        ed: &Editor,
        cx: &Context,
        of: &Loop,
        factor: u32,
        can_nest: bool,
        room: &mut usize,
    ) -> Option<Self> {
        let cfg = cx.cfg(ed);
        let ending = match count_trips(ed, cx, of, MOST_TRIPS) {
            Some((test, Trips::Exactly(passes))) => Some((test, passes % factor)),
            _ => None,
        };
        let test = ending.map(|(test, _)| test);
        let is_structured =
            cx.features.is_shader() || test.is_some_and(|test| is_straight(ed, &cfg, of, test));
        (is_structured && cfg.is_reachable(of.latch)).then_some(())?;
        let body = Body::of(ed, cx, of, test).filter(|body| !body.continues_from_switch)?;
        let live_out = live_out(ed, cx, of)?;

        let entries = cfg.predecessors(of.merge).len() * factor as usize;
        let phis = ed.phis(of.merge).count() + live_out.len();
        let cost = (cost_of(ed, of.blocks(&cfg)) * factor as usize).max(phis * entries / 4);
        if cost > *room || entries > MAX_PHI_ENTRIES || (body.has_continues && !can_nest) {
            too_large(cx);
            return None;
        }
        *room -= cost;
        Some(Self { of: *of, body, ending, live_out })
    }

    fn repeat(&self, ed: &mut Editor, cfg: &Cfg, copies: &mut Copies, factor: u32) {
        let Loop { header, merge, latch, .. } = self.of;
        let (blocks, location) = (self.of.blocks(cfg), ed.location(ed.terminator(header)));
        let mut exits = ExitPhis::of(ed, cfg, &self.of);
        let first = ed.add_block(0);
        let mut start = first;
        for copy in 0..factor {
            if copy > 0 {
                self.body.enter_trip(ed, copies, start, true);
            }
            let next = ed.add_block(0);
            self.body.copy_trip(ed, blocks, copies, start, next);
            let passed = self.ending.filter(|&(_, last)| last != copy).map(|(test, _)| test);
            if let Some(test) = passed {
                self.body.pass_test(ed, copies.block(test));
            }
            exits.add_trip(copies, |from| Some(from) != passed);
            start = next;
        }
        exits.finish(ed);

        let new_latch = start;
        for phi in phis_of(ed, header) {
            let entries = ed.incoming(phi).flat_map(|(value, from)| match from == latch {
                true => [copies.of(value), new_latch.into()],
                false => [value, from.into()],
            });
            let args: Vec<Ref> = entries.collect();
            ed.set_args(phi, &args);
        }
        let old_code = ed.insts_with_debug(header).filter(|&inst| ed.op(inst) != Op::Phi);
        old_code.collect::<Vec<_>>().into_iter().for_each(|inst| ed.remove(inst));
        blocks[1..].iter().for_each(|&block| ed.remove_block(block));
        ed.append_branch(header, first, location);
        ed.append_branch(new_latch, header, location);
        // The other hints count trips, and no longer hold.
        let mut repeated = Merge::of_loop(merge, new_latch);
        repeated.control = LoopControl::DONT_UNROLL.bits();
        ed.set_merge(header, Some(repeated));
    }
}
