//! Measuring the optimizer on a user's own modules.
//!
//! A [`workload`] is held in memory, so that no time includes the disk. [`measure`] times it,
//! [`rival`] times another program on it, and [`baseline`] holds the result against a saved one.
//! The [`report`] is the data; [`sections`] words it once, for both the table and the page.

mod baseline;
mod measure;
mod plot;
mod render;
mod report;
mod rival;
mod sections;
mod statistics;
mod workload;

pub use baseline::{Baseline, Comparison, Tolerance};
pub use measure::{Bench, Rounds};
pub use render::{page, table};
pub use report::{Report, Setup};
pub use rival::Rival;
pub use workload::Workload;
