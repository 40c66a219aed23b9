//! Unrolls the loops marked `Unroll` whose trip count is known, inner ones first.
//!
//! The body is copied once for each time that the exit test passes, and then once more up to the
//! test, so values used after the loop come from the failing test. If the body has breaks, the
//! loop stays around the copies as a one-trip wrapper. If it has continues, each copy gets a
//! one-case switch that merges at its continue target, or a one-trip loop if one of them is in a
//! switch. A test that may also fail sooner than the count says stays in each copy, as a break.

mod copy;
mod partial;

use std::cell::LazyCell;

use copy::{Body, Copies, ExitPhis, LiveOut, live_out, route_live_values};
pub use partial::unroll_partially;

use super::switches::break_one_level_at_a_time;
use super::trip_count::{Trips, bound_trips, count_trips, is_counted_within};
use super::{remove_unreachable, spare_nesting};
use crate::analysis::{Cfg, Loop};
use crate::grammar::limits::MAX_PHI_ENTRIES;
use crate::grammar::spirv::{LoopControl, StorageClass};
use crate::hash::HashSet;
use crate::ir::{Block, Editor, Function, Merge, View};
use crate::passes::Context;

pub const MOST_TRIPS: u32 = 4096;
/// How many levels of loops an unrolled one may have inside it.
pub const MOST_NESTING: u32 = 16;
/// No function is unrolled past this many instructions. Those with loops to unroll share it, and
/// each may also reach `GROWTH_FACTOR` times its size.
pub const MOST_INSTRUCTIONS: usize = 1 << 18;
const GROWTH_FACTOR: usize = 2;
/// The longest loops to unroll. Each limit is tried if the loops within the one before do not all
/// fit.
const TRIP_LIMITS: [u32; 4] = [MOST_TRIPS, 256, 16, 1];

/// How much a loop with early exits may grow when unrolling is `Thrifty`.
pub const MOST_GROWTH_WITH_EXITS: usize = 48;
/// How often `Short` may copy an `Unroll` loop that each copy would unroll anew, squaring the growth.
pub const MOST_COPIES_OF_LOOPS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unrolling {
    Always,
    /// Also where the count is only a bound of at most this many trips, and where the copies need
    /// loops of their own around them.
    Required(u32),
    /// Leaves the hint to the driver where copies would gain nothing: around a loop that would
    /// stay, and where each copy would keep its own break, continue or return.
    Thrifty,
    /// As `Thrifty`, and leaves loops of more trips than this to the driver too.
    Short(u32),
}

impl Unrolling {
    pub const SHORT: Self = Self::Short(256);
}

/// Why a loop is not unrolled.
#[derive(Clone, Copy)]
pub enum Rolled {
    /// No exit test that every trip reaches can be computed.
    NoCount,
    /// Its test passes more often than this, the most that is affordable.
    TooManyTrips(u32),
    NestedTooDeep,
    /// Its copies cannot be given the structure that they need.
    Shape,
    /// It has early exits, and would grow by this many instructions.
    EarlyExits(usize),
    /// Each copy would hold the loop with this header.
    Multiplies(Block),
    /// Its copies would pass the function's room, or a limit of SPIR-V.
    TooLarge,
    /// It fits alone, but not together with the other loops.
    NoRoom,
}

/// Each loop marked `Unroll`, with why the pass would leave it, or `None` if it would unroll it.
pub fn rolled_loops(
    ed: &Editor,
    cx: &Context,
    unrolling: Unrolling,
) -> Vec<(Loop, Option<Rolled>)> {
    let room = most_size(ed, cx).saturating_sub(ed.size());
    let is_wanted: Filter = &|_, control| is_marked(control);
    let fits = |&most: &u32| plan_all(ed, cx, unrolling, is_wanted, most, room).is_some();
    let most_trips = TRIP_LIMITS.into_iter().find(fits);
    let spare_nesting = spare_nesting(&cx.cfg(ed), &cx.constructs(ed));
    let why = |of: &Loop| {
        let mut alone =
            Budget { most_trips: MOST_TRIPS, room, spare_nesting, copied: 0, simulated: 0 };
        match Plan::make(ed, cx, of, unrolling, &mut alone) {
            Ok(plan) => (Some(plan.passes) > most_trips).then_some(Rolled::NoRoom),
            Err(why) => Some(why),
        }
    };
    cx.loops(ed).iter().filter(|it| is_marked(it.control)).map(|it| (*it, why(it))).collect()
}

