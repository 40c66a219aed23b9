//! A fast SPIR-V optimizer. An [`Optimizer`] is built once, and then runs on any number of modules
//! from any number of threads.
//!
//! ```
//! use spvopt::{Optimizer, Recipe};
//!
//! # let words = spvopt::assemble(include_bytes!("../examples/tint.spvasm"))?;
//! let optimizer = Optimizer::new()
//!     .recipe(Recipe::Performance)
//!     .pass("strip-debug")?
//!     .target_env("vulkan1.3".parse()?)
//!     .preserve_bindings(true);
//!
//! let optimized = optimizer.run(&words)?;
//! for warning in &optimized.warnings {
//!     eprintln!("warning: {warning}");
//! }
//! assert!(optimized.words.len() < words.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`validate()`], [`assemble`], [`disassemble`] and [`verify`] need no optimizer.
//!
//! The default features add the program (`cli`) and the C ABI (`capi`). A Rust client needs
//! neither: depend on the crate with `default-features = false`.

#![deny(unsafe_code)]
// These macros panic when the stream is full.
#![cfg_attr(not(test), deny(clippy::print_stdout, clippy::print_stderr))]

mod analysis;
mod binary;
#[cfg(feature = "cli")]
mod bisect;
mod clock;
mod eval;
mod grammar;
mod hash;
mod interpret;
mod ir;
mod sort;
mod text;
mod validate;

// Only the program asks the passes for their reasons.
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod passes;
mod pipeline;
#[cfg(feature = "cli")]
mod reduce;

#[cfg(feature = "cli")]
mod batch;
#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "capi")]
#[allow(unsafe_code)]
mod capi;
#[cfg(feature = "cli")]
mod explain;
#[cfg(feature = "cli")]
mod support;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[doc(hidden)]
pub mod bindings;
#[doc(hidden)]
pub mod testing;

/// The version of rspirv that [`Optimizer::run_module`] takes.
pub use rspirv;

pub use grammar::{TargetEnv, UnknownTargetEnv};
pub use pipeline::{Error, ErrorKind, Optimized, Optimizer, Recipe, Warning};
pub use pipeline::{LiveInputs, Specializer, live_inputs};
pub use pipeline::{SpecConstant, SpecKey, SpecMapEntry, SpecType, SpecValue, SpecValues};
pub use pipeline::{Validator, Verdict, assemble, disassemble, validate, verify};
