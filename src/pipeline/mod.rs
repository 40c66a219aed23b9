//! Options, recipes, the flag table, the parallel driver and [`Optimizer`].

mod bisection;
mod builder;
mod derived;
#[cfg(feature = "cli")]
mod diagnosis;
mod driver;
mod error;
mod flags;
#[cfg(test)]
pub(crate) mod guard_tests;
mod heap;
#[cfg(feature = "cli")]
mod inspection;
mod interop;
mod legality;
mod optimizer;
mod phase;
mod recipes;
mod run;
mod schedule;
mod spec_values;
mod specializer;
mod stages;
mod stats;
mod step;
mod text_flags;
mod tools;
mod validator;
mod variant_recipe;

pub use builder::Recipe;
pub(crate) use error::catching_panics;
pub use error::{Error, ErrorKind, Warning};
pub(crate) use flags::flag_help;
#[cfg(feature = "cli")]
pub(crate) use flags::{FlagHelp, needs_value, switchable_names};
pub use optimizer::{Optimized, Optimizer};
#[cfg(feature = "cli")]
pub(crate) use run::LARGE_MODULE_WORDS;
pub use spec_values::{SpecConstant, SpecKey, SpecMapEntry, SpecType, SpecValue, SpecValues};
pub use specializer::Specializer;
pub use stages::{LiveInputs, live_inputs};
pub(crate) use text_flags::{assemble_with, disassemble_with};
pub use tools::{Verdict, assemble, disassemble, validate, verify};
pub use validator::Validator;
#[cfg(feature = "cli")]
pub(crate) use {
    bisection::{Bisection, Prefix},
    diagnosis::Fault,
};
