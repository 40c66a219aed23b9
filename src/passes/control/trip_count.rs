//! Counts a loop's trips by running the arithmetic that its exit test depends on.

use crate::analysis::Loop;
use crate::eval::Value;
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

/// `test` ends in a conditional branch that every trip reaches, with the merge as one target.
pub fn count_trips(ed: &Editor, cx: &Context, of: &Loop, test: Block, most: u32) -> Option<Trips> {
    let branch = ed.inst(ed.terminator(test));
    let leaves_when = u64::from(ed.resolve(branch.arg(1)) == of.merge);
    let incoming = |phi, block| ed.incoming(phi).find(|&(_, from)| from == block).map(|(v, _)| v);
    let mut trip = Trip { ed, cx, phis: Vec::new() };
    let start = |phi| Some((phi, trip.value(incoming(phi, of.entry?)?, &mut { FUEL })?));
    trip.phis = ed.phis(of.header).filter_map(start).take(FUEL as usize).collect();
    for passes in 0..=most {
        if trip.value(branch.arg(0), &mut { FUEL })?.lanes[0] == leaves_when {
            return Some(Trips::Exactly(passes));
        }
        // All phis take their next values at once.
        let next = |&(phi, _): &(Local, Value)| {
            Some((phi, trip.value(incoming(phi, of.latch)?, &mut { FUEL })?))
        };
        trip.phis = trip.phis.iter().filter_map(next).collect();
    }
    Some(Trips::MoreThanAsked)
}

struct Trip<'a> {
    ed: &'a Editor<'a>,
    cx: &'a Context<'a>,
    /// The header's phis whose values are known on this trip.
    phis: Vec<(Local, Value)>,
}

impl Trip<'_> {
    fn value(&self, value: Ref, fuel: &mut u32) -> Option<Value> {
        let value = self.ed.resolve(value);
        let Some(local) = value.local() else { return value_of(self.ed, value) };
        if let Some(&(_, known)) = self.phis.iter().find(|&&(phi, _)| phi == local) {
            return Some(known);
        }
        *fuel = fuel.checked_sub(1)?;
        evaluate(self.ed, self.cx, &self.ed.draft(local), |arg| self.value(arg, fuel))
    }
}
