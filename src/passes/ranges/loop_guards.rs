//! naga gives each loop a guard, since a loop without end is undefined behaviour: a count in two
//! words that starts at the greatest value, and leaves the loop at zero. It cannot get there if the
//! loop ends by itself.

use smallvec::SmallVec;

use super::counters::{counters, phi_of_loop};
use crate::analysis::Loop;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Block, Editor, Intern, Local, Ref, View};
use crate::passes::control::{Trips, count_by, exit_tests};
use crate::passes::{Context, rule};

/// How many trips are run to count them.
const MOST_TRIPS: u32 = 256;
/// How many phis a count may pass through on its way round the loops outside its own.
const MOST_PHIS: usize = 32;

pub fn decide_loop_guards(ed: &mut Editor, cx: &Context) {
    if !ed.all_heads().any(|head| head.op == Op::All) {
        return;
    }
    let loops = cx.loops(ed).snapshot();
    let by_header: HashMap<Block, &Loop> = loops.iter().map(|it| (it.header, it)).collect();
    let mut idle_guards = Vec::new();
    for found in loops.iter() {
        let is_idle = |&test: &Block| {
            guard(ed, found, test).and_then(|it| most_steps(ed, cx, &by_header, it)).is_some()
                && cx.may_apply(rule::LOOP_GUARD)
        };
        idle_guards.extend(exit_tests(ed, cx, found).into_iter().filter(is_idle));
    }
    for test in idle_guards {
        let (branch, no) = (ed.terminator(test), ed.boolean(false));
        ed.set_arg(branch, 0, no);
    }
}

/// The count's phi, and the instruction that takes one from it on each trip.
struct Guard {
    count: Local,
    next: Ref,
}

/// Matches `if all(count == 0) { break; } count -= vec2(u32(count.y == 0), 1);`.
fn guard(ed: &Editor, of: &Loop, test: Block) -> Option<Guard> {
    let plain = |value: Ref| ed.traits(value).is_empty().then_some(value);
    let is = |value: Ref, bits| ed.splat_bits(value) == Some(bits);
    let compared_with_zero = |value: Ref| match ed.defined_by(plain(value)?, Op::IEqual)? {
        [a, b] if is(a, 0) => plain(b),
        [a, b] => plain(a).filter(|_| is(b, 0)),
    };
    let [is_over, exit, _] = ed.defined_by(ed.terminator(test), Op::BranchConditional)?;
    let [are_zero] = ed.defined_by(is_over, Op::All).filter(|_| exit == of.merge)?;
    let count = compared_with_zero(are_zero)?.local()?;
    let (_, next) = phi_of_loop(ed, of, count)?;
    let [from, amount] = ed.defined_by(plain(next)?, Op::ISub)?;
    let [borrow, low_step] = ed.defined_by(plain(amount)?, Op::CompositeConstruct)?;
    let [borrows, one, zero] = ed.defined_by(plain(borrow)?, Op::Select)?;
    let low = compared_with_zero(borrows)?;
    let is_guard = from == count
        && (is(low_step, 1) && is(one, 1) && is(zero, 0))
        && ed.defined_by(low, Op::CompositeExtract) == Some([from])
        && ed.literals(low) == [1]
        && (ed.lanes(ed.type_of(count)), ed.width(ed.type_of(count))) == (Some(2), Some(32));
    is_guard.then_some(Guard { count, next })
}

/// How often the count can step, if it starts full and that is too seldom to empty it. The guard of
/// an inner loop is not refilled, so all loops that carry it multiply the steps.
fn most_steps(
    ed: &Editor,
    cx: &Context,
    loops: &HashMap<Block, &Loop>,
    guard: Guard,
) -> Option<u64> {
    let mut phis = SmallVec::<[Local; 8]>::from_elem(guard.count, 1);
    let (mut steps, mut seen) = (1u64, 0);
    while let Some(&phi) = phis.get(seen) {
        seen += 1;
        if let Some(of) = loops.get(&ed.block_of(phi)?) {
            steps = steps.checked_mul(most_trips(ed, cx, of)?).filter(|&steps| steps < u64::MAX)?;
        }
        for (value, _) in ed.incoming(phi).filter(|&(value, _)| value != guard.next) {
            match value.local() {
                None if ed.splat_bits(value) == Some(u32::MAX.into()) => {}
                Some(phi) if phis.contains(&phi) => {}
                Some(phi)
                    if ed.op(phi) == Op::Phi
                        && ed.traits(phi).is_empty()
                        && phis.len() < MOST_PHIS =>
                {
                    phis.push(phi)
                }
                _ => return None,
            }
        }
    }
    Some(steps)
}

/// How often the header can run. A counter with an odd step takes every value in turn, and the
/// greatest is less than no limit.
fn most_trips(ed: &Editor, cx: &Context, of: &Loop) -> Option<u64> {
    let counts = |test| count_by(ed, cx, of, test, MOST_TRIPS);
    let counted = exit_tests(ed, cx, of).into_iter().find_map(|test| match counts(test)? {
        Trips::Exactly(passes) => Some(u64::from(passes) + 1),
        Trips::MoreThanAsked => None,
    });
    counted.or_else(|| counters(ed, cx, of).any(|it| it.step % 2 == 1).then_some(1 << 32))
}
