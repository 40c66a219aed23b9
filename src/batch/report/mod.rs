//! What a run did, as data. The JSON form is described in docs/formats.md and is versioned: a
//! field may be added, but changing or removing one needs a new version in [`STAMP`].

mod merge;
mod page;

use std::fmt::{self, Display};

use indicatif::{DecimalBytes, HumanCount};
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use crate::sort::Sort;
use crate::support::Stamp;
use crate::support::inputs::Input;
use crate::support::paths::with_slashes;

const STAMP: Stamp = Stamp::new("spvopt-report", 1);

#[derive(Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    stamp: Stamp,
    /// More than one after a merge.
    pub runs: Vec<Run>,
    pub totals: Totals,
    pub warnings: Vec<String>,
    pub modules: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// The program's version and build.
    pub spvopt: String,
    pub flags: Vec<String>,
    pub shard: Option<Shard>,
    pub threads: usize,
    pub seconds: f64,
    pub interrupted: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub input: String,
    pub status: Status,
    pub source: Source,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub instructions_before: u64,
    pub instructions_after: u64,
    pub microseconds: u64,
    pub warnings: Vec<String>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Optimized,
    #[default]
    Unchanged,
    Failed,
}

/// Where a module's result came from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    Optimizer,
    Cache,
    /// An equal module of the same run.
    Duplicate,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub modules: u64,
    pub optimized: u64,
    pub unchanged: u64,
    pub failed: u64,
    pub cached: u64,
    pub duplicates: u64,
    /// Files, not modules.
    pub skipped: u64,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub instructions_before: u64,
    pub instructions_after: u64,
}

impl Default for Report {
    fn default() -> Self {
        let (runs, totals, warnings, modules) = Default::default();
        Self { stamp: STAMP, runs, totals, warnings, modules }
    }
}

impl Report {
    /// Puts the modules in an order that does not depend on threads or shards.
    pub fn sort(&mut self) {
        self.modules.stable_sort_by(|a, b| (&a.name, &a.input).cmp(&(&b.name, &b.input)));
    }
}

impl Record {
    pub fn blank(input: &Input) -> Self {
        Self {
            name: with_slashes(&input.name),
            input: with_slashes(&input.path),
            ..Self::default()
        }
    }

    pub fn failed(self, cause: impl Display) -> Self {
        Self {
            status: Status::Failed,
            bytes_after: self.bytes_before,
            instructions_after: self.instructions_before,
            error: Some(cause.to_string()),
            ..self
        }
    }
}

impl Totals {
    pub fn count(&mut self, record: &Record) {
        self.modules += 1;
        self.optimized += u64::from(record.status == Status::Optimized);
        self.unchanged += u64::from(record.status == Status::Unchanged);
        self.failed += u64::from(record.status == Status::Failed);
        self.cached += u64::from(record.source == Source::Cache);
        self.duplicates += u64::from(record.source == Source::Duplicate);
        for (total, amount) in [
            (&mut self.bytes_before, record.bytes_before),
            (&mut self.bytes_after, record.bytes_after),
            (&mut self.instructions_before, record.instructions_before),
            (&mut self.instructions_after, record.instructions_after),
        ] {
            *total = total.saturating_add(amount);
        }
    }
}

/// The summary line.
impl Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.modules == 1 { "module" } else { "modules" };
        write!(f, "{} {noun}: {} optimized", HumanCount(self.modules), HumanCount(self.optimized))?;
        for (count, separator, what) in [
            (self.unchanged, ",", "unchanged"),
            (self.failed, ",", "failed"),
            (self.cached, ";", "from the cache"),
            (self.duplicates, ";", "equal to another"),
            (self.skipped, ";", if self.skipped == 1 { "file skipped" } else { "files skipped" }),
        ] {
            if count > 0 {
                write!(f, "{separator} {} {what}", HumanCount(count))?;
            }
        }
        write!(f, "; {} to {}", DecimalBytes(self.bytes_before), DecimalBytes(self.bytes_after))?;
        if self.bytes_before > 0 {
            let ratio = self.bytes_after as f64 / self.bytes_before as f64;
            write!(f, " ({:+.1}%)", 100.0 * (ratio - 1.0))?;
        }
        Ok(())
    }
}
