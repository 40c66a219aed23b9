//! Runs steps on a module.
//!
//! A run of function passes is one phase: each function goes through all of them, on any thread,
//! while the globals are frozen. What the functions asked for then joins the globals in function
//! order, so the output does not depend on threads. A watched run takes the same steps one at a
//! time, so that the module can be looked at between them.

use std::cell::RefCell;
use std::time::Instant;

use bumpalo::Bump;

use super::catalog::Action;
use super::recipes::{PassSet, Step};
use super::stats::Tally;
use super::{Error, ErrorKind};
use crate::analysis::{Analyses, Cached, Features, check_function};
use crate::hash::HashMap;
use crate::ir::{Checks, Editor, Function, Global, Module};
use crate::passes::size::module_words;
use crate::passes::{Context, ModuleContext, Notice, Refusal, Settings, control, finish, inline};

/// Called with each step that changed the module, and the module as it would then be written.
pub type Watcher<'a> = &'a mut dyn FnMut(&Step, &Module) -> Result<(), Error>;

pub struct Driver<'a> {
    pub settings: &'a Settings,
    pub is_serial: bool,
    /// Whether to check the IR and the cached analyses after every pass.
    pub checks: bool,
    /// Whether the input is known to keep the rules on types.
    pub is_well_typed: bool,
    /// One for each step, if they are wanted.
    pub tallies: Option<Vec<Tally>>,
    pub notices: RefCell<Vec<Notice>>,
    /// The first pass that was meant to change what the module does, and had something to change.
    pub meaning_changed_by: Option<&'static str>,
    features: Cached<Features>,
    /// Each function's revision before the first step.
    unedited: HashMap<Global, u64>,
}

impl<'a> Driver<'a> {
    pub fn new(settings: &'a Settings, module: &Module) -> Self {
        Self {
            settings,
            is_serial: false,
            checks: false,
            is_well_typed: false,
            tallies: None,
            notices: RefCell::default(),
            meaning_changed_by: None,
            features: Cached::default(),
            unedited: module
                .functions
                .iter()
                .map(|f| (f.declaration(), f.code_revision()))
                .collect(),
        }
    }

    fn context<'s>(&'s self, argument: Option<&'s str>) -> ModuleContext<'s> {
        let Self { settings, features, notices, .. } = self;
        ModuleContext { settings, argument, features, is_serial: self.is_serial, notices }
    }

    /// Whether any step edited the module, which is then ready to be written.
    pub fn run(
        &mut self,
        module: &mut Module,
        steps: &[Step],
        mut watcher: Option<Watcher>,
    ) -> Result<bool, Error> {
        let checks = Checks { reads: self.checks, types: self.checks && self.is_well_typed };
        module.functions.iter_mut().for_each(|function| function.set_checks(checks));
        let revision = module.revision();
        let mut first = 0;
        for steps in steps.chunk_by(|a, b| a.must_not_grow == b.must_not_grow) {
            let original = steps[0].must_not_grow.then(|| module.clone());
            self.run_in_order(module, steps, first, &mut watcher)?;
            if let Some(original) = original {
                self.keep_smaller(module, original);
            }
            first += steps.len();
        }
        let is_edited = module.revision() != revision;
        if is_edited {
            self.finish(module);
        }
        Ok(is_edited)
    }

    fn keep_smaller(&mut self, module: &mut Module, original: Module) {
        // Finishing may add code, so it comes before the weighing.
        self.finish(module);
        if module_words(module, self.settings) > module_words(&original, self.settings) {
            *module = original;
        }
    }

