//! Reading reports back and joining them.

use std::path::Path;

use super::{Report, Run, STAMP};
use crate::batch::shard::Shard;
use crate::hash::{HashMap, HashSet};
use crate::sort::Sort;
use crate::support::Failure;

impl Report {
    pub fn parse(json: &str) -> Result<Self, String> {
        STAMP.parse(json, "a JSON report of spvopt")
    }

    /// Refuses to count a module twice.
    pub fn merge(parts: Vec<(&Path, Self)>) -> Result<Self, Failure> {
        let mut owners = HashMap::default();
        for (part, (file, report)) in parts.iter().enumerate() {
            for module in &report.modules {
                let owner = *owners.entry((&module.name, &module.input)).or_insert(part);
                if owner != part {
                    let other = parts[owner].0.display();
                    return Err(Failure::at(file, format!("{} is also in {other}", module.input)));
                }
            }
        }

        let mut merged = Self::default();
        for (_, report) in parts {
            report.modules.iter().for_each(|module| merged.totals.count(module));
            merged.totals.skipped = merged.totals.skipped.saturating_add(report.totals.skipped);
            merged.runs.extend(report.runs);
            merged.warnings.extend(report.warnings);
            merged.modules.extend(report.modules);
        }
        merged.runs.stable_sort_by_key(|run| run.shard.map(|shard| shard.index));
        merged.sort();
        Ok(merged)
    }

    /// Why the runs do not add up to one whole run, if they do not.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        let shards: HashSet<_> = self.runs.iter().filter_map(|run| run.shard).collect();
        if let Some(count) = shards.iter().map(|shard| shard.count).max() {
            let all = (1..=count).map(|index| Shard { index, count });
            let missing = all.filter(|shard| !shards.contains(shard)).take(20);
            gaps.extend(missing.map(|shard| format!("shard {shard} is missing")));
        }
        let differ = |a: &Run, b: &Run| a.flags != b.flags || a.spvopt != b.spvopt;
        if self.runs.windows(2).any(|pair| differ(&pair[0], &pair[1])) {
            gaps.push("the runs differ in their flags or their build of spvopt".into());
        }
        if self.runs.iter().any(|run| run.interrupted) {
            gaps.push("a run was interrupted".into());
        }
        gaps
    }
}
