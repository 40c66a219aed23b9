//! Holding a run against a saved one.
//!
//! Only the modules that both runs have are compared, so adding or editing a shader is no
//! regression. A change in time counts only if it also stands clear of both runs' spread.

use serde::{Deserialize, Serialize};

use super::report::{FORMAT, ModuleTimes, Report, Setup, Summary, VERSION};
use crate::hash::HashMap;

/// Shorter rounds all fall within one moment, so their spread understates the noise:
/// two runs of one build can differ twofold, each with tight quartiles.
const SHORT_ROUND_SECONDS: f64 = 0.01;
/// The factor by which short rounds must differ.
const SHORT_ROUND_FACTOR: f64 = 3.0;

/// The part of a saved [`Report`] that a comparison needs.
#[derive(Deserialize)]
pub struct Baseline {
    setup: Setup,
    peak_memory_bytes: Option<u64>,
    modules: Vec<ModuleTimes>,
}

/// How far a figure may grow, in percent.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// For time and memory.
    pub cost: f64,
    /// For the output's code and bytes.
    pub size: f64,
}

#[derive(Serialize)]
pub struct Comparison {
    pub modules: usize,
    pub changes: Vec<Change>,
    /// How the two runs differ besides their figures.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    pub metric: Metric,
    pub baseline: f64,
    pub now: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    Time,
    Memory,
    Code,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Improved,
    Same,
    /// Past the tolerance, but within the spread of the runs, or of rounds too short to trust.
    Noisy,
    Regressed,
}

impl Baseline {
    pub fn parse(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Stamp {
            format: String,
            version: u32,
        }
        let Stamp { format, version } = serde_json::from_str(json)
            .map_err(|cause| format!("not a file that spvopt bench saved: {cause}"))?;
        if format != FORMAT || version != VERSION {
            return Err(format!(
                "it is {format} version {version}, not {FORMAT} version {VERSION}"
            ));
        }
        let baseline: Self =
            serde_json::from_str(json).map_err(|cause| format!("it is damaged: {cause}"))?;
        let rounds = (baseline.setup.rounds.repeats as usize).max(1);
        let is_unsound = |module: &&ModuleTimes| {
            module.seconds.len() != rounds || module.seconds.iter().any(|&time| time <= 0.0)
        };
        match baseline.modules.iter().find(is_unsound) {
            Some(module) => Err(format!("it is damaged: {} lacks a round's time", module.name)),
            None => Ok(baseline),
        }
    }

    pub fn compare(&self, report: &Report, tolerance: Tolerance) -> Result<Comparison, String> {
        let saved: HashMap<_, _> = self.modules.iter().map(|old| (&*old.digest, old)).collect();
        let pairs = report.modules.iter().filter_map(|new| Some((*saved.get(&*new.digest)?, new)));
        let (old, new): (Vec<_>, Vec<_>) = pairs.unzip();
        let modules = new.len();
        if modules == 0 {
            return Err("the baseline has none of these modules".into());
        }
        let (old, new) = (Summary::of(old), Summary::of(new));

        let mut changes = vec![Change::in_time(&old, &new, tolerance.cost)];
        let mut notes = self.setup.differences(&report.setup);
        if modules != self.modules.len() || modules != report.modules.len() {
            notes.push(format!(
                "The baseline has {} modules and this run {}, so memory is not compared.",
                self.modules.len(),
                report.modules.len()
            ));
        } else if let Some((old, new)) = self.peak_memory_bytes.zip(report.peak_memory_bytes) {
            changes.push(Change::new(Metric::Memory, old as f64, new as f64, tolerance.cost));
        }
        let size = |metric, old, new| Change::new(metric, old as f64, new as f64, tolerance.size);
        changes.push(size(Metric::Code, old.after.code, new.after.code));
        changes.push(size(Metric::Bytes, old.after.bytes, new.after.bytes));
        Ok(Comparison { modules, changes, notes })
    }
}

impl Setup {
    fn differences(&self, now: &Self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.flags != now.flags {
            notes.push(format!("The baseline has other flags: {}.", self.flags.join(" ")));
        }
        if self.machine != now.machine {
            notes.push(format!("The baseline is from another machine: {}.", self.machine));
        }
        if self.debug_build != now.debug_build {
            notes.push("Only one of the two runs is of a debug build.".into());
        }
        notes
    }
}

impl Comparison {
    pub fn has_regressed(&self) -> bool {
        self.changes.iter().any(|change| change.verdict == Verdict::Regressed)
    }
}

impl Change {
    fn new(metric: Metric, baseline: f64, now: f64, tolerance: f64) -> Self {
        let allowed = baseline * tolerance / 100.0;
        let verdict = match now - baseline {
            growth if growth > allowed => Verdict::Regressed,
            growth if growth < -allowed => Verdict::Improved,
            _ => Verdict::Same,
        };
        Self { metric, baseline, now, verdict }
    }

    fn in_time(old: &Summary, new: &Summary, tolerance: f64) -> Self {
        let mut change = Self::new(Metric::Time, old.seconds.median, new.seconds.median, tolerance);
        let (low, high) = (change.baseline.min(change.now), change.baseline.max(change.now));
        let is_too_short = high < SHORT_ROUND_SECONDS && high < low * SHORT_ROUND_FACTOR;
        if change.verdict != Verdict::Same && (is_too_short || old.seconds.overlaps(&new.seconds)) {
            change.verdict = Verdict::Noisy;
        }
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::workload::Size;

    fn verdict(old: &[f64], new: &[f64]) -> Verdict {
        let summary = |seconds: &[f64]| {
            let (name, digest, before, after): (_, _, Size, Size) = Default::default();
            Summary::of(&[ModuleTimes { name, digest, before, after, seconds: seconds.into() }])
        };
        Change::in_time(&summary(old), &summary(new), 10.0).verdict
    }

    #[test]
    fn time_must_pass_both_the_tolerance_and_the_noise() {
        let steady = [99.0, 100.0, 100.0, 101.0, 500.0];
        assert_eq!(verdict(&steady, &[109.0; 5]), Verdict::Same);
        assert_eq!(verdict(&steady, &[111.0; 5]), Verdict::Regressed);
        assert_eq!(verdict(&steady, &[89.0; 5]), Verdict::Improved);
        assert_eq!(verdict(&steady, &[98.0, 100.0, 130.0, 140.0, 150.0]), Verdict::Noisy);
        assert_eq!(verdict(&steady, &[60.0, 70.0, 80.0, 100.0, 150.0]), Verdict::Noisy);
    }

    #[test]
    fn short_rounds_must_differ_threefold() {
        assert_eq!(verdict(&[0.001; 5], &[0.002; 5]), Verdict::Noisy);
        assert_eq!(verdict(&[0.002; 5], &[0.001; 5]), Verdict::Noisy);
        assert_eq!(verdict(&[0.001; 5], &[0.004; 5]), Verdict::Regressed);
        assert_eq!(verdict(&[0.009; 5], &[0.011; 5]), Verdict::Regressed);
    }

    #[test]
    fn no_tolerance_allows_only_the_same_size() {
        let verdict = |old, new| Change::new(Metric::Code, old, new, 0.0).verdict;
        assert_eq!(verdict(1000.0, 1000.0), Verdict::Same);
        assert_eq!(verdict(1000.0, 1001.0), Verdict::Regressed);
        assert_eq!(verdict(0.0, 0.0), Verdict::Same);
    }
}
