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
mod options;
mod rules;
mod scan;
mod storage;
#[cfg(test)]
mod tests;
mod ty;

pub use error::Invalid;
#[cfg(feature = "cli")]
pub use options::FLAGS;
pub use options::Options;

/// The specification's universal limit on the id bound.
pub const DEFAULT_MAX_ID_BOUND: u32 = crate::grammar::limits::MAX_ID_BOUND;

/// Checks a module whose words are in native byte order, and returns the first fault found.
pub fn validate(words: &[u32], options: &Options) -> Result<(), Invalid> {
    check(words, options).map_err(|invalid| invalid.quoting(words))
}

fn check(words: &[u32], options: &Options) -> error::Check {
    let mut module = module::Module::new(words, options)?;
    let outline = scan::scan(&mut module)?;
    let decorations = annotations::check(&module, &outline)?;
    let storage = || storage::check(&module, &outline, &decorations);
    let storage = module.is_full().then(storage).transpose()?;
    entry::check(&module, &outline, &decorations, storage.as_ref())
}
