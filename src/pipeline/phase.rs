//! One function's way through a run of function passes, which skips the repeats that have no work.

use std::cell::RefCell;

use bumpalo::Bump;

use super::step::Step;
use crate::analysis::{Analyses, Features};
use crate::ir::{Editor, Global, Module};
use crate::passes::{Action, Context, EXPANDERS, Log, PassId, Rewrites, Settings, control, inline};
use crate::sort::Sort;

/// What all functions of a phase share.
pub struct Phase<'a> {
    settings: &'a Settings,
    features: &'a Features,
    rewrites: Rewrites<'a>,
    /// Sorted.
    cleaned_later: Vec<Global>,
    functions_to_unroll: usize,
    has_positions: bool,
}

/// Edits that each give a pass little to do are worth its time once they are one in this many of the
/// function's instructions.
const WORTHWHILE_SHARE: u64 = 20;

/// Counts the passes that have run on a function. Zero stands for never.
type Time = u32;

/// What one pass has done to a function.
#[derive(Clone, Copy, Default)]
struct History {
    ran: Time,
    changed: Time,
    /// When a repeat was last considered. The answer stays "no" until some other pass has run.
    considered: Option<Time>,
    changed_control_flow: bool,
    edits: u64,
    /// The edits of the passes in `Repeats::after_enough` when it last began.
    edits_seen: u64,
}

pub struct Progress {
    analyses: Analyses,
    now: Time,
    passes: [History; PassId::ALL.len()],
    latest_change: Time,
}

impl Default for Progress {
    fn default() -> Self {
        let passes = [History::default(); _];
        Self { analyses: Analyses::default(), now: 0, passes, latest_change: 0 }
    }
}

impl Progress {
    fn of(&self, pass: PassId) -> &History {
        &self.passes[pass as usize]
    }

    fn has_changed_since(&self, passes: &[PassId], time: Time) -> bool {
        passes.iter().any(|&pass| self.of(pass).changed > time)
    }

    fn edits_of(&self, passes: &[PassId]) -> u64 {
        passes.iter().map(|&pass| self.of(pass).edits).sum()
    }

    /// Most steps of a recipe are repeats after the function has settled, so answers are kept.
    #[inline]
    fn admits(&mut self, step: &Step, enough_edits: impl FnOnce() -> u64) -> bool {
        if !step.is_in_recipe {
            return self.has_work_for(step, enough_edits());
        }
        let has_work = self.of(step.pass).considered != Some(self.now)
            && self.has_work_for(step, enough_edits());
        self.passes[step.pass as usize].considered = Some(self.now);
        has_work
    }

    #[inline(never)]
    fn has_work_for(&self, step: &Step, enough_edits: u64) -> bool {
        let own = self.of(step.pass);
        if own.ran > self.latest_change && !step.has_value() {
            return false;
        }
        let repeats = &step.pass.row().repeats;
        if step.is_in_recipe
            && repeats.wants_clean_code
            && self.has_changed_since(EXPANDERS, self.of(PassId::Simplify).ran)
        {
            return false;
        }
        if own.ran == 0 || step.has_value() {
            return true;
        }
        if !step.is_in_recipe || repeats.after.is_empty() {
            return self.latest_change > own.ran;
        }
        let edits = self.edits_of(repeats.after_enough) - own.edits_seen;
        self.has_changed_since(repeats.after, own.ran)
            || (repeats.after_own_control_flow && own.changed_control_flow)
            || edits >= enough_edits
    }

    fn record(&mut self, pass: PassId, before: Revisions, after: Revisions) {
        self.now += 1;
        let edits_seen = self.edits_of(pass.row().repeats.after_enough);
        let own = &mut self.passes[pass as usize];
        (own.ran, own.edits_seen) = (self.now, edits_seen);
        own.edits += after.code - before.code;
        own.changed_control_flow = after.control_flow != before.control_flow;
        if after.code != before.code {
            (own.changed, self.latest_change) = (self.now, self.now);
        }
    }
}

#[derive(Clone, Copy)]
struct Revisions {
    code: u64,
    control_flow: u64,
}

impl Revisions {
    fn of(ed: &Editor) -> Self {
        Self { code: ed.code_revision(), control_flow: ed.cfg_revision() }
    }
}

impl<'a> Phase<'a> {
    pub fn new(
        settings: &'a Settings,
        features: &'a Features,
        rewrites: Rewrites<'a>,
        module: &Module,
        steps: &[&Step],
    ) -> Self {
        let is_early = steps.iter().any(|step| step.only_callees);
        let mut cleaned_later = if is_early { inline::cleaned_later(module) } else { Vec::new() };
        cleaned_later.stable_sort();
        let functions_to_unroll = match &module.functions[..] {
            [_] => 1,
            functions => functions.iter().filter(|f| control::has_marked_loop(f)).count(),
        };
        let has_positions = features.has_pre_rasterization_stage();
        Self { settings, features, rewrites, cleaned_later, functions_to_unroll, has_positions }
    }

    /// How far a position is simplified must not depend on the amount of other code around it.
    fn enough_edits(&self, ed: &Editor) -> u64 {
        if self.has_positions { 1 } else { (ed.size() as u64).div_ceil(WORTHWHILE_SHARE).max(1) }
    }

    #[inline]
    pub fn leaves_out(&self, step: &Step, ed: &Editor) -> bool {
        step.only_callees && self.cleaned_later.binary_search(&ed.declaration()).is_ok()
    }

    #[inline]
    pub fn take(
        &self,
        step: &Step,
        ed: &mut Editor,
        progress: &mut Progress,
        log: &RefCell<Log>,
        scratch: &mut Bump,
    ) {
        if !self.leaves_out(step, ed) && progress.admits(step, || self.enough_edits(ed)) {
            self.run(step, ed, progress, log, scratch);
        }
    }

    #[inline(never)]
    fn run(
        &self,
        step: &Step,
        ed: &mut Editor,
        progress: &mut Progress,
        log: &RefCell<Log>,
        scratch: &mut Bump,
    ) {
        let Action::Function(work) = step.action() else {
            unreachable!("a phase has only function passes")
        };
        let Self { settings, features, rewrites, functions_to_unroll, .. } = *self;
        let (before, analyses) = (Revisions::of(ed), &progress.analyses);
        scratch.reset();
        let cx =
            Context { settings, features, scratch, analyses, log, rewrites, functions_to_unroll };
        cx.run_as(ed, step.pass, work);
        if step.pass == PassId::DeadCode {
            // Gaps come in bulk from this pass. Compacting after others too costs more than it saves.
            ed.compact_if_sparse();
            if settings.checks {
                cx.check(ed, step.pass);
            }
        }
        progress.record(step.pass, before, Revisions::of(ed));
    }
}