    /// `first` is the position of the first of these steps among all.
    fn run_in_order(
        &mut self,
        module: &mut Module,
        steps: &[Step],
        mut first: usize,
        watcher: &mut Option<Watcher>,
    ) -> Result<(), Error> {
        let is_function_step = |step: &Step| matches!(step.pass.action, Action::Function(_));
        for steps in steps.chunk_by(|a, b| is_function_step(a) && is_function_step(b)) {
            let changer = steps.iter().find(|step| !step.pass.keeps_meaning);
            let changer = changer.map(|step| (step.pass.name, module.revision()));
            match (&mut *watcher, steps) {
                (_, [step]) if !is_function_step(step) => {
                    let before = module.revision();
                    self.module_step(module, step, first)?;
                    if let Some(watcher) = watcher.as_mut().filter(|_| module.revision() != before)
                    {
                        watcher(step, &self.snapshot(module))?;
                    }
                }
                (Some(watcher), _) => self.watched_phase(module, steps, first, watcher)?,
                (None, _) => self.phase(module, steps, first)?,
            }
            if let Some((name, _)) = changer.filter(|&(_, before)| module.revision() != before) {
                self.meaning_changed_by.get_or_insert(name);
            }
            first += steps.len();
        }
        Ok(())
    }

    fn finish(&self, module: &mut Module) {
        let is_edited =
            |f: &Function| self.unedited.get(&f.declaration()) != Some(&f.code_revision());
        finish::finish(module, &self.context(None), is_edited);
    }

    fn snapshot(&self, module: &Module) -> Module {
        let mut copy = module.clone();
        self.finish(&mut copy);
        copy
    }

    fn module_step(
        &mut self,
        module: &mut Module,
        step: &Step,
        position: usize,
    ) -> Result<(), Error> {
        if self.settings.is_disabled(step.pass.name) {
            return Ok(());
        }
        let before =
            self.tallies.is_some().then(|| (Instant::now(), module.revision(), module.code_size()));
        let cx = self.context(step.argument.as_deref());
        match step.pass.action {
            Action::Module(pass) => pass(module, &cx),
            Action::Required(pass) => {
                pass(module, &cx).map_err(|refusal| refused(step, refusal))?
            }
            Action::Function(_) => unreachable!("function passes run in phases"),
        }
        if self.checks {
            if *cx.features(module) != Features::of(module) {
                return Err(broken(step, "the cached features would be served stale"));
            }
            let mut faults = Vec::new();
            cx.edit_each(module, |ed, cx| faults.extend(check_function(ed, cx.features, cx).err()));
            faults.first().map_or(Ok(()), |fault| Err(broken(step, fault)))?;
        }
        if let Some((tallies, (start, revision, size))) = self.tallies.as_mut().zip(before) {
            tallies[position].add(start, module.revision() != revision, size, module.code_size());
        }
        Ok(())
    }

    fn phase(&mut self, module: &mut Module, steps: &[Step], first: usize) -> Result<(), Error> {
        let features = self.context(None).features(module);
        let phase = Phase::new(self, &features, module, steps);
        let records = self.context(None).edit_and_adopt(module, |_, ed, scratch| {
            let mut progress = phase.start();
            let outcome =
                (0..steps.len()).try_for_each(|at| phase.step(ed, &mut progress, at, scratch));
            outcome.map(|()| progress.record)
        });
        for record in records {
            self.absorb(record?, first);
        }
        Ok(())
    }

    fn watched_phase(
        &mut self,
        module: &mut Module,
        steps: &[Step],
        first: usize,
        watcher: Watcher,
    ) -> Result<(), Error> {
        let features = self.context(None).features(module);
        let phase = Phase::new(self, &features, module, steps);
        let mut all_progress: Vec<Progress> =
            module.functions.iter().map(|_| phase.start()).collect();
        let mut scratch = Bump::new();
        for (at, step) in steps.iter().enumerate() {
            let before = module.revision();
            for (index, progress) in all_progress.iter_mut().enumerate() {
                module.edit(index, |ed| phase.step(ed, progress, at, &mut scratch))?;
            }
            if module.revision() != before {
                watcher(step, &self.snapshot(module))?;
            }
        }
        all_progress.into_iter().for_each(|progress| self.absorb(progress.record, first));
        Ok(())
    }

    fn absorb(&mut self, record: Record, first: usize) {
        self.notices.get_mut().extend(record.notices.into_inner());
        let totals = self.tallies.iter_mut().flat_map(|tallies| &mut tallies[first..]);
        totals.zip(&record.tallies).for_each(|(total, tally)| total.absorb(tally));
    }
}

