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
#[cfg(feature = "cli")]
mod inspection;
mod interop;
mod legality;
mod optimizer;
mod phase;
mod recipes;
mod run;
mod spec_values;
mod specializer;
mod stages;
mod stats;
mod step;
mod tools;
mod validator;
mod variant_recipe;

pub use builder::Recipe;
pub use error::{Error, ErrorKind, Warning};
#[cfg(feature = "cli")]
pub(crate) use flags::{FlagHelp, flag_help, needs_value, switchable_names};
pub use optimizer::{Optimized, Optimizer};
pub use spec_values::{SpecConstant, SpecKey, SpecMapEntry, SpecType, SpecValue, SpecValues};
pub use specializer::Specializer;
pub use stages::{LiveInputs, live_inputs};
pub use tools::{Verdict, assemble, disassemble, validate, verify};
pub use validator::Validator;
#[cfg(feature = "cli")]
pub(crate) use {
    bisection::{Bisection, Prefix},
    diagnosis::Fault,
    error::catching_panics,
};
