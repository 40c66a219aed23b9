//! Runs that stop after some rewrites, and the search for the rewrite that breaks a module.

use std::collections::BTreeSet;
use std::fmt;

use super::error::catching_panics;
use super::run::{self, read_known};
use super::{Error, ErrorKind, Optimizer};
use crate::interpret::{self, Finding, Verdict};
use crate::passes::Rewrite;

/// What the first rewrites of a run have made.
pub(crate) struct Prefix {
    pub count: u64,
    pub latest: Rewrite,
    /// The ids below this one are those of the input.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub kept_ids: u32,
    /// Not validated.
    pub module: Result<Vec<u32>, Error>,
}

impl Optimizer {
    /// The same with at most `limit` rewrites, and without verifying.
    pub(crate) fn stopping_after(&self, limit: u64) -> Self {
        let mut stopping = Self { verifies: false, ..self.clone() };
        stopping.settings.stop_after = Some(self.settings.stop_after.unwrap_or(limit).min(limit));
        stopping
    }

    /// Makes at most `limit` rewrites to a valid module in native byte order.
    pub(crate) fn first_rewrites(&self, input: &[u32], limit: u64) -> Result<Prefix, Error> {
        let stopping = self.stopping_after(limit);
        let mut module = read_known(input)?;
        let mut driver = run::driver(&stopping, &module);
        let written = catching_panics(|| match driver.run(&mut module, &self.steps, None)? {
            false if !self.always_rewrites => Ok(input.to_vec()),
            _ => run::write(self, &module),
        });
        let mut counter = driver.take_counter().expect("a run with a limit counts");
        counter.count_unfinished();
        let kept_ids = if module.keeps_ids() { module.input_bound() } else { 1 };
        Ok(Prefix { count: counter.made, latest: counter.latest, kept_ids, module: written })
    }
}

/// A binary search for the first bad number of rewrites, which steps around those that cannot be
/// judged.
pub(crate) struct Bisection {
    pub good: u64,
    pub bad: u64,
    skipped: BTreeSet<u64>,
}

impl Bisection {
    pub fn between(good: u64, bad: u64) -> Self {
        Self { good, bad, skipped: BTreeSet::new() }
    }

    /// The number to try next. Neighbours of a skipped number are likely to be skipped too, so it is
    /// the middle of the widest stretch that has not been tried. After many skips, only the two ends
    /// are narrowed, since trying every number between them could take thousands of runs.
    pub fn next(&self) -> Option<u64> {
        const MOST_SKIPS: usize = 16;
        let skipped = self.skipped.range(self.good..self.bad).copied();
        let is_hopeful = skipped.clone().count() < MOST_SKIPS;
        let starts = std::iter::once(self.good).chain(skipped.clone());
        let stretches = starts.zip(skipped.chain([self.bad]));
        let stretches = stretches.filter(|it| is_hopeful || it.0 == self.good || it.1 == self.bad);
        let (start, end) = stretches.max_by_key(|(start, end)| end - start)?;
        (end - start > 1).then(|| start.midpoint(end))
    }

    /// `is_good` is `None` if it could not be told.
    pub fn record(&mut self, count: u64, is_good: Option<bool>) {
        match is_good {
            Some(true) => self.good = count,
            Some(false) => self.bad = count,
            None => drop(self.skipped.insert(count)),
        }
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut passes = self.passes.iter().rev().map(|pass| pass.name());
        match passes.next() {
            Some(pass) => write!(f, "--{pass}")?,
            None => write!(f, "the undoing of passes that made the module larger")?,
        }
        self.rule.iter().try_for_each(|rule| write!(f, ", rule {rule}"))?;
        passes.try_for_each(|pass| write!(f, ", inside --{pass}"))
    }
}

/// The error for an output that `--verify` found to differ, which names the first rewrite that does.
pub(super) fn blame(optimizer: &Optimizer, input: &[u32], verdict: Verdict) -> Error {
    let search = || {
        let whole = optimizer.first_rewrites(input, u64::MAX)?;
        let mut bisection = Bisection::between(0, whole.count);
        let mut first_bad = (whole.latest, verdict);
        while let Some(count) = bisection.next() {
            let Prefix { latest, module, .. } = optimizer.first_rewrites(input, count)?;
            let verdict = interpret::verify(input, &module?, &optimizer.verify_options());
            let differs = matches!(verdict.finding, Finding::Different(_));
            bisection.record(count, Some(!differs));
            if differs {
                first_bad = (latest, verdict);
            }
        }
        let (Rewrite { passes, rule }, verdict) = first_bad;
        let Some(pass) = passes.last() else {
            return Ok(format!("writing the module changed the result: {verdict}"));
        };
        let (pass, number) = (pass.name(), bisection.bad);
        let rule = rule.map(|rule| format!(", by the rule {rule}")).unwrap_or_default();
        Ok(format!("--{pass} changed the result in rewrite {number}{rule}: {verdict}"))
    };
    search().map_or_else(|error| error, |message| Error::new(ErrorKind::Different, message))
}

#[cfg(test)]
mod tests {
    use super::Bisection;

    /// Returns the finished search, and how many numbers it tried.
    fn search(total: u64, judge: impl Fn(u64) -> Option<bool>) -> (Bisection, u32) {
        let (mut bisection, mut runs) = (Bisection::between(0, total), 0);
        while let Some(count) = bisection.next() {
            bisection.record(count, judge(count));
            runs += 1;
        }
        (bisection, runs)
    }

    #[test]
    fn every_culprit_is_found_in_logarithmic_time() {
        for culprit in 1..=1000 {
            let (found, runs) = search(1000, |count| Some(count < culprit));
            assert_eq!((found.good, found.bad), (culprit - 1, culprit));
            assert!(runs <= 10, "{runs}");
        }
    }

    #[test]
    fn a_long_stretch_that_cannot_be_judged_costs_few_runs() {
        let judge = |count| (!(200..800).contains(&count)).then_some(count < 900);
        let (found, runs) = search(1000, judge);
        assert_eq!((found.good, found.bad), (899, 900));
        assert!(runs <= 14, "{runs}");
    }

    #[test]
    fn a_culprit_among_skipped_numbers_gives_their_range() {
        let (found, _) = search(100, |count| (!(40..43).contains(&count)).then_some(count < 41));
        assert_eq!((found.good, found.bad), (39, 43));
        let judge = |count| (!(1000..3000).contains(&count)).then_some(count < 2000);
        let (found, runs) = search(5000, judge);
        assert_eq!((found.good, found.bad), (999, 3000));
        assert!(runs <= 40, "{runs}");
    }
}
