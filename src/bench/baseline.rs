//! Holding a run against a saved one.
//!
//! Only the modules that both runs have are compared, so adding or editing a shader is no
//! regression.

use serde::Deserialize;

use super::comparison::{Change, Comparison, Metric};
use super::report::{Report, STAMP, Setup};
use super::times::{ModuleTimes, Summary};
use crate::hash::HashMap;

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

impl Baseline {
    pub fn parse(json: &str) -> Result<Self, String> {
        let baseline: Self = STAMP.parse(json, "a file that spvopt bench saved")?;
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
