//! Options, recipes, the flag table, the parallel driver and [`Optimizer`].

mod builder;
mod catalog;
mod driver;
mod error;
mod flags;
mod interop;
mod legality;
mod optimizer;
mod recipes;
mod run;
mod stats;

pub use builder::Recipe;
pub(crate) use catalog::Pass;
pub use error::{Error, ErrorKind, Warning};
#[cfg(feature = "cli")]
pub(crate) use flags::{FlagHelp, flag_help, switchable_names};
pub use optimizer::{Optimized, Optimizer};
