//! The validator: whether words are a module that the passes may rely on.
//!
//! It reads words and shares nothing with the IR, so it can judge the optimizer's output. It is
//! no stricter than spirv-val, even where the specification would allow that.
//!
//! Ids are defined before their uses, with few exceptions, so one [`scan`] checks most rules. The
//! exceptions wait: branches and phis for the end of their function ([`flow`]), and calls, names,
//! decorations and entry points for the end of the module.
//!
//! A rule fails by returning, which ends the check. Where more faults are wanted, it ends only the
//! nearest [unit](module::Module::unit), such as one instruction or one variable.

#[macro_use]
mod error;

mod annotations;
mod entry;
mod features;
mod flow;
mod layout;
mod long;
mod module;
mod opcodes;
mod options;
mod rules;
mod scan;
mod source;
mod storage;
#[cfg(test)]
mod tests;
mod ty;

pub use error::Invalid;
pub use options::{FLAGS, Flag, Options};
#[cfg(feature = "cli")]
pub use source::SourceLine;

/// The specification's universal limit on the id bound.
pub const DEFAULT_MAX_ID_BOUND: u32 = crate::grammar::limits::MAX_ID_BOUND;

/// The most faults that are worth finding in one module.
pub const MAX_FAULTS: usize = 100;

/// Checks a module whose words are in native byte order, and returns the first fault found.
pub fn validate(words: &[u32], options: &Options) -> Result<(), Invalid> {
    faults(words, options, 1).pop().map_or(Ok(()), Err)
}

/// The first `most` faults, or those up to one that leaves the rest without a clear meaning.
pub fn faults(words: &[u32], options: &Options, most: usize) -> Vec<Invalid> {
    let found = match module::Module::new(words, options) {
        Ok(mut module) => {
            module.faults = error::Faults::up_to(most);
            let last = check(&mut module).err();
            module.faults.ending_with(last)
        }
        Err(fault) => vec![fault],
    };
    found.into_iter().map(|fault| fault.quoting(words)).collect()
}

fn check(module: &mut module::Module) -> error::Check {
    let outline = scan::scan(module)?;
    let decorations = annotations::check(module, &outline)?;
    let storage = || storage::check(module, &outline, &decorations);
    let storage = module.is_full().then(storage).transpose()?;
    entry::check(module, &outline, &decorations, storage.as_ref())
}

/// As [`validate`], for the optimizer's input. Full mode accepts valid modules that the passes
/// cannot take, which count as unknown here.
pub fn validate_for_passes(words: &[u32], options: &Options) -> Result<(), Invalid> {
    validate(words, options)?;
    if !options.is_full {
        return Ok(());
    }
    validate(words, &Options { is_full: false, ..options.clone() }).map_err(Invalid::into_unknown)
}