/// How large the function may become.
fn most_size(f: &Function, cx: &Context) -> usize {
    let share = MOST_INSTRUCTIONS / cx.functions_to_unroll.max(1) + GROWTH_FACTOR * f.size();
    share.min(MOST_INSTRUCTIONS)
}

fn is_marked(control: u32) -> bool {
    control & LoopControl::UNROLL.bits() != 0
}

pub fn has_marked_loop(f: &Function) -> bool {
    f.blocks().filter_map(|block| f.merge(block)).any(|it| it.is_loop() && is_marked(it.control))
}

pub fn unroll_loops(ed: &mut Editor, cx: &Context, unrolling: Unrolling) {
    unroll_where(ed, cx, unrolling, &|_, control| is_marked(control));
}

/// Unrolls the loops with these headers, whatever their hints say.
pub fn unroll_chosen(
    ed: &mut Editor,
    cx: &Context,
    unrolling: Unrolling,
    headers: &HashSet<Block>,
) {
    unroll_where(ed, cx, unrolling, &|header, _| headers.contains(&header));
}

/// Tells from its header and its control mask whether to unroll a loop.
type Filter<'a> = &'a dyn Fn(Block, u32) -> bool;

fn unroll_where(ed: &mut Editor, cx: &Context, unrolling: Unrolling, is_wanted: Filter) {
    let most_size = most_size(ed, cx);
    for _ in 0..=MOST_NESTING {
        let heads_one = |it| ed.merge(it).is_some_and(|m| m.is_loop() && is_wanted(it, m.control));
        if !ed.blocks().any(heads_one) {
            return;
        }
        remove_unreachable(ed, cx);
        let cfg = cx.cfg(ed).snapshot();
        let room = most_size.saturating_sub(ed.size());
        // Loops of one length are unrolled all or none, or a second run would unroll more of them.
        let plan_up_to =
            |&most_trips: &u32| plan_all(ed, cx, unrolling, is_wanted, most_trips, room);
        let mut plans = TRIP_LIMITS.iter().find_map(plan_up_to).unwrap_or_default();
        plans.retain(|_| cx.may_rewrite());
        if plans.is_empty() {
            return;
        }
        plans.iter().for_each(|plan| route_live_values(ed, &cfg, plan.of.merge, &plan.live_out));
        let mut copies = Copies::new(ed);
        plans.iter().for_each(|plan| plan.unroll(ed, &cfg, &mut copies));
        ed.resolve_uses();
        if plans.iter().any(|plan| plan.body.has_continues) {
            break_one_level_at_a_time(ed, cx);
        }
    }
}

/// Plans the innermost loops that can be unrolled. `None` if together they need more than `room`.
fn plan_all(
    ed: &Editor,
    cx: &Context,
    unrolling: Unrolling,
    is_wanted: Filter,
    most_trips: u32,
    room: usize,
) -> Option<Vec<Plan>> {
    let cfg = cx.cfg(ed);
    let spare_nesting = spare_nesting(&cfg, &cx.constructs(ed));
    let mut budget = Budget { most_trips, room, spare_nesting, copied: 0, simulated: 0 };
    let mut plans: Vec<Plan> = Vec::new();
    for found in cx.loops(ed).iter().rev().filter(|found| is_wanted(found.header, found.control)) {
        let touches =
            |inner: &Plan| found.contains(&cfg, inner.of.header) || found.merge == inner.of.header;
        if !plans.last().is_some_and(touches) {
            plans.extend(Plan::make(ed, cx, found, unrolling, &mut budget).ok());
        }
        if budget.copied > room || budget.simulated > room + MOST_TRIPS as usize {
            too_large(cx);
            return None;
        }
    }
    Some(plans)
}

fn too_large(cx: &Context) {
    cx.limit_reached("a loop marked Unroll is too large to unroll".to_owned());
}

