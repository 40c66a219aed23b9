//! What passes have to tell: notices for the user, statistics, and the faults that checks find.

use std::time::Duration;

use super::PassId;
use crate::clock::Instant;

/// What a pass that succeeds has to tell the user.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    GrowthLimit(String),
    Removed(String),
}

/// The runs of one pass, summed. A function pass runs once for each function. The work of a nested
/// pass is counted under that pass's own name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub runs: u32,
    pub changes: u32,
    /// Instructions in function bodies, after less before.
    pub growth: i64,
    pub time: Duration,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.runs += other.runs;
        self.changes += other.changes;
        self.growth += other.growth;
        self.time += other.time;
    }
}

#[derive(Debug, Default)]
pub struct Log {
    pub notices: Vec<Notice>,
    pub tallies: Vec<(PassId, Tally)>,
    /// The first inconsistency that a check found, and the pass that had left it.
    pub fault: Option<(PassId, String)>,
}

/// The revision and the size of what a pass works on.
pub(super) type Extent = (u64, usize);

/// How things stood when a pass started.
pub(super) struct Start {
    time: Instant,
    extent: Extent,
    total: Tally,
}

impl Log {
    /// Most logs are empty, and one is kept for each function until its phase ends.
    pub fn boxed(self) -> Option<Box<Self>> {
        let is_empty = self.notices.is_empty() && self.tallies.is_empty() && self.fault.is_none();
        (!is_empty).then(|| Box::new(self))
    }

    pub fn append(&mut self, other: Self) {
        self.notices.extend(other.notices);
        other.tallies.iter().for_each(|(pass, tally)| self.add(*pass, tally));
        self.fault = self.fault.take().or(other.fault);
    }

    fn add(&mut self, pass: PassId, tally: &Tally) {
        match self.tallies.iter_mut().find(|(other, _)| *other == pass) {
            Some((_, total)) => total.add(tally),
            None => self.tallies.push((pass, *tally)),
        }
    }

    fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.tallies.iter().for_each(|(_, tally)| total.add(tally));
        total
    }

    pub(super) fn start(&self, extent: Extent) -> Start {
        Start { time: Instant::now(), extent, total: self.total() }
    }

    pub(super) fn finish(&mut self, pass: PassId, start: Start, (revision, size): Extent) {
        let total = self.total();
        let tally = Tally {
            runs: 1,
            changes: (revision != start.extent.0).into(),
            growth: size as i64 - start.extent.1 as i64 - (total.growth - start.total.growth),
            // Nested passes on several threads can take longer than the one around them.
            time: start.time.elapsed().saturating_sub(total.time - start.total.time),
        };
        self.add(pass, &tally);
    }
}
