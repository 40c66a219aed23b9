//! A SPIR-V optimizer.

mod binary;
mod eval;
mod grammar;
mod hash;
mod interpret;
mod text;
mod validate;

mod pipeline;

#[cfg(feature = "cli")]
mod batch;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[doc(hidden)]
pub mod testing;

/// The version of rspirv that [`Optimizer::run_module`] takes.
pub use rspirv;

pub use grammar::{TargetEnv, UnknownTargetEnv};
pub use pipeline::{Error, ErrorKind, Optimized, Optimizer, Warning};