struct Budget {
    most_trips: u32,
    /// How many instructions the function may gain.
    room: usize,
    spare_nesting: usize,
    /// The instructions of the plans so far, and the trips that were run to make them.
    copied: usize,
    simulated: usize,
}

/// What one copy of a loop costs, in instructions. Debug instructions and long operand lists count
/// only where they dwarf the code.
fn cost_of(ed: &Editor, blocks: &[Block]) -> usize {
    let size: usize = blocks.iter().map(|&block| ed.insts(block).count()).sum();
    let all = blocks.iter().flat_map(|&block| ed.insts_with_debug(block));
    size.max(all.map(|inst| ed.inst(inst).arg_count()).sum::<usize>() / 32)
}

/// Whether the loop is one run of blocks that only `test` leaves. A kernel's merges promise nothing,
/// so no more than this is trusted there.
fn is_straight(ed: &Editor, cfg: &Cfg, of: &Loop, test: Block) -> bool {
    let blocks = of.blocks(cfg);
    let follows = |pair: &[Block]| cfg.sole_predecessor(pair[1]) == Some(pair[0]);
    blocks.last() == Some(&of.latch)
        && blocks.contains(&test)
        && blocks.windows(2).all(|pair| follows(pair) && ed.merge(pair[1]).is_none())
        && blocks.iter().all(|&block| block == test || cfg.successors(block).len() == 1)
}

/// Such an array stays in memory, unless unrolling makes its indices constant.
fn indexes_local_array(ed: &Editor, blocks: &[Block]) -> bool {
    blocks.iter().flat_map(|&block| ed.insts(block)).any(|inst| {
        ed.op(inst).is_access_chain()
            && ed.storage_class(ed.type_of(inst)) == Some(StorageClass::Function)
            && ed.inst(inst).resolved_args().skip(1).any(|index| index.local().is_some())
    })
}

struct Plan {
    of: Loop,
    test: Block,
    passes: u32,
    has_breaks: bool,
    may_fail_sooner: bool,
    body: Body,
    /// Empty without breaks.
    live_out: LiveOut,
}

