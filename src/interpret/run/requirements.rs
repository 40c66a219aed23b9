//! Undefined behaviour that leaves no trace in any value.
//!
//! Seeded inputs often break these rules in a sound shader, and robust devices forgive some. So a
//! run goes on and only notes the first breach, which counts if the original has none.

use super::Machine;
use super::invocation::Invocation;
use super::subgroup::SUBGROUP_SIZE;
use crate::interpret::inputs::mix;
use crate::interpret::program::{Breach, Requirement};

/// A loop whose back edge an invocation has taken, and which it has not left.
struct Loop {
    /// How many calls were under way.
    depth: usize,
    header: usize,
    back_edge: usize,
    trips: u64,
}

/// With a step and the calls under way, this tells one dynamic instance from another.
#[derive(Default)]
pub struct Trips(Vec<Loop>);

impl Trips {
    /// Blocks lie in structured order, so a loop is the steps from its header to its back edge.
    pub fn branch(&mut self, depth: usize, from: usize, to: usize) {
        let is_left =
            |it: &mut Loop| it.depth == depth && !(it.header..=it.back_edge).contains(&to);
        while self.0.pop_if(is_left).is_some() {}
        match self.0.last_mut() {
            _ if to > from => {}
            Some(innermost) if innermost.header == to => innermost.trips += 1,
            _ => self.0.push(Loop { depth, header: to, back_edge: from, trips: 1 }),
        }
    }

    pub fn return_to(&mut self, depth: usize) {
        while self.0.pop_if(|it| it.depth > depth).is_some() {}
    }
}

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
                let context = invocation.calls.len() + invocation.trips.0.len();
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
    let trips = invocation.trips.0.iter().map(|it| mix(it.header as u64, it.trips));
    let step = mix(invocation.next as u64, (invocation.index / SUBGROUP_SIZE).into());
    calls.chain(trips).fold(step, mix)
}
