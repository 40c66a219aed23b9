//! Writes what is outside functions.

use super::Writer;
use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Draft, Global, Head, Location, OperandTable, Ref, Section, Traits, View};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// A declaration that is not yet written, so nothing may name it yet.
    Awaited,
    /// A pointer type that is still to be written, but has had its `OpTypeForwardPointer`.
    Announced,
    /// It is written, is being written, or is not a declaration.
    Settled,
}

impl Writer<'_> {
    pub(super) fn section(&mut self, section: Section) {
        for global in self.module.globals.section(section) {
            self.global(global);
        }
    }

    #[inline(never)]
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

    /// Keeps the section's order, but moves an operand up when it would come after its user. What a
    /// decoration names counts as an operand of its target.
    pub(super) fn declarations(&mut self) {
        let globals = &self.module.globals;
        let mut states = globals.operand_table(State::Settled);
        globals.section(Section::Declarations).for_each(|global| states[global] = State::Awaited);
        for root in globals.section(Section::Declarations) {
            let head = globals.head(root);
            if std::mem::replace(&mut states[root], State::Settled) == State::Settled {
                continue;
            }
            let mut is_ready = states[head.ty] != State::Awaited;
            if is_ready && self.plain_constant(root, head).is_some() {
                continue;
            }
            is_ready &=
                states.count_args(globals.inst(root), |&state| state == State::Awaited) == 0;
            is_ready &=
                !(head.is_decorated() && globals.traits(root).contains(Traits::NAMES_GLOBALS));
            if is_ready && head.op != Op::TypeForwardPointer {
                self.declaration(root);
            } else {
                self.declaration_after_operands(root, &mut states);
            }
        }
    }

    #[inline(never)]
    fn declaration_after_operands(
        &mut self,
        root: Global,
        states: &mut OperandTable<Global, State>,
    ) {
        let globals = &self.module.globals;
        let mut stack = vec![(root, 0)];
        while let Some((global, checked)) = stack.pop() {
            let draft = globals.draft(global);
            let named = globals.decorations(global).iter().flat_map(|decoration| decoration.refs());
            let operands = draft.args.iter().copied().chain([draft.ty]).chain(named);
            let operands = operands.enumerate().skip(checked);
            let missing =
                operands.filter_map(|(i, arg)| Some((i, arg.global()?))).find(|&(_, operand)| {
                    states[operand] == State::Awaited && !self.may_precede(&draft, operand)
                });
            if let Some((index, operand)) = missing {
                states[operand] = State::Settled;
                stack.extend([(global, index + 1), (operand, 0)]);
                continue;
            }
            if let (Op::TypeForwardPointer, &[pointer]) = (draft.op, draft.args)
                && states[pointer] == State::Awaited
            {
                states[pointer] = State::Announced;
            }
            self.declaration(global);
        }
    }

    /// A fast path for one-word constants with nothing attached, which make up most of some
    /// modules.
    #[inline]
    fn plain_constant(&mut self, global: Global, head: Head) -> Option<()> {
        let (globals, Head { op, ty, .. }) = (&self.module.globals, head);
        (op == Op::Constant && !head.is_decorated() && !globals.has_locations()).then_some(())?;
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
            Op::ExtInstWithForwardRefsKHR if user.set.is_debug_info() => names_debug_info,
            Op::ExtInstWithForwardRefsKHR => {
                self.module.globals.inst(operand).set.is_non_semantic()
            }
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
