//! What an arena keeps of an instruction, and the view through which passes read it.

use std::ops::Deref;

use super::operands::{FEW, Pool, Span};
use super::{Brief, Decorations, Draft, Few, Head, Ref, Type};
use crate::grammar::{Effect, ExtSet, Glsl, Op};

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub op: Op,
    /// `Unknown` unless this is an extended instruction.
    pub set: ExtSet,
    pub effect: Effect,
    pub decorations: Decorations,
    /// As in [`Origin`].
    pub id: u32,
    pub(super) args: Span,
    pub(super) literals: Span,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Operands {
    pub args: Pool<Ref>,
    pub literals: Pool<u32>,
}

/// A read-only look at one instruction.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub(super) record: &'a Record,
    pub(super) operands: &'a Operands,
}

static NO_OPERANDS: Operands = Operands { args: Pool::new(), literals: Pool::new() };
pub(super) static DEAD: Record = Record {
    op: Op::Nop,
    set: ExtSet::Unknown,
    effect: Effect::Pure,
    decorations: Decorations::NONE,
    id: 0,
    args: Span::EMPTY,
    literals: Span::EMPTY,
};

impl Deref for Inst<'_> {
    type Target = Record;

    #[inline]
    fn deref(&self) -> &Record {
        self.record
    }
}

impl<'a> Inst<'a> {
    /// What a deleted instruction, a block or [`Ref::NONE`] reads as.
    #[inline]
    pub fn dead() -> Self {
        Self { record: &DEAD, operands: &NO_OPERANDS }
    }

    #[inline(always)]
    pub fn args(self) -> &'a [Ref] {
        self.operands.args.get(self.record.args)
    }

    #[inline(always)]
    pub fn literals(self) -> &'a [u32] {
        self.operands.literals.get(self.record.literals)
    }

    /// The first four arguments.
    #[inline(always)]
    pub fn few_args(self) -> Few<Ref> {
        self.operands.args.few(self.record.args)
    }

    #[inline(always)]
    pub fn few_literals(self) -> Few<u32> {
        self.operands.literals.few(self.record.literals)
    }

    /// Whether `few_args` and `few_literals` are all that there is.
    #[inline(always)]
    pub fn is_brief(self) -> bool {
        self.record.args.is_few() & self.record.literals.is_few()
    }

    /// Visits every argument, and [`Ref::NONE`] up to four times. It pays if `visit` has no branch.
    #[inline(always)]
    pub fn for_each_padded(self, mut visit: impl FnMut(Ref)) {
        let [a, b, c, d] = self.few_args().padded;
        visit(a);
        visit(b);
        visit(c);
        visit(d);
        if !self.record.args.is_few() {
            for &arg in &self.args()[FEW..] {
                visit(arg);
            }
        }
    }

    #[inline(always)]
    pub fn brief(self, head: Head) -> Option<Brief> {
        let Record { set, decorations, id, .. } = *self.record;
        let (args, literals) = (self.few_args(), self.few_literals());
        self.is_brief().then_some(Brief { head, set, decorations, id, args, literals })
    }

    /// [`Ref::NONE`] past the end.
    #[inline]
    pub fn arg(self, index: usize) -> Ref {
        self.args().get(index).copied().unwrap_or(Ref::NONE)
    }

    #[inline]
    pub fn literal(self, index: usize) -> Option<u32> {
        self.literals().get(index).copied()
    }

    #[inline]
    pub fn glsl(self) -> Option<Glsl> {
        if self.set == ExtSet::Glsl { Glsl::from_u32(self.literal(0)?) } else { None }
    }

    /// The instruction's number, if it belongs to a debug information set.
    #[inline]
    pub fn debug_kind(self) -> Option<u32> {
        if self.effect == Effect::Note { self.literal(0) } else { None }
    }

    /// The arguments without the import of an extended instruction.
    pub fn operands(self) -> &'a [Ref] {
        self.args().get(usize::from(self.op == Op::ExtInst)..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn draft(self, ty: Type) -> Draft<'a> {
        let Record { op, set, decorations, .. } = *self.record;
        Draft { op, set, ty, args: self.args(), literals: self.literals(), decorations }
    }

    /// Whether the draft has this instruction's opcode, operands and decorations.
    #[inline]
    pub fn matches(self, draft: &Draft) -> bool {
        self.op == draft.op
            && self.decorations == draft.decorations
            && self.args().iter().eq(draft.args)
            && self.literals().iter().eq(draft.literals)
    }
}
