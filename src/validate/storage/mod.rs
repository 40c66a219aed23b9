//! The rules of full mode for what is in memory: types, variables, their layout and their accesses.
//!
//! They all depend on decorations, so they run after the scan. Types are summarized in the order
//! of their definitions, which needs no recursion and visits each once.

mod accesses;
mod handles;
mod offsets;
mod types;
mod variables;

pub use accesses::Accesses;
pub use types::{Contains, Types};
pub use variables::Variable;

use offsets::Layouts;

use super::annotations::Decorations;
use super::error::{Check, Locate};
use super::module::Module;
use super::scan::Outline;

/// What the checks of entry points need to know.
pub struct Storage {
    pub types: Types,
    /// For each function of the outline.
    pub accesses: Vec<Accesses>,
}

pub fn check(module: &Module, outline: &Outline, decorations: &Decorations) -> Check<Storage> {
    let types = Types::summarize(module, &outline.types, decorations)?;
    let mut layouts = Layouts::new(module, decorations);
    for variable in outline.variables.iter().filter_map(|&id| Variable::of(module, id)) {
        module.unit(variable.check(module, decorations, &types).at(variable.at))?;
        layouts.require(variable.contents.id, variable.class, variable.at);
    }
    let accesses = accesses::check(module, outline, decorations, &mut layouts)?;
    layouts.check(&outline.types)?;
    Ok(Storage { types, accesses })
}
