//! A SPIR-V optimizer.

mod binary;
mod eval;
mod grammar;
mod hash;

mod pipeline;

#[cfg(feature = "cli")]
mod batch;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use grammar::{TargetEnv, UnknownTargetEnv};
pub use pipeline::{Error, ErrorKind, Optimized, Optimizer, Warning};
