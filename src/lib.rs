//! A SPIR-V optimizer.

mod analysis;
mod binary;
mod eval;
mod grammar;
mod hash;
mod interpret;
mod ir;
mod text;
mod validate;

mod passes;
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
