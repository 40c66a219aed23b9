//! Runs steps on a module.
//!
//! A run of function passes is one phase: each function goes through all of them, on any thread,
//! while the globals are frozen. What the functions asked for then joins the globals in function
//! order, so the output does not depend on threads. A watched run takes the same steps one at a
//! time, so that the module can be looked at between them.

use std::cell::RefCell;
use std::sync::Mutex;

use bumpalo::Bump;

use super::phase::{Phase, Progress};
use super::schedule::{Schedule, Work};
use super::step::Step;
use super::{Error, ErrorKind};
use crate::analysis::{Cached, Features};
use crate::hash::HashMap;
use crate::ir::{Checks, Function, Global, Module};
use crate::passes::size::module_words;
use crate::passes::{Counter, Log, ModuleContext, PassId, Refusal, Rewrites, Settings, finish};

/// Called with each pass that changed the module, and the module as it would then be written.
pub type Watcher<'a> = &'a mut dyn FnMut(PassId, &Module) -> Result<(), Error>;

pub struct Driver<'a> {
    pub settings: &'a Settings,
    pub is_serial: bool,
    /// Whether the input is known to keep the rules on types.
    pub is_well_typed: bool,
    pub log: RefCell<Log>,
    counter: Option<Mutex<Counter>>,
    /// The first pass that was meant to change what the module does, and had something to change.
    pub meaning_changed_by: Option<PassId>,
    features: Cached<Features>,
    /// Each function's revision before the first step.
    unedited: HashMap<Global, u64>,
}

impl<'a> Driver<'a> {
    pub fn new(settings: &'a Settings, module: &Module) -> Self {
        let revisions = module.functions.iter().map(|f| (f.declaration(), f.code_revision()));
        Self {
            settings,
            is_serial: false,
            is_well_typed: false,
            log: RefCell::default(),
            counter: Counter::for_settings(settings),
            meaning_changed_by: None,
            features: Cached::default(),
            unedited: revisions.collect(),
        }
    }

