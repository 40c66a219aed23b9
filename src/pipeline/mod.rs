//! Options, recipes, the flag table, the parallel driver and [`Optimizer`].

mod error;
mod flags;
mod interop;
mod optimizer;

pub use error::{Error, ErrorKind, Warning};
#[cfg(feature = "cli")]
pub(crate) use flags::flag_help;
pub use optimizer::{Optimized, Optimizer};
