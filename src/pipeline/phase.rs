//! One function's way through a run of function passes, which skips the repeats that have no work.

use std::cell::RefCell;

use bumpalo::Bump;

use super::step::Step;
use crate::analysis::{Analyses, Features};
use crate::ir::{Editor, Global, Module};
use crate::passes::{Action, Context, Log, PassId, Settings, control, inline};

/// What all functions of a phase share.
pub struct Phase<'a> {
    settings: &'a Settings,
    features: &'a Features,
    /// Sorted.
    cleaned_later: Vec<Global>,
    functions_to_unroll: usize,
}

/// Counts the passes that have run on a function. Zero stands for never.
type Time = u32;

pub struct Progress {
    analyses: Analyses,
    now: Time,
    /// For each pass, when it last ran and when it last changed the function.
    ran: [Time; PassId::ALL.len()],
    changed: [Time; PassId::ALL.len()],
    latest_change: Time,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            analyses: Analyses::default(),
            now: 0,
            ran: [0; _],
            changed: [0; _],
            latest_change: 0,
        }
    }
}

impl Progress {
    fn has_work_for(&self, step: &Step) -> bool {
        let ran = self.ran[step.pass as usize];
        if ran == 0 || step.has_value() {
            return true;
        }
        match step.pass.row().repeats_after {
            _ if self.latest_change <= ran => false,
            others @ [_, ..] if step.is_in_recipe => {
                others.iter().any(|&other| self.changed[other as usize] > ran)
            }
            _ => true,
        }
    }
}

impl<'a> Phase<'a> {
    pub fn new(
        settings: &'a Settings,
        features: &'a Features,
        module: &Module,
        steps: &[Step],
    ) -> Self {
        let is_early = steps.iter().any(|step| step.only_callees);
        let mut cleaned_later = if is_early { inline::cleaned_later(module) } else { Vec::new() };
        cleaned_later.sort_unstable();
        let functions_to_unroll = match &module.functions[..] {
            [_] => 1,
            functions => functions.iter().filter(|f| control::has_marked_loop(f)).count(),
        };
        Self { settings, features, cleaned_later, functions_to_unroll }
    }

    pub fn take(
        &self,
        step: &Step,
        ed: &mut Editor,
        progress: &mut Progress,
        log: &RefCell<Log>,
        scratch: &mut Bump,
    ) {
        let waits =
            step.only_callees && self.cleaned_later.binary_search(&ed.declaration()).is_ok();
        if waits || !progress.has_work_for(step) {
            return;
        }
        let Action::Function(work) = step.action() else {
            unreachable!("a phase has only function passes")
        };
        let Self { settings, features, functions_to_unroll, .. } = *self;
        let (revision, analyses) = (ed.revision(), &progress.analyses);
        scratch.reset();
        let cx = Context { settings, features, scratch, analyses, log, functions_to_unroll };
        cx.run_as(ed, step.pass, work);

        progress.now += 1;
        progress.ran[step.pass as usize] = progress.now;
        if ed.revision() != revision {
            progress.changed[step.pass as usize] = progress.now;
            progress.latest_change = progress.now;
        }
    }
}
