//! What all jobs of a run share.

use std::sync::atomic::{AtomicBool, Ordering};

use super::cache::Cache;
use super::engine::Engines;
use super::ledger::Ledger;
use crate::TargetEnv;
use crate::support::Workers;

pub struct Batch<'a> {
    pub engines: Engines,
    /// What assembly text is assembled for.
    pub target: Option<TargetEnv>,
    pub cache: Option<Cache>,
    pub workers: &'a Workers,
    pub ledger: &'a Ledger,
    /// Once it is set, no further module starts.
    pub stop: &'a AtomicBool,
}

impl Batch<'_> {
    pub fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}
