//! Instructions as plain values, on their way into or out of an arena.

use super::{Decorations, Ref, Type};
use crate::grammar::{Effect, ExtSet, Glsl, Op, effect};

/// Where an instruction is in the source. Each part is an interned global that is in no section, so
/// deleting that global takes the attribute off every instruction at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// An `OpLine`.
    pub line: Ref,
    /// A `DebugLine`.
    pub debug_line: Ref,
    /// A `DebugScope`.
    pub scope: Ref,
}

impl Location {
    pub const NONE: Self = Self { line: Ref::NONE, debug_line: Ref::NONE, scope: Ref::NONE };

    #[inline]
    pub fn only_line(self) -> Self {
        Self { line: self.line, ..Self::NONE }
    }

    pub fn parts(self) -> [Ref; 3] {
        [self.line, self.debug_line, self.scope]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// The id in the input, or zero. Copies share it, and the first one written gets it.
    pub id: u32,
    pub location: Location,
}

/// An instruction to be added. Ids and literals are kept apart, each in binary order.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub op: Op,
    pub set: ExtSet,
    pub ty: Type,
    pub args: &'a [Ref],
    pub literals: &'a [u32],
    pub decorations: Decorations,
}

impl<'a> Draft<'a> {
    pub fn new(op: Op, ty: Type, args: &'a [Ref]) -> Self {
        Self { op, set: ExtSet::Unknown, ty, args, literals: &[], decorations: Decorations::NONE }
    }

    /// An instruction without a result type.
    pub fn untyped(op: Op, args: &'a [Ref]) -> Self {
        Self::new(op, Ref::NONE, args)
    }

    /// An `OpExtInst`, whose first argument is the import and whose first literal is the number.
    pub fn extended(set: ExtSet, ty: Type, args: &'a [Ref], literals: &'a [u32]) -> Self {
        Self { set, literals, ..Self::new(Op::ExtInst, ty, args) }
    }

    pub fn literals(self, literals: &'a [u32]) -> Self {
        Self { literals, ..self }
    }

    pub fn glsl(&self) -> Option<Glsl> {
        if self.set == ExtSet::Glsl { Glsl::from_u32(*self.literals.first()?) } else { None }
    }

    pub fn decorated(self, decorations: Decorations) -> Self {
        Self { decorations, ..self }
    }
}

/// The most often read fields of an instruction. They are stored in its row, so that reading them
/// needs no arena lookup.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// It outlives the instruction, so that debug information can still tell what it has lost.
    pub ty: Type,
    pub op: Op,
    pub effect: Effect,
    state: State,
}

/// The slotmap decides whether an instruction is live. This copy spares a lookup, and checked runs
/// compare the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Deleted,
    Plain,
    Decorated,
}

impl Head {
    /// What a deleted instruction, a block or [`Ref::NONE`] has. It matches no pattern.
    pub const DEAD: Self =
        Self { ty: Ref::NONE, op: Op::Nop, effect: Effect::Pure, state: State::Deleted };

    #[inline]
    pub fn new(ty: Type, op: Op, effect: Effect, decorations: Decorations) -> Self {
        let state = if decorations.is_empty() { State::Plain } else { State::Decorated };
        Self { ty, op, effect, state }
    }

    #[inline]
    pub(super) fn of(draft: &Draft) -> Self {
        let &Draft { op, set, ty, literals, decorations, .. } = draft;
        Self::new(ty, op, effect(op, set, literals), decorations)
    }

    #[inline]
    pub(super) fn deleted(self) -> Self {
        Self { ty: self.ty, ..Self::DEAD }
    }

    #[inline]
    pub fn is_live(self) -> bool {
        self.state != State::Deleted
    }

    #[inline]
    pub fn is_decorated(self) -> bool {
        self.state == State::Decorated
    }
}
