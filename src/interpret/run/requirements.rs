//! Undefined behaviour that leaves no trace in any value.
//!
//! Seeded inputs often break these rules in a sound shader, and robust devices forgive some. So a
//! run goes on and only notes the first breach, which counts if the original has none.

use super::invocation::Invocation;
use super::machine::Machine;
use super::subgroup::SUBGROUP_SIZE;
use crate::interpret::inputs::mix;
use crate::interpret::program::{Breach, Requirement};

impl Machine<'_> {
    pub(super) fn require(
        &mut self,
        invocation: &mut Invocation,
        requirement: &Requirement,
        word: usize,
    ) {
        let cells = &invocation.cells;
        let breach = match *requirement {
            Requirement::InBounds { index, length } => cells[index]
                .is_some_and(|index| index >= length)
                .then_some("makes an access chain with an index out of bounds"),
            Requirement::NonZero(divisor) => {
                cells[divisor.range()].contains(&Some(0)).then_some("divides an integer by zero")
            }
            Requirement::Uniform { .. } if !self.launch.checks_uniformity => None,
            Requirement::Uniform { value, unit, otherwise } => {
                let instance = dynamic_instance(invocation);
                let differs = |at: usize| {
                    let Some(own) = cells[at].map(|bits| bits / unit) else { return false };
                    *self.uniform_values.entry(mix(instance, at as u64)).or_insert(own) != own
                };
                let context = invocation.calls.len() + invocation.trips.counts().len();
                invocation.steps += u64::from(value.len) * 4 + context as u64 / 4;
                value.range().any(differs).then_some(otherwise)
            }
        };
        self.outcome.breach = self.outcome.breach.or(breach.map(|what| Breach { what, word }));
    }
}

/// A hash that is equal for the invocations of a subgroup that run the current step together.
fn dynamic_instance(invocation: &Invocation) -> u64 {
    let calls = invocation.calls.iter().map(|&call| call as u64);
    let trips = invocation.trips.counts().map(|(header, trips)| mix(header as u64, trips));
    let step = mix(invocation.next as u64, (invocation.index / SUBGROUP_SIZE).into());
    calls.chain(trips).fold(step, mix)
}
