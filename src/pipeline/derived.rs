//! What specializing and optimizing across stages have in common: both optimize a module as the
//! caller asks, edit the result, clean up after the edit, and verify against the original.

use super::recipes;
use super::step::Step;
use super::{Error, ErrorKind, Optimized, Optimizer, Warning};
use crate::interpret::{self, Finding, Verdict};
use crate::passes::PassId::{Unroll, UnrollShort, UnrollThrifty};

impl Optimizer {
    fn has_recipe(&self) -> bool {
        self.steps.iter().any(|step| step.is_in_recipe)
    }

    fn changer_of_meaning(&self) -> Option<&Step> {
        self.steps.iter().find(|step| !step.keeps_meaning())
    }

    /// Runs the caller's passes, after `-O` if they hold no recipe. Verifying is left for the end.
    pub(super) fn run_first(&self, words: &[u32]) -> Result<Optimized, Error> {
        if self.settings.stop_after.is_some() {
            let cause = "--stop-after is for a run that only optimizes: spvopt IN -o OUT";
            return Err(Error::new(ErrorKind::Usage, cause));
        }
        let recipe = if self.has_recipe() { Vec::new() } else { recipes::performance() };
        let steps = [&recipe[..], &self.steps].concat();
        let mut optimized = Self { steps, verifies: false, ..self.clone() }.run(words)?;
        // Both report the result of their own edits, which "left unchanged" would misdescribe.
        if let Some(Warning::Internal(fault)) = optimized.warnings.iter().find(|w| w.is_internal())
        {
            return Err(Error::new(ErrorKind::Internal, fault));
        }
        if let Some(step) = self.changer_of_meaning().filter(|_| self.verifies) {
            let why = format!("--{} is meant to change what the module does", step.pass.name());
            optimized.warnings.push(Warning::Unverified(why));
        }
        Ok(optimized)
    }

    /// The same options with other passes, for `run_on`. It unrolls only if the caller's recipe does.
    pub(super) fn follow_up(&self, mut steps: Vec<Step>) -> Self {
        let unrolls = |step: &Step| matches!(step.pass, Unroll | UnrollThrifty | UnrollShort);
        if self.has_recipe() && !self.steps.iter().any(unrolls) {
            steps.retain(|step| !unrolls(step));
        }
        let verifies = self.verifies && self.changer_of_meaning().is_none();
        Self { steps, verifies, always_rewrites: true, ..self.clone() }
    }

    pub(super) fn verify_options(&self) -> interpret::Options {
        let usual = interpret::Options::default();
        let tolerance = if self.settings.strict_float { 0.0 } else { usual.tolerance };
        interpret::Options { tolerance, ..usual }
    }
}

impl Optimized {
    /// Puts what an earlier run on the same module had to say in front.
    pub(super) fn add_earlier(&mut self, warnings: &[Warning], log: &str) {
        self.warnings.retain(|warning| !warnings.contains(warning));
        self.warnings.splice(..0, warnings.iter().cloned());
        self.log.insert_str(0, log);
    }

    pub(super) fn swap_bytes(&mut self) {
        self.words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
}

/// A difference is an error that names the `work`, and an open question a warning.
pub(super) fn judge(work: &str, verdict: &Verdict) -> Result<Option<Warning>, Error> {
    match verdict.finding {
        Finding::Same => Ok(None),
        Finding::Different(_) => {
            Err(Error::new(ErrorKind::Different, format!("{work} changed the result: {verdict}")))
        }
        _ => Ok(Some(Warning::Unverified(verdict.to_string()))),
    }
}
