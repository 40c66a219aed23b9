//! Counts a loop's trips by running the arithmetic that its exit test depends on.

use super::target_for;
use crate::analysis::Loop;
use crate::eval::Value;
use crate::grammar::Op;
use crate::ir::{Block, Editor, Local, Ref, View};
use crate::passes::Context;
use crate::passes::constants::{evaluate, value_of};

/// How many instructions one evaluation may look at.
const FUEL: u32 = 48;

pub enum Trips {
    /// The test passes this many times, and then leaves the loop.
    Exactly(u32),
    MoreThanAsked,
}

/// The first exit test whose outcomes can be computed, and the count that it gives.
pub fn count_trips(ed: &Editor, cx: &Context, of: &Loop, most: u32) -> Option<(Block, Trips)> {
    exit_tests(ed, cx, of)
        .into_iter()
        .find_map(|test| Some((test, count_by(ed, cx, of, test, most)?)))
}

/// For a loop whose tests cannot be computed, such as `i < 4 && go_on`: the first that is sure to
/// leave, and how many times at most it passes.
pub fn bound_trips(ed: &Editor, cx: &Context, of: &Loop, most: u32) -> Option<(Block, u32)> {
    exit_tests(ed, cx, of).into_iter().find_map(|test| {
        let leaves_when = ed.targets(test).next() == Some(of.merge);
        let condition = ed.arg(ed.terminator(test), 0);
        let mut trip = Trip { ed, cx, phis: Vec::new() };
        trip.enter(of);
        for passes in 0..=most {
            if trip.truth(condition, &mut { FUEL }) == Some(leaves_when) {
                return Some((test, passes));
            }
            trip.advance(of);
        }
        None
    })
}

/// Whether a loop would have a known count once the loops `around` it were unrolled.
pub fn is_counted_within<'l>(
    ed: &Editor,
    cx: &Context,
    of: &'l Loop,
    around: impl Iterator<Item = &'l Loop>,
) -> bool {
    let mut trip = Trip { ed, cx, phis: Vec::new() };
    around.chain([of]).for_each(|entered| trip.enter(entered));
    exit_tests(ed, cx, of).into_iter().any(|test| trip.condition(test).is_some())
}

/// The blocks that every trip reaches, and that end in a conditional branch out of the loop.
pub fn exit_tests(ed: &Editor, cx: &Context, of: &Loop) -> Vec<Block> {
    let (cfg, constructs, dominators) = (cx.cfg(ed), cx.constructs(ed), cx.dominators(ed));
    let is_test = |&exit: &Block| {
        (exit == of.header
            || (constructs.parent(exit) == Some(of.header) && ed.merge(exit).is_none()))
            && dominators.dominates(exit, of.latch)
            && cfg.successors(exit).len() == 2
            && of.entry.is_some()
    };
    cfg.predecessors(of.merge).iter().copied().filter(is_test).take(FUEL as usize).collect()
}

/// `test` ends in a conditional branch with the loop's merge as one target.
pub fn count_by(ed: &Editor, cx: &Context, of: &Loop, test: Block, most: u32) -> Option<Trips> {
    let leaves_when = ed.targets(test).next() == Some(of.merge);
    let mut trip = Trip { ed, cx, phis: Vec::new() };
    trip.enter(of);
    for passes in 0..=most {
        if passes > 0 {
            trip.advance(of);
        }
        if trip.condition(test)? == leaves_when {
            return Some(Trips::Exactly(passes));
        }
    }
    Some(Trips::MoreThanAsked)
}

/// What is known of a loop's conditions on its first trip.
pub struct FirstTrip<'a> {
    trip: Trip<'a>,
    of: &'a Loop,
}

impl<'a> FirstTrip<'a> {
    pub fn of(ed: &'a Editor<'a>, cx: &'a Context<'a>, of: &'a Loop) -> Self {
        let mut trip = Trip { ed, cx, phis: Vec::new() };
        trip.enter(of);
        Self { trip, of }
    }

    /// Where the block's conditional branch or switch goes.
    pub fn target(&self, block: Block) -> Option<Block> {
        let branch = self.trip.ed.local(self.trip.ed.terminator(block));
        let (test, fuel) = (branch.arg(0), &mut { FUEL });
        let bits = match branch.op {
            Op::BranchConditional => {
                self.trip.truth(test, fuel).or_else(|| self.comparison_with_start(test))?.into()
            }
            Op::Switch => self.trip.value(test, fuel)?.lanes[0],
            _ => return None,
        };
        target_for(self.trip.ed, block, bits)
    }

