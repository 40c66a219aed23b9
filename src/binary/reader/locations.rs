//! Debug instructions that become attributes of others: lines, scopes and source continuations.

use super::Reader;
use crate::binary::{RawInst, ReadError};
use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Draft, Global, Intern, Ref, View};

impl<'w> Reader<'w> {
    /// If the instruction only sets the location of those after it, applies it and returns true.
    #[inline]
    pub(super) fn is_location(
        &mut self,
        inst: &RawInst<'w>,
        set: ExtSet,
    ) -> Result<bool, ReadError> {
        let number = if set.is_debug_info() { inst.inputs.get(1).copied() } else { None };
        match (inst.op, number) {
            (Op::Line, _) => self.location.line = self.intern_location(inst, set)?,
            (Op::NoLine, _) => self.location.line = Ref::NONE,
            (_, None) => return Ok(false),
            (_, Some(debug::LINE)) => self.location.debug_line = self.intern_location(inst, set)?,
            (_, Some(debug::NO_LINE)) => self.location.debug_line = Ref::NONE,
            (_, Some(debug::SCOPE)) => self.location.scope = self.intern_location(inst, set)?,
            (_, Some(debug::NO_SCOPE)) => self.location.scope = Ref::NONE,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn intern_location(&mut self, inst: &RawInst<'w>, set: ExtSet) -> Result<Ref, ReadError> {
        self.global_operands(inst, set)?;
        let op = if inst.op == Op::Line { Op::Line } else { Op::ExtInst };
        let draft = Draft::new(op, self.result_type(inst)?, &self.args).literals(&self.literals);
        Ok(self.module.globals.intern(Draft { set, ..draft }))
    }

    /// Appends a continuation, whose operands have just been split, to its source. As one entry,
    /// the two can never be separated.
    pub(super) fn continue_source(&mut self, inst: &RawInst, set: ExtSet) -> Option<Global> {
        let globals = &mut self.module.globals;
        let (source, more_args, more_literals) = match (inst.op, &self.literals[..]) {
            (Op::SourceContinued, text) => {
                let has_text = |&source: &Global| globals.literals(source).len() > 2;
                (self.last_sources[0].filter(has_text)?, &[][..], text)
            }
            (_, [debug::SOURCE_CONTINUED]) if set.is_debug_info() && self.args.len() == 2 => {
                let has_text = |&source: &Global| globals.args(source).len() > 2;
                (self.last_sources[1].filter(has_text)?, &self.args[1..], &[][..])
            }
            _ => return None,
        };
        globals.extend_operands(source, more_args, more_literals);
        Some(source)
    }
}