/// What all functions of a phase share.
struct Phase<'a> {
    steps: &'a [Step],
    settings: &'a Settings,
    features: &'a Features,
    cleaned_later: Vec<Global>,
    functions_to_unroll: usize,
    checks: bool,
    keeps_tallies: bool,
}

/// One function's way through a phase.
struct Progress {
    analyses: Analyses,
    /// For each pass, those that have changed the function since it last ran. At first, all.
    changed_since: [PassSet; PassSet::BITS as usize],
    record: Record,
}

struct Record {
    notices: RefCell<Vec<Notice>>,
    tallies: Vec<Tally>,
}

impl<'a> Phase<'a> {
    fn new<'d: 'a>(
        driver: &Driver<'d>,
        features: &'a Features,
        module: &Module,
        steps: &'a [Step],
    ) -> Self {
        let is_early = steps.iter().any(|step| step.only_callees);
        let mut cleaned_later = if is_early { inline::cleaned_later(module) } else { Vec::new() };
        cleaned_later.sort_unstable();
        let functions_to_unroll = match &module.functions[..] {
            [_] => 1,
            functions => functions.iter().filter(|f| control::has_marked_loop(f)).count(),
        };
        Self {
            steps,
            settings: driver.settings,
            features,
            cleaned_later,
            functions_to_unroll,
            checks: driver.checks,
            keeps_tallies: driver.tallies.is_some(),
        }
    }

    fn start(&self) -> Progress {
        let tallies = vec![Tally::default(); if self.keeps_tallies { self.steps.len() } else { 0 }];
        let record = Record { notices: RefCell::default(), tallies };
        Progress { analyses: Analyses::default(), changed_since: [PassSet::MAX; _], record }
    }

    fn step(
        &self,
        ed: &mut Editor,
        progress: &mut Progress,
        at: usize,
        scratch: &mut Bump,
    ) -> Result<(), Error> {
        let step = &self.steps[at];
        let Progress { analyses, changed_since, record: Record { notices, tallies } } = progress;
        let &Step { number, repeats_after, .. } = step;
        let is_skipped = (changed_since[number] & repeats_after == 0 && step.argument.is_none())
            || !ed.has_body()
            || self.settings.is_disabled(step.pass.name)
            || (step.only_callees && self.cleaned_later.binary_search(&ed.declaration()).is_ok());
        let (Action::Function(pass), false) = (step.pass.action, is_skipped) else { return Ok(()) };

        let revision = ed.revision();
        let before = self.keeps_tallies.then(|| (Instant::now(), ed.size()));
        scratch.reset();
        let (settings, features, argument) =
            (self.settings, self.features, step.argument.as_deref());
        let functions_to_unroll = self.functions_to_unroll;
        pass(
            ed,
            &Context {
                settings,
                features,
                argument,
                scratch,
                analyses,
                notices,
                functions_to_unroll,
            },
        );
        ed.resolve_uses();
        if ed.revision() != revision {
            changed_since.iter_mut().for_each(|passes| *passes |= 1 << number);
        }
        changed_since[number] = 0;
        if let Some((start, size)) = before {
            tallies[at].add(start, ed.revision() != revision, size, ed.size());
        }
        if self.checks {
            check_function(ed, features, analyses).map_err(|fault| broken(step, &fault))
        } else {
            Ok(())
        }
    }
}

pub(super) fn broken(step: &Step, fault: &str) -> Error {
    Error::new(ErrorKind::Internal, format!("internal error after --{}: {fault}", step.pass.name))
}

fn refused(step: &Step, refusal: Refusal) -> Error {
    let (kind, cause) = match refusal {
        Refusal::Usage(cause) => (ErrorKind::Usage, cause),
        Refusal::Unsupported(cause) => (ErrorKind::Unsupported, cause),
        Refusal::UnsupportedAt(id, cause) => {
            return refused(step, Refusal::Unsupported(cause)).at_id(id);
        }
    };
    Error::new(kind, format!("--{}: {cause}", step.pass.name))
}
