//! Divides steps into module passes and phases, as the run comes to them.
//!
//! A module pass ends a phase, and with it the functions' cached analyses. So one that is sure to find
//! no work is left out, and the phase goes on.

use super::step::Step;
use crate::ir::Module;

pub enum Work<'s> {
    OnModule(&'s Step),
    Phase(Vec<&'s Step>),
}

impl<'s> Work<'s> {
    pub fn steps(&self) -> &[&'s Step] {
        match self {
            Self::OnModule(step) => std::slice::from_ref(step),
            Self::Phase(steps) => steps,
        }
    }
}

pub struct Schedule<'s> {
    to_come: &'s [Step],
    /// The module passes that were left out of the latest work.
    pub left_out: Vec<&'s Step>,
}

impl<'s> Schedule<'s> {
    pub fn new(steps: &'s [Step]) -> Self {
        Self { to_come: steps, left_out: Vec::new() }
    }

    /// `has_changed` says whether the work before has changed the module.
    pub fn next(&mut self, module: &Module, mut has_changed: bool) -> Option<Work<'s>> {
        let mut phase = Vec::new();
        self.left_out.clear();
        while let Some(step) = self.to_come.first() {
            if step.is_on_functions() {
                phase.extend((has_changed || !step.needs_change).then_some(step));
            } else if !(step.pass.row().may_have_work)(module) {
                self.left_out.push(step);
                has_changed = false;
            } else if phase.is_empty() {
                return self.to_come.split_off_first().map(Work::OnModule);
            } else {
                break;
            }
            self.to_come.split_off_first();
        }
        (!phase.is_empty()).then_some(Work::Phase(phase))
    }
}
