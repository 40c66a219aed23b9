//! Writes what is outside functions.

use super::Writer;
use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Draft, Global, Head, Location, Ref, Section, View};

impl Writer<'_> {
    pub(super) fn section(&mut self, section: Section) {
        for global in self.module.globals.section(section) {
            self.global(global);
        }
    }

    pub(super) fn global(&mut self, global: Global) {
        let (inst, ty) = (self.module.globals.inst(global), self.module.globals.type_of(global));
        let result = if inst.op.has_result() { self.ids.of_result(global, inst.id) } else { 0 };
        match inst.op {
            Op::Source => self.source(&inst.draft(ty)),
            _ if inst.set.is_debug_info() && inst.literals() == [debug::SOURCE] => {
                self.debug_source(&inst.draft(ty), result)
            }
            _ => self.stored(inst, ty, result),
        }
    }

    /// Strings go first, since a pass may have added one for a source to name.
    pub(super) fn sources(&mut self) {
        let globals = &self.module.globals;
        for wants_strings in [true, false] {
            for global in globals.section(Section::Sources) {
                if (globals.op(global) == Op::String) == wants_strings {
                    self.global(global);
                }
            }
        }
    }

    fn source(&mut self, source: &Draft) {
        let (language_and_version, text) = source.literals.split_at(2);
        let mut parts = text.split_inclusive(|word| word.to_le_bytes().contains(&0));
        let first = [language_and_version, parts.next().unwrap_or_default()].concat();
        self.instruction(&source.literals(&first), 0);
        parts.for_each(|part| self.raw(Op::SourceContinued, &[part]));
    }

    fn debug_source(&mut self, source: &Draft, result: u32) {
        let (first, continuations) = source.args.split_at(source.args.len().min(3));
        self.instruction(&Draft { args: first, ..*source }, result);
        for &text in continuations {
            let (args, id) = ([first[0], text], self.ids.fresh());
            let literals = [debug::SOURCE_CONTINUED];
            self.instruction(&Draft::extended(source.set, source.ty, &args, &literals), id);
        }
    }

    /// Keeps the section's order, but moves an operand up when it would come after its user.
    pub(super) fn declarations(&mut self) {
        let globals = &self.module.globals;
        // Whether a global is a declaration that no instruction so far may name.
        let mut is_awaited = globals.table(false);
        globals.section(Section::Declarations).for_each(|global| is_awaited[global] = true);
        let mut is_started = globals.operand_table(false);
        is_started[Ref::NONE] = true;
        let mut stack: Vec<(Global, usize)> = Vec::new();
        for root in globals.section(Section::Declarations) {
            if std::mem::replace(&mut is_started[root], true) {
                continue;
            }
            let mut is_ready = is_started[globals.type_of(root)];
            if is_ready && self.plain_constant(root).is_some() {
                continue;
            }
            globals.inst(root).for_each_padded(|arg| is_ready &= is_started[arg]);
            if is_ready && globals.op(root) != Op::TypeForwardPointer {
                self.declaration(root);
            } else {
                stack.push((root, 0));
            }
            while let Some((global, checked)) = stack.pop() {
                let draft = globals.draft(global);
                let operands = draft.args.iter().chain([&draft.ty]).enumerate().skip(checked);
                let mut missing = operands.filter_map(|(i, arg)| Some((i, arg.global()?)));
                let missing = missing.find(|&(_, operand)| {
                    is_awaited[operand]
                        && !is_started[operand]
                        && !self.may_precede(&draft, operand)
                });
                if let Some((index, operand)) = missing {
                    is_started[operand] = true;
                    stack.extend([(global, index + 1), (operand, 0)]);
                    continue;
                }
                if let (Op::TypeForwardPointer, Some(pointer)) =
                    (draft.op, globals.arg(global, 0).global())
                {
                    is_awaited[pointer] = false;
                }
                self.declaration(global);
            }
        }
    }

    /// A quick way for what some modules mostly are: one-word constants with nothing attached.
    #[inline(always)]
    fn plain_constant(&mut self, global: Global) -> Option<()> {
        let globals = &self.module.globals;
        let Head { op, ty, is_decorated, .. } = globals.head(global);
        (op == Op::Constant && !is_decorated && !globals.has_locations()).then_some(())?;
        let (inst, ty) = (globals.inst(global), Some(self.ids.known(ty)).filter(|&id| id != 0)?);
        let &[word] = inst.literals() else { return None };
        let result = self.ids.of_result(global, inst.id);
        self.out.extend_from_slice(&[4 << 16 | Op::Constant.code(), ty, result, word]);
        Some(())
    }

    fn declaration(&mut self, global: Global) {
        if self.module.globals.has_locations() {
            self.locate(self.module.globals.origin(global).location);
        }
        self.global(global);
    }

    /// Whether `user` may stand before this operand of it.
    fn may_precede(&self, user: &Draft, operand: Global) -> bool {
        let names_debug_info =
            self.module.globals.inst(operand).debug_kind() > Some(debug::INFO_NONE);
        match user.op {
            Op::TypeForwardPointer => true,
            Op::ExtInstWithForwardRefsKHR => names_debug_info,
            _ => {
                names_debug_info && matches!(user.set, ExtSet::DebugInfo | ExtSet::OpenClDebugInfo)
            }
        }
    }

    /// Writes the lines and scope that put the next instruction at `location`.
    #[inline]
    pub(super) fn locate(&mut self, location: Location) {
        if location != self.location {
            self.relocate(location);
        }
    }

    fn relocate(&mut self, location: Location) {
        let old = std::mem::replace(&mut self.location, location);
        self.switch_attribute(old.scope, location.scope, debug::NO_SCOPE);
        self.switch_attribute(old.debug_line, location.debug_line, debug::NO_LINE);
        self.switch_attribute(old.line, location.line, debug::NO_LINE);
    }

    /// A deleted line or scope counts as none.
    fn switch_attribute(&mut self, old: Ref, new: Ref, ending: u32) {
        if old == new {
            return;
        }
        let globals = &self.module.globals;
        let (old, new) = (globals.draft(old), globals.draft(new));
        let ending = [ending];
        let draft = match (old.op, new.op) {
            (Op::Nop, Op::Nop) => return,
            (Op::Line, Op::Nop) => Draft::untyped(Op::NoLine, &[]),
            (_, Op::Nop) => Draft::extended(old.set, old.ty, &old.args[..1], &ending),
            _ => new,
        };
        let result = if draft.op.has_result() { self.ids.fresh() } else { 0 };
        self.instruction(&draft, result);
    }
}
