//! Validation for its own sake, with spirv-val's options.

use super::error::catching_panics;
use super::{Error, ErrorKind};
use crate::binary;
use crate::grammar::TargetEnv;
use crate::validate::{self, Invalid, Options};

/// A set of rules to hold modules to. Any number of threads may use it at once.
///
/// ```
/// # let words = spvopt::assemble(include_bytes!("../../examples/tint.spvasm"))?;
/// let validator = spvopt::Validator::new()
///     .full(true)
///     .flags(["--target-env=vulkan1.3", "--scalar-block-layout"])?;
/// validator.run(&words)?;
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Validator(pub(crate) Options);

impl Validator {
    /// A validator with the rules that an [`Optimizer`](crate::Optimizer) holds its input to.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether all that spirv-val checks is checked: `--full`. Off by default.
    #[must_use]
    pub fn full(mut self, is_on: bool) -> Self {
        self.0.is_full = is_on;
        self
    }

    /// Adds an environment's own rules and its limit on the version.
    #[must_use]
    pub fn target_env(mut self, env: TargetEnv) -> Self {
        self.0.target_env = Some(env);
        self
    }

    /// Applies flags in spirv-val's spelling. A value follows `=` in the same item, as in
    /// `--max-struct-depth=8`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] for a flag that is unknown or whose value does not fit.
    pub fn flags(mut self, flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, Error> {
        let applied = flags.into_iter().try_for_each(|flag| self.0.apply(flag.as_ref()));
        applied.map(|()| self).map_err(|cause| Error::new(ErrorKind::Usage, cause))
    }

    /// Says so if a full check was asked for and the environment's rules are known only in part.
    pub fn warning(&self) -> Option<String> {
        self.0.shortfall()
    }

    /// Checks a module of either byte order.
    ///
    /// # Errors
    ///
    /// The first fault, as in [`validate`](crate::validate).
    pub fn run(&self, words: &[u32]) -> Result<(), Error> {
        self.check(words, 1).pop().map_or(Ok(()), Err)
    }

    /// As [`run`](Self::run), but goes on after each fault that leaves the rest of the module with a
    /// clear meaning. There are at most 100 faults, and none in a valid module.
    pub fn faults(&self, words: &[u32]) -> Vec<Error> {
        self.check(words, validate::MAX_FAULTS)
    }

    pub(crate) fn check(&self, words: &[u32], most: usize) -> Vec<Error> {
        let words = binary::native_order(words);
        let faults = catching_panics(|| {
            binary::Header::read(&words).map_err(Error::unreadable)?;
            Ok(validate::faults(&words, &self.0, most).iter().map(error_of).collect())
        });
        faults.unwrap_or_else(|error| vec![error])
    }
}

fn error_of(invalid: &Invalid) -> Error {
    let error = Error::invalid(invalid);
    if invalid.is_unknown() { error.reworded(ErrorKind::Unsupported, invalid) } else { error }
}
