//! What an arena keeps of an instruction, and the view through which passes read it.

use super::aliases::{Aliases, NO_ALIASES};
use super::operands::{List, Overflow, Padded};
use super::{Decorations, Draft, Head, Ref, Type};
use crate::grammar::{Effect, ExtSet, Glsl, Op};

/// The part of an instruction that walks and scans read. It is stored in the row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Front {
    pub head: Head,
    pub args: List<Ref>,
}

impl Front {
    pub const DEAD: Self = Self { head: Head::DEAD, args: List::EMPTY };
}

/// The rest of an instruction. It is stored in the slotmap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub set: ExtSet,
    pub decorations: Decorations,
    pub id: u32,
    pub literals: List<u32>,
}

impl Record {
    pub const DEAD: Self =
        Self { set: ExtSet::Unknown, decorations: Decorations::NONE, id: 0, literals: List::EMPTY };
}

#[derive(Clone, Debug, Default)]
pub(super) struct Overflows {
    pub args: Overflow<Ref>,
    pub literals: Overflow<u32>,
}

/// A read-only look at one instruction. Once inlined, it costs only the parts that are read.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    /// `Unknown` unless this is an extended instruction.
    pub set: ExtSet,
    pub effect: Effect,
    pub decorations: Decorations,
    /// As in [`Origin`](super::Origin).
    pub id: u32,
    args: &'a List<Ref>,
    literals: &'a List<u32>,
    overflows: &'a Overflows,
    aliases: &'a Aliases,
}

static NO_OVERFLOWS: Overflows =
    Overflows { args: Overflow { words: Vec::new() }, literals: Overflow { words: Vec::new() } };

impl<'a> Inst<'a> {
    #[inline(always)]
    pub(super) fn new(front: &'a Front, record: &'a Record, overflows: &'a Overflows) -> Self {
        let Front { head: Head { op, effect, .. }, ref args } = *front;
        let Record { set, decorations, id, ref literals } = *record;
        Self { op, set, effect, decorations, id, args, literals, overflows, aliases: &NO_ALIASES }
    }

    #[inline(always)]
    pub(super) fn with_aliases(self, aliases: &'a Aliases) -> Self {
        Self { aliases, ..self }
    }

    /// What a deleted instruction, a block or [`Ref::NONE`] reads as.
    #[inline(always)]
    pub fn dead() -> Self {
        Self::new(&Front::DEAD, &Record::DEAD, &NO_OVERFLOWS)
    }

    /// The arguments as they are stored, which must name no alias. See [`Self::resolved_args`].
    #[inline(always)]
    #[track_caller]
    pub fn args(self) -> &'a [Ref] {
        self.aliases.assert_resolved(self.stored_args());
        self.stored_args()
    }

    #[inline(always)]
    pub(super) fn stored_args(self) -> &'a [Ref] {
        self.overflows.args.get(self.args)
    }

    /// Returns the arguments, with aliases followed.
    #[inline]
    pub fn resolved_args(self) -> impl DoubleEndedIterator<Item = Ref> + ExactSizeIterator + Clone {
        self.stored_args().iter().map(move |&arg| self.resolve(arg))
    }

    #[inline(always)]
    fn resolve(self, arg: Ref) -> Ref {
        if self.aliases.are_pending() { self.aliases.resolve(arg) } else { arg }
    }

    #[inline]
    pub fn arg_count(self) -> usize {
        self.args.len()
    }

    #[inline]
    pub fn literal_count(self) -> usize {
        self.literals.len()
    }

    /// Returns the first three of [`Self::args`], with [`Ref::NONE`] for those that are missing. It
    /// compiles to branchless code.
    #[inline(always)]
    pub fn first_args(self) -> [Ref; 3] {
        let [a, b, c, _] = self.padded_args().padded;
        [a, b, c]
    }

    #[inline(always)]
    pub fn literals(self) -> &'a [u32] {
        self.overflows.literals.get(self.literals)
    }

    /// The first four arguments.
    #[inline(always)]
    pub(super) fn padded_args(self) -> Padded<Ref> {
        self.aliases.assert_resolved(self.stored_args());
        self.overflows.args.padded(self.args)
    }

    /// The four words in the row. Those of a longer list name nothing.
    #[inline(always)]
    pub(super) fn row_args(self) -> [Ref; 4] {
        self.aliases.assert_resolved(self.stored_args());
        self.args.words
    }

    #[inline(always)]
    pub(super) fn padded_literals(self) -> Padded<u32> {
        self.overflows.literals.padded(self.literals)
    }

    /// Whether `padded_args` and `padded_literals` are all that there is.
    #[inline(always)]
    pub(super) fn is_short(self) -> bool {
        self.args.is_inline() && self.literals.is_inline()
    }

    /// Visits every argument, and up to four words of padding. This is faster than a loop over the
    /// arguments if `visit` is branchless.
    #[inline(always)]
    pub(super) fn for_each_padded(self, mut visit: impl FnMut(Ref)) {
        self.aliases.assert_resolved(self.stored_args());
        let [a, b, c, d] = self.args.words;
        visit(a);
        visit(b);
        visit(c);
        visit(d);
        if !self.args.is_inline() {
            for &arg in self.args() {
                visit(arg);
            }
        }
    }

    /// Returns one argument with aliases followed, or [`Ref::NONE`] past the end.
    #[inline(always)]
    pub fn arg(self, index: usize) -> Ref {
        self.stored_args().get(index).map_or(Ref::NONE, |&arg| self.resolve(arg))
    }

    #[inline(always)]
    pub fn literal(self, index: usize) -> Option<u32> {
        self.literals().get(index).copied()
    }

    #[inline(always)]
    pub fn glsl(self) -> Option<Glsl> {
        if self.set == ExtSet::Glsl { Glsl::from_u32(self.literal(0)?) } else { None }
    }

    /// The instruction's number, if it belongs to a debug information set.
    #[inline(always)]
    pub fn debug_kind(self) -> Option<u32> {
        if self.effect == Effect::Debug { self.literal(0) } else { None }
    }

    /// The arguments without the import of an extended instruction.
    #[inline(always)]
    pub fn operands(self) -> &'a [Ref] {
        self.args().get(usize::from(self.op == Op::ExtInst)..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn draft(self, ty: Type) -> Draft<'a> {
        let Self { op, set, decorations, .. } = self;
        Draft { op, set, ty, args: self.args(), literals: self.literals(), decorations }
    }

    /// Whether the draft has this instruction's opcode, operands and decorations.
    #[inline(always)]
    pub fn matches(self, draft: &Draft) -> bool {
        self.op == draft.op
            && self.decorations == draft.decorations
            && self.args().iter().eq(draft.args)
            && self.literals().iter().eq(draft.literals)
    }
}
