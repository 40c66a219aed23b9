//! Many modules at once: folders, archives, the result cache and reports.
//!
//! A run makes a [`plan`] that is refused whole if it would lose anything, and then takes each
//! module through an [`engine`], telling the [`ledger`] what became of it.

mod archive;
mod cache;
mod context;
mod engine;
mod ledger;
mod memo;
mod nested;
mod plan;
mod product;
mod report;
mod rewrite;
mod run;
mod shard;
mod validation;

pub use cache::Cache;
pub use context::Batch;
pub use engine::Engines;
pub use ledger::Ledger;
pub use nested::NestedOutput;
pub use plan::{Destination, Plan};
pub use report::{Report, Run};
pub use rewrite::rewrite_in_memory;
pub use shard::Shard;
pub use validation::{Findings, Validation};
