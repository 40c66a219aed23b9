//! The one way to run a pass, for the driver and for passes that nest others. It honours `--disable`,
//! counts for `--stats` and `--stop-after`, resolves aliases before and after, and makes the checks.

use super::{Action, Context, ModuleContext, PassId, Refusal};
use crate::analysis::{Features, check_function};
use crate::ir::{Editor, Module};

impl Context<'_> {
    /// Runs a function pass as the catalog has it.
    pub fn run(&self, ed: &mut Editor, pass: PassId) {
        let Some(Action::Function(work)) = pass.row().action else {
            panic!("--{} does not run on a function", pass.name());
        };
        self.run_as(ed, pass, work);
    }

    /// Runs `work`, which does that pass's job with other parameters.
    pub fn run_as(&self, ed: &mut Editor, pass: PassId, work: impl FnOnce(&mut Editor, &Context)) {
        if self.settings.is_disabled(pass) || !ed.has_body() || self.rewrites.have_stopped() {
            return;
        }
        let extent = |ed: &Editor| (ed.revision(), ed.size());
        let start = self.settings.reports_stats.then(|| self.log.borrow().start(extent(ed)));
        ed.resolve_uses();
        self.rewrites.enter(pass, || ed.revision());
        work(ed, self);
        ed.resolve_uses();
        self.rewrites.leave(|| ed.revision());
        if let Some(start) = start {
            self.log.borrow_mut().finish(pass, start, extent(ed));
        }
        if self.settings.checks {
            self.check(ed, pass);
        }
    }

    #[cold]
    pub fn check(&self, ed: &Editor, pass: PassId) {
        if let Err(fault) = check_function(ed, self.features, self.analyses) {
            self.log.borrow_mut().fault.get_or_insert((pass, fault));
        }
    }
}

impl ModuleContext<'_> {
    /// Runs a pass that cannot refuse, as the catalog has it.
    pub fn run(&self, module: &mut Module, pass: PassId) {
        let action = pass.row().action.filter(|action| !matches!(action, Action::Required(_)));
        let action = action.unwrap_or_else(|| panic!("--{} may refuse", pass.name()));
        self.run_as(module, pass, action).expect("only a required pass refuses");
    }

    pub fn run_as(&self, module: &mut Module, pass: PassId, action: Action) -> Result<(), Refusal> {
        if self.settings.is_disabled(pass) || self.rewrites.have_stopped() {
            return Ok(());
        }
        if let Action::Function(work) = action {
            self.edit_each(module, |ed, cx| cx.run_as(ed, pass, work));
            return Ok(());
        }
        let extent = |module: &Module| (module.revision(), module.code_size());
        let start = self.settings.reports_stats.then(|| self.log.borrow().start(extent(module)));
        self.rewrites.enter(pass, || module.revision());
        match action {
            Action::Function(_) => unreachable!("it has run on each function"),
            Action::Module(work) => work(module, self),
            Action::Required(work) => work(module, self)?,
        }
        self.rewrites.leave(|| module.revision());
        if let Some(start) = start {
            self.log.borrow_mut().finish(pass, start, extent(module));
        }
        if self.settings.checks {
            if *self.features(module) != Features::of(module) {
                let fault = "the cached features would be served stale".to_owned();
                self.log.borrow_mut().fault.get_or_insert((pass, fault));
            }
            self.edit_each(module, |ed, cx| cx.check(ed, pass));
        }
        Ok(())
    }
}
