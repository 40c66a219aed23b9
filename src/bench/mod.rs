//! Measuring the optimizer on a user's own modules.
//!
//! A [`workload`] is held in memory, so that no time includes the disk. [`measure`] times it,
//! [`rival`] times another program on it, and [`baseline`] holds the result against a saved one.
//! The [`report`] is the data; [`sections`] words it once, for both the table and the page.

mod against;
mod baseline;
mod comparison;
mod measure;
mod numbers;
mod plot;
mod render;
mod report;
mod rival;
mod sections;
mod statistics;
mod times;
mod workload;

pub use baseline::{Baseline, Tolerance};
pub use comparison::Comparison;
pub use measure::{Bench, Rounds};
pub use render::table;
pub use report::{Report, Setup};
pub use rival::Rival;
pub use workload::Workload;
