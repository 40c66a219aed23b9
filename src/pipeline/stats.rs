//! What each pass did, for `--stats` and the benchmarks.

use std::fmt::{self, Write};

use crate::binary;
use crate::clock::Instant;
use crate::passes::Tally;

/// A run's phases and passes, by name, in the order in which each first ran.
#[derive(Clone, Debug, Default)]
pub struct Stats(pub Vec<(&'static str, Tally)>);

impl Stats {
    pub fn add(&mut self, name: &'static str, tally: &Tally) {
        match self.0.iter_mut().find(|(other, _)| *other == name) {
            Some((_, total)) => total.add(tally),
            None => self.0.push((name, *tally)),
        }
    }

    /// Runs a phase that is no pass, such as reading.
    pub fn time<R>(&mut self, name: &'static str, phase: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = phase();
        self.add(name, &Tally { runs: 1, time: start.elapsed(), ..Tally::default() });
        result
    }

    pub fn write(&self, out: &mut String, before: &[u32], after: &[u32]) -> fmt::Result {
        let count = |words| binary::instructions(words).count();
        writeln!(out, "instructions: {} -> {}", count(before), count(after))?;
        writeln!(out, "bytes: {} -> {}", before.len() * 4, after.len() * 4)?;
        writeln!(
            out,
            "{:<34}{:>6}{:>9}{:>14}{:>10}",
            "pass", "runs", "changes", "instructions", "ms"
        )?;
        self.0.iter().try_for_each(|(name, Tally { runs, changes, growth, time })| {
            let milliseconds = time.as_secs_f64() * 1e3;
            writeln!(out, "{name:<34}{runs:>6}{changes:>9}{growth:>+14}{milliseconds:>10.3}")
        })
    }
}
