//! How a run differs from a saved one. A change in time counts only if it also stands clear of
//! both runs' spread.

use serde::Serialize;

use super::times::Summary;

/// Shorter rounds all fall within one moment, so their spread understates the noise:
/// two runs of one build can differ twofold, each with tight quartiles.
const SHORT_ROUND_SECONDS: f64 = 0.01;
/// The factor by which short rounds must differ.
const SHORT_ROUND_FACTOR: f64 = 3.0;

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

impl Comparison {
    pub fn has_regressed(&self) -> bool {
        self.changes.iter().any(|change| change.verdict == Verdict::Regressed)
    }
}

impl Change {
    pub fn new(metric: Metric, baseline: f64, now: f64, tolerance: f64) -> Self {
        let allowed = baseline * tolerance / 100.0;
        let verdict = match now - baseline {
            growth if growth > allowed => Verdict::Regressed,
            growth if growth < -allowed => Verdict::Improved,
            _ => Verdict::Same,
        };
        Self { metric, baseline, now, verdict }
    }

    pub fn in_time(old: &Summary, new: &Summary, tolerance: f64) -> Self {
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
    use crate::bench::times::ModuleTimes;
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
