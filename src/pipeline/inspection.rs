//! What a report needs to ask the passes about a module as this optimizer would run them.

use std::cell::RefCell;

use super::run::read_known;
use super::{Error, Optimizer};
use crate::analysis::Cached;
use crate::ir::Module;
use crate::passes::{ModuleContext, PassId, Rewrites};

impl Optimizer {
    /// The first of these passes that the flags ask for and do not disable.
    pub(crate) fn first_enabled(&self, passes: &[PassId]) -> Option<PassId> {
        let is_asked = |pass| self.steps.iter().any(|step| step.pass == pass);
        passes.iter().copied().find(|&pass| is_asked(pass) && !self.settings.is_disabled(pass))
    }

    /// Lends `look` a throwaway IR of `words`, which are in native byte order.
    pub(crate) fn examine<T>(
        &self,
        words: &[u32],
        look: impl FnOnce(&mut Module, &ModuleContext) -> T,
    ) -> Result<T, Error> {
        let (features, log) = (&Cached::default(), &RefCell::default());
        let rewrites = Rewrites::default();
        let cx =
            ModuleContext { settings: &self.settings, features, is_serial: true, log, rewrites };
        self.guarded(words, || Ok(look(&mut read_known(words)?, &cx)))
    }
}
