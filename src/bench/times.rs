//! The times of modules, stages and thread counts, and their summary.

use serde::{Deserialize, Serialize};

use super::statistics::{Sample, Spread};
use super::workload::Size;

#[derive(Serialize, Deserialize)]
pub struct ModuleTimes {
    pub name: String,
    pub digest: String,
    pub before: Size,
    pub after: Size,
    /// One for each round.
    pub seconds: Vec<f64>,
}

impl ModuleTimes {
    pub fn median(&self) -> f64 {
        self.seconds.iter().copied().collect::<Sample>().median()
    }
}

/// The whole workload on one thread.
#[derive(Serialize)]
pub struct Summary {
    pub before: Size,
    pub after: Size,
    pub seconds: Spread,
    pub modules_per_second: f64,
    pub instructions_per_second: f64,
    pub megabytes_per_second: f64,
    pub latency: Latency,
}

/// Percentiles of the modules' median times, in seconds.
#[derive(Serialize)]
pub struct Latency {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

impl Summary {
    pub fn of<'a>(modules: impl IntoIterator<Item = &'a ModuleTimes>) -> Self {
        let modules = Vec::from_iter(modules);
        let before: Size = modules.iter().map(|module| module.before).sum();
        let seconds = Sample::of_rounds(modules.iter().map(|module| &module.seconds[..])).spread();
        let medians: Sample = modules.iter().map(|module| module.median()).collect();
        let [p50, p90, p99, max] = [50.0, 90.0, 99.0, 100.0].map(|p| medians.percentile(p));
        Self {
            before,
            after: modules.iter().map(|module| module.after).sum(),
            seconds,
            modules_per_second: modules.len() as f64 / seconds.median,
            instructions_per_second: before.instructions as f64 / seconds.median,
            megabytes_per_second: before.bytes as f64 / 1e6 / seconds.median,
            latency: Latency { p50, p90, p99, max },
        }
    }
}

/// A phase or a pass, with its time in the median round.
#[derive(Serialize)]
pub struct Stage {
    pub name: &'static str,
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct Scaling {
    pub threads: usize,
    pub seconds: Spread,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_those_of_the_median_round() {
        let module = |seconds: [f64; 3]| ModuleTimes {
            name: String::new(),
            digest: String::new(),
            before: Size { bytes: 6_000_000, instructions: 100, code: 50 },
            after: Size::default(),
            seconds: seconds.into(),
        };
        let summary = Summary::of(&[module([1.0, 1.0, 9.0]), module([3.0, 2.0, 3.0])]);
        assert_eq!(summary.seconds.median, 4.0);
        assert_eq!(summary.modules_per_second, 0.5);
        assert_eq!(summary.instructions_per_second, 50.0);
        assert_eq!(summary.megabytes_per_second, 3.0);
        assert_eq!((summary.latency.p50, summary.latency.max), (2.0, 3.0));
    }
}
