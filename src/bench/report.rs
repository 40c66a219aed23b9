//! What was measured, as data. The JSON form is described in docs/benchmarking.md and is
//! versioned: a field may be added, but changing or removing one needs a new version in [`STAMP`].

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::measure::{Bench, Rounds, peak_memory};
use super::rival::Contest;
use super::times::{ModuleTimes, Scaling, Stage, Summary};
use crate::support::{BUILD, Failure, Stamp};

pub const STAMP: Stamp = Stamp::new("spvopt-bench", 1);

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    stamp: Stamp,
    pub setup: Setup,
    pub summary: Summary,
    pub peak_memory_bytes: Option<u64>,
    pub phases: Vec<Stage>,
    pub passes: Vec<Stage>,
    /// Starts with one thread.
    pub scaling: Vec<Scaling>,
    pub against: Option<Contest>,
    pub baseline: Option<Comparison>,
    pub left_out: Vec<String>,
    pub modules: Vec<ModuleTimes>,
}

impl Report {
    /// `threads` are the counts to try after one thread.
    pub fn measure(bench: &Bench, setup: Setup, threads: &[NonZeroUsize]) -> Result<Self, Failure> {
        let modules = bench.module_times()?;
        // Read now, before more threads raise it.
        let peak_memory_bytes = peak_memory();
        let summary = Summary::of(&modules);
        let (phases, passes) = bench.stages()?;
        let mut scaling = vec![Scaling { threads: 1, seconds: summary.seconds }];
        for &count in threads {
            scaling.push(bench.on_threads(count)?);
        }
        Ok(Self {
            stamp: STAMP,
            setup,
            summary,
            peak_memory_bytes,
            phases,
            passes,
            scaling,
            against: None,
            baseline: None,
            left_out: Vec::new(),
            modules,
        })
    }
}

/// What the figures depend on besides the modules.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// The program's version and build.
    pub spvopt: String,
    pub debug_build: bool,
    pub machine: String,
    pub flags: Vec<String>,
    #[serde(flatten)]
    pub rounds: Rounds,
}

impl Setup {
    pub fn here(flags: Vec<String>, rounds: Rounds) -> Self {
        use std::env::consts::{ARCH, OS};
        Self {
            spvopt: BUILD.into(),
            debug_build: cfg!(debug_assertions),
            machine: format!("{ARCH} {OS} with {} processors", Self::processors()),
            flags,
            rounds,
        }
    }

    pub fn processors() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }
}
