//! The library's entry point.

use super::driver::Driver;
use super::error::catching_panics;
use super::stats::Stats;
use super::step::Step;
use super::{Error, ErrorKind, Warning, flags, run};
use crate::ir::Module;
use crate::passes::Settings;
use crate::{binary, validate};

/// A list of passes and options, which any number of threads may run at once.
///
/// ```
/// # let words = spvopt::assemble(include_bytes!("../../examples/tint.spvasm"))?;
/// let optimizer = spvopt::Optimizer::new().flag("-O")?;
/// let optimized = optimizer.run(&words)?;
/// assert!(optimized.changed && optimized.words.len() < words.len());
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Optimizer {
    pub(super) steps: Vec<Step>,
    pub(super) settings: Settings,
    pub(super) validation: validate::Options,
    /// Whether the module is printed after each pass that changes it.
    pub(super) prints: bool,
    pub(super) skips_validation: bool,
    pub(super) verifies: bool,
    /// Whether a difference is reported without the search for its rewrite.
    pub(super) skips_blame: bool,
    /// Whether the output must keep the rules that `validation` relaxes for HLSL front ends.
    pub(super) legalizes: bool,
    pub(super) always_rewrites: bool,
    pub(super) is_serial: bool,
}

/// The result of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The module, in the byte order of the input.
    pub words: Vec<u32>,
    /// Whether `words` differs from the input.
    pub changed: bool,
    /// What was left undone, and why.
    pub warnings: Vec<Warning>,
    /// The text that `--stats`, `--time-report` and `--print-all` ask for. Empty without them.
    pub log: String,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) stats: Stats,
}

impl Optimizer {
    /// An optimizer with no passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies one flag in spirv-opt's spelling, such as `-O` or `--target-env=vulkan1.2`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] for a flag that is unknown or whose value does not fit.
    pub fn flag(mut self, flag: &str) -> Result<Self, Error> {
        flags::apply(&mut self, flag).map(|()| self)
    }

    /// Optimizes a module of either byte order.
    ///
    /// A large module's functions are spread over the current rayon pool. The result is the same
    /// with any number of threads.
    pub fn run(&self, words: &[u32]) -> Result<Optimized, Error> {
        let native = binary::native_order(words);
        let mut optimized = self.guarded(&native, || run::run(self, &native))?;
        if native.first() != words.first() {
            optimized.swap_bytes();
        }
        Ok(optimized)
    }

    /// Only the passes, for the benchmarks. Returns whether any edited the module.
    pub(crate) fn transform(&self, module: &mut Module) -> Result<bool, Error> {
        let mut driver = Driver::new(&self.settings, module);
        driver.is_serial = self.is_serial;
        driver.run(module, &self.steps, None)
    }

    /// A run that is stopped may not have come to the end of legalization.
    pub(super) fn must_end_legal(&self) -> bool {
        self.legalizes && self.settings.stop_after.is_none()
    }

    /// The last guard: a panic is an error for this module alone. And if the module was not
    /// validated in full, a fault of ours may really be one of its own.
    pub(super) fn guarded<T>(
        &self,
        words: &[u32],
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        catching_panics(work).map_err(|error| match error.kind() {
            ErrorKind::Internal if self.skips_validation || self.legalizes => {
                validate::validate(words, &self.validation.with_right_types())
                    .map_or_else(|invalid| Error::invalid(&invalid), |()| error)
            }
            _ => error,
        })
    }
}
