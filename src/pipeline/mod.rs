//! Options, recipes, the flag table, the parallel driver and [`Optimizer`].

mod catalog;
mod driver;
mod error;
mod flags;
mod interop;
mod optimizer;
mod recipes;
mod run;
mod stats;

pub(crate) use catalog::Pass;
pub use error::{Error, ErrorKind, Warning};
#[cfg(feature = "cli")]
pub(crate) use flags::flag_help;
pub use optimizer::{Optimized, Optimizer};
