//! The validator: whether words are a module that the passes may rely on.
//!
//! It reads words and shares nothing with the IR, so it can judge the optimizer's output. It is
//! no stricter than spirv-val, even where the specification would allow that.
//!
//! Ids are defined before their uses, with few exceptions, so one [`scan`] checks most rules. The
//! exceptions wait: branches and phis for the end of their function ([`flow`]), and calls, names,
//! decorations and entry points for the end of the module.

#[macro_use]
mod error;

mod annotations;
mod entry;
mod features;
mod flow;
mod layout;
mod module;
mod opcodes;
mod rules;
mod scan;
#[cfg(test)]
mod tests;
mod ty;

pub use error::Invalid;

use crate::grammar::TargetEnv;

/// The specification's universal limit on the id bound.
pub const DEFAULT_MAX_ID_BOUND: u32 = crate::grammar::limits::MAX_ID_BOUND;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Adds the environment's own rules and its limit on the version.
    pub target_env: Option<TargetEnv>,
    /// Tolerates what HLSL front ends leave for legalization. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// Leaves out the rules for the types of null constants and of instructions in blocks.
    pub tolerates_wrong_types: bool,
    /// Lets logical pointers be stored, loaded, selected and returned.
    pub relax_logical_pointer: bool,
    /// Lets a struct be stored through a pointer to another struct with the same members.
    pub relax_struct_store: bool,
    /// Lets `LocalSizeId` be used before Vulkan 1.3, as `VK_KHR_maintenance4` does.
    pub allow_local_size_id: bool,
    /// Replaces the universal limit on the id bound.
    pub max_id_bound: Option<u32>,
    /// Adds the rules of order that spirv-val lets pass: `DebugSourceContinued` directly follows what
    /// it continues, and all parameters precede the first block.
    pub is_strict: bool,
}

impl Options {
    pub fn with_right_types(&self) -> Self {
        Self { tolerates_wrong_types: false, ..self.clone() }
    }
}

/// Checks a module whose words are in native byte order, and returns the first fault found.
pub fn validate(words: &[u32], options: &Options) -> Result<(), Invalid> {
    check(words, options).map_err(|invalid| invalid.quoting(words))
}

fn check(words: &[u32], options: &Options) -> error::Check {
    let mut module = module::Module::new(words, options)?;
    let outline = scan::scan(&mut module)?;
    let decorations = annotations::check(&module, &outline)?;
    entry::check(&module, &outline, &decorations)
}
