//! What an arena keeps of an instruction, and the view through which passes read it.

use super::operands::{List, Pool};
use super::{Brief, Decorations, Draft, Few, Head, Ref, Type};
use crate::grammar::{Effect, ExtSet, Glsl, Op};

/// What walks and sweeps read, kept where one index finds it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Front {
    pub head: Head,
    pub args: List<Ref>,
}

impl Front {
    pub const DEAD: Self = Self { head: Head::DEAD, args: List::EMPTY };
}

/// The rest of an instruction, which its key finds.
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
pub(super) struct Pools {
    pub args: Pool<Ref>,
    pub literals: Pool<u32>,
}

/// A read-only look at one instruction. Once inlined, it costs only the parts that are read.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    /// `Unknown` unless this is an extended instruction.
    pub set: ExtSet,
    pub effect: Effect,
    pub decorations: Decorations,
    /// As in [`Origin`].
    pub id: u32,
    args: &'a List<Ref>,
    literals: &'a List<u32>,
    pools: &'a Pools,
}

static NO_POOLS: Pools =
    Pools { args: Pool { words: Vec::new() }, literals: Pool { words: Vec::new() } };

impl<'a> Inst<'a> {
    #[inline(always)]
    pub(super) fn new(front: &'a Front, record: &'a Record, pools: &'a Pools) -> Self {
        let Front { head: Head { op, effect, .. }, ref args } = *front;
        let Record { set, decorations, id, ref literals } = *record;
        Self { op, set, effect, decorations, id, args, literals, pools }
    }

    /// What a deleted instruction, a block or [`Ref::NONE`] reads as.
    #[inline(always)]
    pub fn dead() -> Self {
        Self::new(&Front::DEAD, &Record::DEAD, &NO_POOLS)
    }

    #[inline(always)]
    pub fn args(self) -> &'a [Ref] {
        self.pools.args.get(self.args)
    }

    #[inline(always)]
    pub fn literals(self) -> &'a [u32] {
        self.pools.literals.get(self.literals)
    }

    /// The first four arguments.
    #[inline(always)]
    pub fn few_args(self) -> Few<Ref> {
        self.pools.args.few(self.args)
    }

    #[inline(always)]
    pub fn few_literals(self) -> Few<u32> {
        self.pools.literals.few(self.literals)
    }

    /// Whether `few_args` and `few_literals` are all that there is.
    #[inline(always)]
    pub fn is_brief(self) -> bool {
        self.args.is_few() && self.literals.is_few()
    }

    /// Visits every argument, and up to four operands that name nothing. It pays if `visit` has no
    /// branch.
    #[inline(always)]
    pub fn for_each_padded(self, mut visit: impl FnMut(Ref)) {
        let [a, b, c, d] = self.args.words;
        visit(a);
        visit(b);
        visit(c);
        visit(d);
        if !self.args.is_few() {
            for &arg in self.args() {
                visit(arg);
            }
        }
    }

    #[inline(always)]
    pub fn brief(self, head: Head) -> Option<Brief> {
        let Self { set, decorations, id, .. } = self;
        self.is_brief().then(|| {
            let (args, literals) = (self.few_args(), self.few_literals());
            Brief { head, set, decorations, id, args, literals }
        })
    }

    /// [`Ref::NONE`] past the end.
    #[inline(always)]
    pub fn arg(self, index: usize) -> Ref {
        self.args().get(index).copied().unwrap_or(Ref::NONE)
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
        if self.effect == Effect::Note { self.literal(0) } else { None }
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
