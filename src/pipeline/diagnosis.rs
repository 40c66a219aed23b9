//! What `bisect` and `reduce` ask of an optimizer: runs whose faults are results, and not errors.

use super::bisection::Bisection;
use super::error::catching_panics;
use super::run::{self, read_known};
use super::{Error, ErrorKind, Optimized, Optimizer, Warning, legality};
use crate::ir::Module;
use crate::passes::PassId;
use crate::validate;

/// Why a run is not known to be right.
pub(crate) enum Fault {
    Different(String),
    Internal(String),
    /// The interpreter could not compare the input and the output.
    Undecided(String),
}

impl Fault {
    fn among(outcome: Result<Optimized, Error>) -> Result<Result<Vec<u32>, Self>, Error> {
        let of_warning = |warning| match warning {
            Warning::Internal(cause) => Some(Self::Internal(cause)),
            _ => None,
        };
        match outcome {
            Ok(Optimized { words, warnings, .. }) => {
                Ok(warnings.into_iter().find_map(of_warning).map_or(Ok(words), Err))
            }
            Err(error) => match error.kind() {
                ErrorKind::Different => Ok(Err(Self::Different(error.to_string()))),
                ErrorKind::Internal => Ok(Err(Self::Internal(error.to_string()))),
                _ => Err(error),
            },
        }
    }
}

impl Optimizer {
    pub(crate) fn validation(&self) -> &validate::Options {
        &self.validation
    }

    /// Runs without verifying.
    pub(crate) fn output_or_fault(&self, input: &[u32]) -> Result<Result<Vec<u32>, Fault>, Error> {
        Fault::among(Self { verifies: false, ..self.clone() }.run(input))
    }

    /// Runs and verifies, without the search for the rewrite at fault.
    pub(crate) fn find_fault(&self, input: &[u32]) -> Result<Option<Fault>, Error> {
        let outcome = Self { verifies: true, skips_blame: true, ..self.clone() }.run(input);
        // The first may only say that validation is partial.
        let expected = self.validation.shortfall();
        let mut warnings = outcome.iter().flat_map(|optimized| &optimized.warnings);
        let undecided = warnings.find_map(|warning| match warning {
            Warning::Unverified(why) if Some(why) != expected.as_ref() => Some(why.clone()),
            Warning::Unknown(why) => Some(why.clone()),
            _ => None,
        });
        Ok(Fault::among(outcome)?.err().or(undecided.map(Fault::Undecided)))
    }

    /// How many of the `total` rewrites it takes to make the module legal.
    pub(crate) fn rewrites_until_legal(&self, input: &[u32], total: u64) -> Result<u64, Error> {
        let is_legal = |module: &[u32]| legality::check(self, input, module).is_ok();
        if !self.legalizes || is_legal(input) {
            return Ok(0);
        }
        let mut bisection = Bisection::between(0, total);
        while let Some(count) = bisection.next() {
            let module = self.first_rewrites(input, count)?.module;
            bisection.record(count, Some(!module.is_ok_and(|module| is_legal(&module))));
        }
        Ok(bisection.bad)
    }

    /// Shows a valid module after each pass that changes it, with the name of that pass.
    pub(crate) fn watch_passes(
        &self,
        input: &[u32],
        show: &mut dyn FnMut(&str, &[u32]),
    ) -> Result<(), Error> {
        let mut module = read_known(input)?;
        let mut watcher = |pass: PassId, module: &Module| {
            run::write(self, module).map(|words| show(pass.name(), &words))
        };
        let mut driver = run::driver(self, &module);
        catching_panics(|| driver.run(&mut module, &self.steps, Some(&mut watcher)).map(drop))
    }
}