    fn context(&self) -> ModuleContext<'_> {
        let Self { settings, features, log, .. } = self;
        ModuleContext {
            settings,
            features,
            is_serial: self.is_serial,
            log,
            rewrites: self.rewrites(),
        }
    }

    fn rewrites(&self) -> Rewrites<'_> {
        Rewrites(self.counter.as_ref())
    }

    /// The count of a run that has ended, if the settings asked for one.
    pub fn take_counter(&mut self) -> Option<Counter> {
        self.counter.take()?.into_inner().ok()
    }

    /// Returns whether any step edited the module, which is then ready to be written.
    pub fn run(
        &mut self,
        module: &mut Module,
        steps: &[Step],
        mut watcher: Option<Watcher>,
    ) -> Result<bool, Error> {
        let reads = self.settings.checks;
        let checks = Checks { reads, types: reads && self.is_well_typed };
        module.functions.iter_mut().for_each(|function| function.set_checks(checks));
        let revision = module.revision();
        for steps in steps.chunk_by(|a, b| a.must_not_grow == b.must_not_grow) {
            let original = steps[0].must_not_grow.then(|| module.clone());
            self.run_in_order(module, steps, &mut watcher)?;
            if let Some(original) = original {
                self.keep_smaller(module, original);
            }
        }
        let is_edited = module.revision() != revision;
        if is_edited {
            self.finish(module);
        }
        Ok(is_edited)
    }

    fn keep_smaller(&self, module: &mut Module, original: Module) {
        // Finishing may add code, so it comes before the weighing.
        self.finish(module);
        if module_words(module, self.settings) > module_words(&original, self.settings)
            && self.rewrites().allow(None)
        {
            *module = original;
        }
    }

    fn run_in_order(
        &mut self,
        module: &mut Module,
        steps: &[Step],
        watcher: &mut Option<Watcher>,
    ) -> Result<(), Error> {
        let (mut schedule, mut has_changed) = (Schedule::new(steps), false);
        while let Some(work) = schedule.next(module, has_changed) {
            let revision = module.revision();
            match (&work, &mut *watcher) {
                (Work::OnModule(step), watcher) => {
                    let outcome = self.context().run_as(module, step.pass, step.action());
                    outcome.map_err(|refusal| refused(step.pass, refusal))?;
                    self.report_fault()?;
                    if let Some(watcher) = watcher {
                        self.show(watcher, step.pass, module, revision)?;
                    }
                }
                (Work::Phase(steps), Some(watcher)) => {
                    self.watched_phase(module, steps, watcher)?
                }
                (Work::Phase(steps), None) => self.phase(module, steps)?,
            }
            if self.settings.checks && matches!(work, Work::Phase(_)) {
                debug_assert!(schedule.left_out.iter().all(|step| self.is_idle(step, module)));
            }
            has_changed = module.revision() != revision;
            let changer = work.steps().iter().find(|step| has_changed && !step.keeps_meaning());
            self.meaning_changed_by = self.meaning_changed_by.or(changer.map(|step| step.pass));
        }
        Ok(())
    }

    /// Whether the step would leave the module as it is.
    fn is_idle(&self, step: &Step, module: &Module) -> bool {
        let (mut copy, apart) = (module.clone(), Driver::new(self.settings, module));
        let revision = copy.revision();
        apart.context().run(&mut copy, step.pass);
        copy.revision() == revision
    }

    fn phase(&self, module: &mut Module, steps: &[&Step]) -> Result<(), Error> {
        let features = self.context().features(module);
        let phase = Phase::new(self.settings, &features, self.rewrites(), module, steps);
        let logs = self.context().edit_and_adopt(module, |_, ed, scratch| {
            if steps.iter().all(|step| phase.leaves_out(step, ed)) {
                return None;
            }
            let (mut progress, log) = (Progress::default(), RefCell::default());
            steps.iter().for_each(|step| phase.take(step, ed, &mut progress, &log, scratch));
            log.into_inner().boxed()
        });
        logs.into_iter().flatten().for_each(|log| self.log.borrow_mut().append(*log));
        self.report_fault()
    }

    fn watched_phase(
        &self,
        module: &mut Module,
        steps: &[&Step],
        watcher: Watcher,
    ) -> Result<(), Error> {
        let features = self.context().features(module);
        let phase = Phase::new(self.settings, &features, self.rewrites(), module, steps);
        let mut all_progress: Vec<_> =
            module.functions.iter().map(|_| Progress::default()).collect();
        let mut scratch = Bump::new();
        // Rewrites are numbered in the order of a run that is not watched, function by function.
        let together = self.settings.stop_after.map_or(all_progress.len().max(1), |_| 1);
        for (first, group) in (0..).step_by(together).zip(all_progress.chunks_mut(together)) {
            for step in steps {
                let before = module.revision();
                for (index, progress) in (first..).zip(&mut *group) {
                    module
                        .edit(index, |ed| phase.take(step, ed, progress, &self.log, &mut scratch));
                }
                self.report_fault()?;
                self.show(watcher, step.pass, module, before)?;
            }
        }
        Ok(())
    }

    /// Shows the watcher a finished copy of the module, if it has changed since that revision.
    fn show(
        &self,
        watcher: Watcher,
        pass: PassId,
        module: &Module,
        before: u64,
    ) -> Result<(), Error> {
        if module.revision() == before {
            return Ok(());
        }
        let mut copy = module.clone();
        self.finish(&mut copy);
        watcher(pass, &copy)
    }

    fn report_fault(&self) -> Result<(), Error> {
        self.log.borrow_mut().fault.take().map_or(Ok(()), |(pass, fault)| Err(broken(pass, &fault)))
    }

    fn finish(&self, module: &mut Module) {
        let is_edited =
            |f: &Function| self.unedited.get(&f.declaration()) != Some(&f.code_revision());
        finish::finish(module, &self.context(), is_edited);
    }
}

pub(super) fn broken(pass: PassId, fault: &str) -> Error {
    Error::new(ErrorKind::Internal, format!("internal error after --{}: {fault}", pass.name()))
}

fn refused(pass: PassId, refusal: Refusal) -> Error {
    let (kind, cause) = match refusal {
        Refusal::Usage(cause) => (ErrorKind::Usage, cause),
        Refusal::Unsupported(cause) => (ErrorKind::Unsupported, cause),
        Refusal::UnsupportedAt(id, cause) => {
            return refused(pass, Refusal::Unsupported(cause)).at_id(id);
        }
    };
    Error::new(kind, format!("--{}: {cause}", pass.name()))
}