impl Plan {
    fn make(
        ed: &Editor,
        cx: &Context,
        of: &Loop,
        unrolling: Unrolling,
        budget: &mut Budget,
    ) -> Result<Self, Rolled> {
        let cfg = cx.cfg(ed);
        let exits = cfg.predecessors(of.merge).iter().filter(|&&from| of.contains(&cfg, from));
        let size = cost_of(ed, of.blocks(&cfg));
        let affordable = budget.most_trips.min((budget.room / size.max(1)) as u32);
        let wanted = if let Unrolling::Short(most) = unrolling { most } else { u32::MAX };
        let counted = count_trips(ed, cx, of, affordable.min(wanted));
        let may_fail_sooner = counted.is_none();
        let counted = counted.or_else(|| {
            let Unrolling::Required(most) = unrolling else { return None };
            let (test, passes) = bound_trips(ed, cx, of, affordable.min(most))?;
            Some((test, Trips::Exactly(passes)))
        });
        let (test, trips) = counted.ok_or(Rolled::NoCount)?;
        let Trips::Exactly(passes) = trips else {
            budget.simulated += affordable.min(wanted) as usize;
            if affordable < wanted {
                too_large(cx);
            }
            return Err(Rolled::TooManyTrips(affordable.min(wanted)));
        };
        budget.simulated += passes as usize;
        let loops = cx.loops(ed);
        if loops.inside(&cfg, of).any(|inner| inner.depth > of.depth + MOST_NESTING) {
            cx.limit_reached("a loop marked Unroll has loops nested too deep in it".to_owned());
            return Err(Rolled::NestedTooDeep);
        }
        if !cx.features.is_shader() && !is_straight(ed, &cfg, of, test) {
            return Err(Rolled::Shape);
        }

        let body = Body::of(ed, cx, of, Some(test)).ok_or(Rolled::Shape)?;
        let has_continues = body.has_continues;
        let breaks = exits.count().saturating_sub(usize::from(!may_fail_sooner));
        let has_breaks = breaks > 0;
        let is_required = matches!(unrolling, Unrolling::Required(_));
        // A break could not leave both the loop around its copy and the one around all of them.
        if body.continues_from_switch && (has_breaks || !is_required) {
            return Err(Rolled::Shape);
        }
        if unrolling != Unrolling::Always && !is_required {
            let ends = |&block: &Block| cfg.is_reachable(block) && cfg.successors(block).is_empty();
            let has_exits = has_breaks || has_continues || of.blocks(&cfg).iter().any(ends);
            let is_counted =
                |nested: &Loop| is_counted_within(ed, cx, nested, loops.around(of, nested));
            let growth = size * (passes as usize).saturating_sub(1);
            if has_exits && growth > MOST_GROWTH_WITH_EXITS {
                return Err(Rolled::EarlyExits(growth));
            }
            let is_squared = unrolling != Unrolling::Thrifty && passes > MOST_COPIES_OF_LOOPS;
            let frees_array = LazyCell::new(|| indexes_local_array(ed, of.blocks(&cfg)));
            let multiplies = |nested: &&Loop| match is_marked(nested.control) {
                true => is_squared || !is_counted(nested),
                false => !*frees_array,
            };
            if passes > 1
                && let Some(nested) = loops.inside(&cfg, of).find(multiplies)
            {
                return Err(Rolled::Multiplies(nested.header));
            }
        }
        let live_out =
            if has_breaks { live_out(ed, cx, of).ok_or(Rolled::Shape)? } else { Vec::new() };
        let entries = breaks * (passes as usize + 1) + cfg.predecessors(of.merge).len();
        let phis = if has_breaks { ed.phis(of.merge).count() + live_out.len() } else { 0 };
        let cost = (size * passes as usize).max(phis * entries / 4);
        let is_too_deep = has_breaks && has_continues && budget.spare_nesting == 0;
        if is_too_deep || cost > budget.room || (phis > 0 && entries > MAX_PHI_ENTRIES) {
            too_large(cx);
            return Err(Rolled::TooLarge);
        }
        budget.copied += cost;
        Ok(Self { of: *of, test, passes, has_breaks, may_fail_sooner, body, live_out })
    }

    fn unroll(&self, ed: &mut Editor, cfg: &Cfg, copies: &mut Copies) {
        let Loop { header, merge, .. } = self.of;
        let blocks = self.of.blocks(cfg);
        let up_to_test = &blocks[..=(cfg.rank(self.test) - cfg.rank(header)) as usize];
        let location = ed.location(ed.terminator(header));
        let mut exits = ExitPhis::of(ed, cfg, &self.of);

        let first = ed.add_block(0);
        let mut start = first;
        for trip in 0..=self.passes {
            self.body.enter_trip(ed, copies, start, trip > 0);
            let is_last = trip == self.passes;
            let next = if is_last { merge } else { ed.add_block(0) };
            self.body.copy_trip(ed, if is_last { up_to_test } else { blocks }, copies, start, next);
            if is_last {
                ed.set_branch(copies.block(self.test), merge);
            } else if !self.may_fail_sooner {
                self.body.pass_test(ed, copies.block(self.test));
            }
            start = next;
            let leaves = |from| {
                if is_last {
                    cfg.rank(from) <= cfg.rank(self.test)
                } else {
                    from != self.test || self.may_fail_sooner
                }
            };
            exits.add_trip(copies, leaves);
        }
        exits.finish(ed);

        for &block in blocks {
            let mut cursor = ed.cursor_with_debug(block);
            while let Some(inst) = cursor.next(ed) {
                let copy = copies.of(inst.into());
                if cfg.rank(block) <= cfg.rank(self.test) && copy != inst && !self.has_breaks {
                    ed.replace(inst, copy);
                } else {
                    ed.remove(inst);
                }
            }
            if block != header {
                ed.remove_block(block);
            }
            copies.blocks[block] = None;
        }
        ed.append_branch(header, first, location);
        let wrapper = self.has_breaks.then(|| {
            let stub = ed.add_block(0);
            ed.append_branch(stub, header, location);
            Merge::of_loop(merge, stub)
        });
        ed.set_merge(header, wrapper);
    }
}
