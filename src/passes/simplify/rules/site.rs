//! What a rule sees: one instruction, and as much of the function as it may reach through.
//!
//! Two kinds of instruction are opaque, so that no rule can forget them:
//!
//! - One that is marked `NonUniform`, since reaching around it would lose the mark.
//! - One that computes at another precision than the site. A `RelaxedPrecision` site may cut its
//!   operands to 16 bits, so it must not take over full-precision work or the operands of that. A
//!   full-precision site cannot reason about the bits that relaxed work leaves.

use super::constant;
use crate::analysis::{Float, cannot_be_poison};
use crate::eval;
use crate::grammar::{Glsl, Op};
use crate::ir::{DecorationSets, Draft, Editor, Head, Inst, Local, Ref, Traits, Type, View};
use crate::passes::Context;
use crate::passes::precision::{fits_relaxed, is_relaxed};
use crate::passes::simplify::term::{MOST_SPLAT_LANES, Term};

pub struct Site<'a> {
    ed: &'a Editor<'a>,
    pub cx: &'a Context<'a>,
    /// Whether the module has any mark that can make an instruction opaque.
    has_marks: bool,
    pub inst: Local,
    pub op: Op,
    pub ty: Type,
    pub args: &'a [Ref],
    pub literals: &'a [u32],
}

impl<'a> Site<'a> {
    pub fn new(
        ed: &'a Editor<'a>,
        cx: &'a Context<'a>,
        inst: Local,
        Draft { op, ty, args, literals, .. }: Draft<'a>,
    ) -> Self {
        let marks = Traits::NON_UNIFORM | Traits::RELAXED;
        let has_marks = ed.decoration_sets().all_traits().intersects(marks);
        Self { ed, cx, has_marks, inst, op, ty, args, literals }
    }

    fn is_opaque(&self, value: Local) -> bool {
        self.ed.traits(value).contains(Traits::NON_UNIFORM)
            || (is_relaxed(self.ed, value) != is_relaxed(self.ed, self.inst)
                && !only_moves_values(self.ed.op(value)))
    }

    /// Whether the site's precision is enough for the constants that a rule has worked out.
    pub fn can_hold(&self, term: &Term) -> bool {
        let Term::Inst(new) = term else { return true };
        if !is_relaxed(self.ed, self.inst) || only_moves_values(new.op) {
            return true;
        }
        let is_count_too_large = new.op.is_shift() && matches!(new.args[1], Term::Splat(_, 16..));
        !is_count_too_large && new.args.iter().all(|arg| self.fits_relaxed(arg))
    }

    fn fits_relaxed(&self, operand: &Term) -> bool {
        match operand {
            &Term::Splat(ty, bits) => fits_relaxed(self, self.scalar_type(ty), bits),
            Term::Composite(_, parts) => parts.iter().all(|part| self.fits_relaxed(part)),
            Term::Inst(_) => self.can_hold(operand),
            Term::Same(_) | Term::Undef(_) | Term::Null(_) => true,
        }
    }
}

/// Looking through these changes no value, whatever their precision.
fn only_moves_values(op: Op) -> bool {
    use Op::*;
    let moves_parts =
        matches!(op, CompositeConstruct | CompositeExtract | CompositeInsert | VectorShuffle);
    moves_parts || matches!(op, CopyObject | CopyLogical | Undef) || op.is_access_chain()
}

impl View for Site<'_> {
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let value = value.into();
        if self.has_marks && value.local().is_some_and(|local| self.is_opaque(local)) {
            return Inst::dead();
        }
        self.ed.inst(value)
    }

    #[inline]
    fn head(&self, value: impl Into<Ref>) -> Head {
        self.ed.head(value)
    }

    #[inline]
    fn decoration_sets(&self) -> &DecorationSets {
        self.ed.decoration_sets()
    }
}

impl Site<'_> {
    /// Which instruction of GLSL.std.450 the site is.
    pub fn glsl(&self) -> Option<Glsl> {
        self.ed.local(self.inst).glsl()
    }

    /// The operands, without the import of an extended instruction.
    #[inline]
    pub fn operands<const N: usize>(&self) -> Option<[Ref; N]> {
        self.args.get(usize::from(self.op == Op::ExtInst)..)?.try_into().ok()
    }

    /// Tries `rule` on the two operands, and on them swapped if the opcode commutes.
    #[inline]
    pub fn either_way(&self, rule: impl Fn(Ref, Ref) -> Option<Term>) -> Option<Term> {
        let [a, b] = self.operands()?;
        rule(a, b).or_else(|| self.op.is_commutative().then(|| rule(b, a))?)
    }

    /// The operands of a binary `op`, with a constant one last if it commutes.
    #[inline]
    pub fn with_constant(&self, value: Ref, op: Op) -> Option<(Ref, Ref)> {
        self.constant_last(self.defined_by(value, op)?, op)
    }

    /// As `with_constant`, of the site itself.
    #[inline]
    pub fn own_constant(&self) -> Option<(Ref, Ref)> {
        self.constant_last(self.operands()?, self.op)
    }

    #[inline]
    fn constant_last(&self, [a, b]: [Ref; 2], op: Op) -> Option<(Ref, Ref)> {
        if self.is_constant(b) {
            Some((a, b))
        } else {
            (self.is_constant(a) && op.is_commutative()).then_some((b, a))
        }
    }

    /// A new instruction of the site's own type.
    pub fn make<T: Into<Term>>(&self, op: Op, args: impl IntoIterator<Item = T>) -> Term {
        Term::inst(op, self.ty, args)
    }

    /// A constant of the site's own type with these bits in every lane.
    pub fn splat(&self, bits: u64) -> Option<Term> {
        let scalar = self.scalar_type(self.ty);
        let is_number = self.op(scalar) == Op::TypeBool || self.all_ones(scalar).is_some();
        let can_be_written = bits == 0 || self.part_count(self.ty) <= Some(MOST_SPLAT_LANES);
        (is_number && can_be_written && self.cx.features.computes_with(self, self.ty))
            .then_some(Term::Splat(self.ty, bits))
    }

    /// `op` of constants, as a constant of type `ty`.
    pub fn compute(&self, op: Op, ty: Type, constants: &[Ref]) -> Option<Term> {
        constant::arithmetic(self, self.cx, &Draft::new(op, ty, constants))
    }

    /// The value of a float constant that is the same in every lane.
    #[inline]
    pub fn float_value(&self, value: Ref) -> Option<f64> {
        let bits = self.splat_bits(value)?;
        let scalar = self.inst(self.scalar_type(self.type_of(value)));
        match (scalar.op, scalar.literals()) {
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Some(eval::to_f64(bits, width as u8)),
            _ => None,
        }
    }

    pub fn cannot_be_poison(&self, value: Ref) -> bool {
        cannot_be_poison(self.ed, self.cx.features, value)
    }

    /// Whether the site may assume `needed`.
    pub fn allows(&self, needed: Float) -> bool {
        self.allows_of(self.inst.into(), needed)
    }

    pub fn allows_of(&self, value: Ref, needed: Float) -> bool {
        self.cx.grants(self.ed, value, needed)
    }
}
