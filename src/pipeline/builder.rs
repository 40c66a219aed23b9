//! The typed way to configure an [`Optimizer`]. Each method does what one flag does.

use super::{Error, ErrorKind, Optimized, Optimizer};
use crate::TargetEnv;
use crate::passes::PassId;

/// A list of passes with one aim. Which passes those are may change from release to release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Recipe {
    /// Fast code: `-O`.
    Performance,
    /// Small code: `-Os`.
    Size,
    /// Valid Vulkan modules from the output of HLSL front ends: `--legalize-hlsl`.
    LegalizeHlsl,
}

impl Optimizer {
    /// Adds a recipe's passes after those already there.
    ///
    /// ```
    /// use spvopt::{Optimizer, Recipe};
    ///
    /// assert_eq!(Optimizer::new().recipe(Recipe::Performance), Optimizer::new().flag("-O")?);
    /// # Ok::<(), spvopt::Error>(())
    /// ```
    #[must_use]
    pub fn recipe(self, recipe: Recipe) -> Self {
        let flag = match recipe {
            Recipe::Performance => "-O",
            Recipe::Size => "-Os",
            Recipe::LegalizeHlsl => "--legalize-hlsl",
        };
        self.flag(flag).expect("every recipe has a flag")
    }

    /// Adds one pass after those already there: `NAME` or `NAME=VALUE`, with a name that
    /// `spvopt --list-passes` gives.
    ///
    /// ```
    /// let optimizer = spvopt::Optimizer::new().pass("scalar-replacement=0")?.pass("ccp")?;
    /// assert!(optimizer.pass_names().eq(["scalar-replacement", "ccp"]));
    /// # Ok::<(), spvopt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if no pass has the name, or the value does not fit.
    pub fn pass(self, pass: &str) -> Result<Self, Error> {
        let name = pass.split_once('=').map_or(pass, |(name, _)| name);
        match PassId::named(name) {
            Some(_) => self.flag(&format!("--{pass}")),
            None => Err(Error::new(ErrorKind::Usage, format!("no pass is named `{name}`"))),
        }
    }

    /// Applies flags in order, as [`flag`](Self::flag) does. A value follows `=` in the same item.
    pub fn flags(self, flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, Error> {
        flags.into_iter().try_fold(self, |optimizer, flag| optimizer.flag(flag.as_ref()))
    }

    /// Sets the environment that modules are validated and optimized for.
    #[must_use]
    pub fn target_env(mut self, env: TargetEnv) -> Self {
        (self.settings.target_env, self.validation.target_env) = (Some(env), Some(env));
        self
    }

    /// Whether unused descriptors and push constants stay. Off by default.
    #[must_use]
    pub fn preserve_bindings(mut self, is_on: bool) -> Self {
        self.settings.preserve_bindings = is_on;
        self
    }

    /// Whether every variable that an entry point lists stays. Off by default.
    #[must_use]
    pub fn preserve_interface(mut self, is_on: bool) -> Self {
        self.settings.preserve_interface = is_on;
        self
    }

    /// Whether unused specialization constants stay. Off by default.
    #[must_use]
    pub fn preserve_spec_constants(mut self, is_on: bool) -> Self {
        self.settings.preserve_spec_constants = is_on;
        self
    }

    /// Whether rewrites must keep every bit of every float. Off by default.
    #[must_use]
    pub fn strict_float(mut self, is_on: bool) -> Self {
        self.settings.strict_float = is_on;
        self
    }

    /// Whether the input and the output are validated. On by default.
    #[must_use]
    pub fn validate(mut self, is_on: bool) -> Self {
        self.skips_validation = !is_on;
        self
    }

    /// Whether validation has all the rules of a [full](crate::Validator::full) validator. Off by
    /// default.
    #[must_use]
    pub fn full_validation(mut self, is_on: bool) -> Self {
        self.validation.is_full = is_on;
        self
    }

    /// Whether input and output are run in the interpreter and compared. A difference is then an
    /// [`ErrorKind::Different`] that names the rewrite at fault. Off by default.
    #[must_use]
    pub fn verify(mut self, is_on: bool) -> Self {
        self.verifies = is_on;
        self
    }

    /// Whether a large module's functions may be spread over threads. On by default.
    #[must_use]
    pub fn parallel(mut self, is_on: bool) -> Self {
        self.is_serial = !is_on;
        self
    }

    /// The names of the passes that will run, in order, with recipes spelled out.
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.pass.name())
    }

    /// As [`run`](Self::run), on the caller's pool. rayon's global pool is never started.
    ///
    /// ```
    /// # use spvopt::{Optimizer, Recipe};
    /// # let source = include_bytes!("../../examples/tint.spvasm");
    /// # let words = spvopt::assemble(source)?;
    /// let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    /// let optimizer = Optimizer::new().recipe(Recipe::Performance);
    /// assert_eq!(optimizer.run_in(&pool, &words)?.words, optimizer.run(&words)?.words);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run_in(&self, pool: &rayon::ThreadPool, words: &[u32]) -> Result<Optimized, Error> {
        pool.install(|| self.run(words))
    }

    /// As [`run`](Self::run), on the bytes of a `.spv` file, which need no alignment.
    pub fn run_bytes(&self, bytes: &[u8]) -> Result<Optimized, Error> {
        let words = crate::binary::words_from_bytes(bytes);
        self.run(&words.map_err(Error::unreadable)?)
    }

    pub(crate) fn without_fast_paths(mut self) -> Self {
        self.settings.fast_paths = crate::ir::FastPaths::Off;
        self
    }

    /// Whether a run fills [`Optimized::log`].
    #[cfg(feature = "cli")]
    pub(crate) fn writes_log(&self) -> bool {
        self.settings.reports_stats || self.prints
    }
}

impl Optimized {
    /// The module as the bytes of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        crate::binary::bytes_from_words(&self.words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_method_does_what_its_flag_does() {
        let new = Optimizer::new;
        for (built, flag) in [
            (new().recipe(Recipe::Size), "-Os"),
            (new().recipe(Recipe::LegalizeHlsl), "--legalize-hlsl"),
            (new().target_env("vulkan1.2".parse().unwrap()), "--target-env=vulkan1.2"),
            (new().preserve_bindings(true), "--preserve-bindings"),
            (new().preserve_interface(true), "--preserve-interface"),
            (new().preserve_spec_constants(true), "--preserve-spec-constants"),
            (new().strict_float(true), "--strict-float"),
            (new().validate(false), "--skip-validation"),
            (new().full_validation(true), "--full-validation"),
            (new().verify(true), "--verify"),
            (new().parallel(false), "--serial"),
        ] {
            assert_ne!(built, new(), "{flag}");
            assert_eq!(built, new().flag(flag).unwrap(), "{flag}");
        }
    }

    #[test]
    fn an_option_is_not_a_pass() {
        let error = Optimizer::new().pass("skip-validation").unwrap_err();
        assert_eq!(error.to_string(), "no pass is named `skip-validation`");
    }
}
