//! Timing the optimizer inside this process.
//!
//! A round takes every module once. So no module is timed twice in a row, with the processor's
//! caches and branch history trained on it as they never are in real use.

use std::fs;
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Instant;

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::statistics::Sample;
use super::times::{ModuleTimes, Scaling, Stage};
use super::workload::Subject;
use crate::Optimizer;
use crate::sort::Sort;
use crate::support::{Failure, Workers};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rounds {
    pub warmup: u32,
    pub repeats: u32,
}

impl Rounds {
    /// Runs all rounds, and returns the results of those after the warm-up.
    pub(super) fn run<T>(
        self,
        title: &str,
        mut round: impl FnMut() -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        let (progress, count) = (ProgressBar::new_spinner(), self.warmup + self.repeats);
        let results = (1..=count).map(|number| {
            progress.set_message(format!("{title}: round {number} of {count}"));
            round()
        });
        let results: Result<Vec<T>, Failure> = results.collect();
        progress.finish_and_clear();
        Ok(results?.split_off(self.warmup as usize))
    }
}

/// The result of some work, and the seconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    // A coarse clock may not have moved, and rates divide by this.
    (result, start.elapsed().as_secs_f64().max(1e-9))
}

/// The most memory that this process has held so far. Only Linux tells.
pub fn peak_memory() -> Option<u64> {
    if cfg!(windows) {
        return None;
    }
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}

pub struct Bench<'a> {
    pub optimizer: &'a Optimizer,
    pub modules: &'a [Subject],
    pub rounds: Rounds,
}

impl Bench<'_> {
    fn serial(&self) -> Optimizer {
        self.optimizer.clone().parallel(false)
    }

    /// Each module's time in each round, on one thread.
    pub(super) fn module_times(&self) -> Result<Vec<ModuleTimes>, Failure> {
        let optimizer = self.serial();
        let time = |module: &Subject| {
            let (outcome, seconds) = timed(|| optimizer.run(&module.words));
            outcome.map(|_| seconds).map_err(Failure::from)
        };
        let rounds: Vec<Vec<f64>> =
            self.rounds.run("1 thread", || self.modules.iter().map(time).collect())?;
        let times = self.modules.iter().enumerate().map(|(index, module)| ModuleTimes {
            name: module.name.clone(),
            digest: module.digest.clone(),
            before: module.before,
            after: module.after,
            seconds: rounds.iter().map(|round| round[index]).collect(),
        });
        Ok(times.collect())
    }

    /// The phases in their order, and the passes with the slowest first. Timing each pass costs a
    /// little, so these have rounds of their own.
    pub(super) fn stages(&self) -> Result<(Vec<Stage>, Vec<Stage>), Failure> {
        let optimizer = self.serial().flag("--stats")?;
        let rounds = Rounds { warmup: 0, ..self.rounds }.run("passes", || {
            let (mut phases, mut passes) = (Vec::new(), Vec::new());
            for module in self.modules {
                let (optimized, mut rest) = timed(|| optimizer.run(&module.words));
                for (name, tally) in optimized?.stats.0 {
                    let seconds = tally.time.as_secs_f64();
                    rest -= seconds;
                    // The statistics put what is no pass in parentheses.
                    match name.strip_prefix('(').and_then(|name| name.strip_suffix(')')) {
                        Some(phase) => charge(&mut phases, phase, seconds),
                        None => {
                            charge(&mut phases, "passes", seconds);
                            charge(&mut passes, name, seconds);
                        }
                    }
                }
                charge(&mut phases, OTHER, rest.max(0.0));
            }
            Ok((phases, passes))
        })?;
        let (phases, passes): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
        let (mut phases, mut passes) = (medians(&phases), medians(&passes));
        phases.stable_sort_by_key(|phase| phase.name == OTHER);
        passes.stable_sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok((phases, passes))
    }

    /// Whole rounds on a pool, which shares out modules and functions as `spvopt batch` does.
    pub(super) fn on_threads(&self, threads: NonZeroUsize) -> Result<Scaling, Failure> {
        let workers = Workers::new(Some(threads))?;
        let optimizer = workers.adapt(self.optimizer.clone())?;
        let optimize = |module: &Subject| optimizer.run(&module.words).map(drop);
        let rounds = self.rounds.run(&format!("{threads} threads"), || {
            let (outcomes, seconds) = timed(|| workers.map(self.modules.iter(), optimize));
            outcomes.into_iter().collect::<Result<(), _>>()?;
            Ok(seconds)
        })?;
        Ok(Scaling { threads: workers.count(), seconds: Sample::from_iter(rounds).spread() })
    }
}

/// What a run spends between its phases and passes, such as on freeing the module.
const OTHER: &str = "other";

fn charge(stages: &mut Vec<Stage>, name: &'static str, seconds: f64) {
    match stages.iter_mut().find(|stage| stage.name == name) {
        Some(stage) => stage.seconds += seconds,
        None => stages.push(Stage { name, seconds }),
    }
}

/// The optimizer is deterministic, so every round has the same stages in the same order.
fn medians(rounds: &[Vec<Stage>]) -> Vec<Stage> {
    let median = |(index, stage): (usize, &Stage)| {
        let sample: Sample = rounds.iter().map(|round| round[index].seconds).collect();
        Stage { name: stage.name, seconds: sample.median() }
    };
    rounds[0].iter().enumerate().map(median).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warm_up_rounds_run_and_do_not_count() {
        let mut numbers = 1..;
        let counted = Rounds { warmup: 2, repeats: 3 }.run("", || Ok(numbers.next().unwrap()));
        assert_eq!(counted.unwrap(), [3, 4, 5]);
    }
}