    /// A comparison of a counter with its own first value, whatever that is.
    fn comparison_with_start(&self, condition: Ref) -> Option<bool> {
        use Op::*;
        let ed = self.trip.ed;
        let outcome = match ed.op(condition) {
            SLessThan | ULessThan | SGreaterThan | UGreaterThan | INotEqual => false,
            SLessThanEqual | ULessThanEqual | SGreaterThanEqual | UGreaterThanEqual | IEqual => {
                true
            }
            _ => return None,
        };
        let starts_at = |counter: Ref, start| {
            let is_own = |&it: &Local| ed.op(it) == Phi && ed.block_of(it) == Some(self.of.header);
            let mut entries =
                counter.local().filter(is_own).into_iter().flat_map(|it| ed.incoming(it));
            entries.any(|(value, from)| value == start && Some(from) == self.of.entry)
        };
        let (a, b) = (ed.arg(condition, 0), ed.arg(condition, 1));
        (starts_at(a, b) || starts_at(b, a)).then_some(outcome)
    }
}

struct Trip<'a> {
    ed: &'a Editor<'a>,
    cx: &'a Context<'a>,
    /// The header's phis whose values are known on this trip.
    phis: Vec<(Local, Value)>,
}

impl Trip<'_> {
    fn enter(&mut self, of: &Loop) {
        let known = self.ed.phis(of.header).filter_map(|phi| self.incoming(phi, of.entry?));
        let known: Vec<_> = known.take(FUEL as usize).collect();
        self.phis.extend(known);
    }

    /// All phis take their next values at once.
    fn advance(&mut self, of: &Loop) {
        self.phis = self.phis.iter().filter_map(|&(phi, _)| self.incoming(phi, of.latch)).collect();
    }

    fn incoming(&self, phi: Local, from: Block) -> Option<(Local, Value)> {
        Some((phi, self.value(self.ed.incoming_from(phi, from)?, &mut { FUEL })?))
    }

    fn condition(&self, test: Block) -> Option<bool> {
        Some(self.value(self.ed.arg(self.ed.terminator(test), 0), &mut { FUEL })?.lanes[0] != 0)
    }

    /// A boolean that one known operand may decide, whatever the others are.
    fn truth(&self, value: Ref, fuel: &mut u32) -> Option<bool> {
        let (ed, value) = (self.ed, self.ed.resolve(value));
        *fuel = fuel.checked_sub(1)?;
        if let Some(known) = self.value(value, &mut { FUEL }) {
            return Some(known.lanes[0] != 0);
        }
        match (ed.op(value), ed.args(value)) {
            (Op::LogicalNot, &[operand]) => Some(!self.truth(operand, fuel)?),
            (op @ (Op::LogicalAnd | Op::LogicalOr), operands) => {
                let decisive = op == Op::LogicalOr;
                operands
                    .iter()
                    .any(|&it| self.truth(it, fuel) == Some(decisive))
                    .then_some(decisive)
            }
            (Op::Select, &[condition, yes, no]) => {
                self.truth(if self.truth(condition, fuel)? { yes } else { no }, fuel)
            }
            (Op::Phi, _) => self.truth(self.taken(value.local()?, fuel)?, fuel),
            _ => None,
        }
    }

    /// The value of a phi at the merge of an `if` whose condition is known.
    fn taken(&self, phi: Local, fuel: &mut u32) -> Option<Ref> {
        let (ed, dominators) = (self.ed, self.cx.dominators(self.ed));
        let merge = ed.block_of(phi)?;
        let header = self.cx.constructs(ed).merge_of(merge).filter(|&it| !ed.is_loop_header(it))?;
        let [condition, yes, no] = ed.defined_by(ed.terminator(header), Op::BranchConditional)?;
        let is_from = |arm: Ref, from| match ed.resolve(arm).block() {
            Some(arm) if arm == merge => from == header,
            Some(arm) => {
                self.cx.cfg(ed).sole_predecessor(arm) == Some(header)
                    && dominators.dominates(arm, from)
            }
            None => false,
        };
        let (arm, other) = if self.truth(condition, fuel)? { (yes, no) } else { (no, yes) };
        // One arm may lead into the other, so only what the other alone reaches is ruled out.
        let mut entries =
            ed.incoming(phi).filter(|&(_, from)| arm == other || !is_from(other, from));
        entries.next().filter(|_| entries.next().is_none()).map(|(value, _)| value)
    }

    fn value(&self, value: Ref, fuel: &mut u32) -> Option<Value> {
        let Some(local) = value.local() else { return value_of(self.ed, value) };
        if let Some(&(_, known)) = self.phis.iter().find(|&&(phi, _)| phi == local) {
            return Some(known);
        }
        *fuel = fuel.checked_sub(1)?;
        evaluate(self.ed, self.cx, &self.ed.draft(local), |arg| self.value(arg, fuel))
    }
}
