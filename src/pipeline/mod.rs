//! Options, recipes, the flag table, the parallel driver and [`Optimizer`].

mod error;
mod optimizer;

pub use error::{Error, ErrorKind, Warning};
pub use optimizer::{Optimized, Optimizer};
