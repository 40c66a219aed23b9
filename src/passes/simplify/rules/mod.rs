//! Rewrite rules, by opcode family.
//!
//! A rule only looks, and describes a result that is never worse than its input. A float rule names
//! the freedoms that it needs, of every instruction that it matches.

mod composite;
mod constant;
mod conversion;
mod float;
mod glsl;
mod integer;
mod lanes;
mod logic;
mod pointer;

pub use constant::fold;

use super::term::Term;
use crate::analysis::Float;
use crate::eval;
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::ir::{DecorationSets, Draft, Editor, Inst, Local, Ref, Traits, Type, View};
use crate::passes::Context;
use crate::passes::constants::{evaluate, value_of};

type Rule = fn(&Site) -> Option<Term>;

pub struct Family {
    pub name: &'static str,
    rules: fn(Op) -> &'static [Rule],
}

pub const FAMILIES: [Family; 7] = [
    Family { name: "composite-rules", rules: composite::rules },
    Family { name: "float-rules", rules: float::rules },
    Family { name: "integer-rules", rules: integer::rules },
    Family { name: "logic-rules", rules: logic::rules },
    Family { name: "conversion-rules", rules: conversion::rules },
    Family { name: "glsl-rules", rules: glsl::rules },
    Family { name: "pointer-rules", rules: pointer::rules },
];

/// The rules that the settings leave on.
pub struct Enabled {
    families: [bool; FAMILIES.len()],
    freedoms: Float,
}

impl Enabled {
    pub fn new(cx: &Context) -> Self {
        let families = FAMILIES.each_ref().map(|family| !cx.settings.is_disabled(family.name));
        Self { families, freedoms: cx.float_freedoms() }
    }

    #[inline]
    pub fn apply(&self, ed: &Editor, cx: &Context, inst: Local) -> Option<Term> {
        let draft = ed.draft(inst);
        if draft.args.iter().all(|arg| arg.global().is_some())
            && let Some(constant) = fold(ed, cx, &draft)
        {
            return Some(constant);
        }
        // Rules look through instructions, and would lose the mark.
        if ed.traits(inst).contains(Traits::NON_UNIFORM) {
            return None;
        }
        let Draft { op, ty, args, literals, .. } = draft;
        let site = Site { ed, cx, freedoms: self.freedoms, inst, op, ty, args, literals };
        let mut enabled = FAMILIES.iter().zip(self.families).filter(|&(_, is_on)| is_on);
        enabled.find_map(|(family, _)| (family.rules)(op).iter().find_map(|rule| rule(&site)))
    }
}

/// The instruction that a rule is asked about, and the function around it.
pub struct Site<'a> {
    ed: &'a Editor<'a>,
    cx: &'a Context<'a>,
    freedoms: Float,
    inst: Local,
    op: Op,
    ty: Type,
    args: &'a [Ref],
    literals: &'a [u32],
}

impl View for Site<'_> {
    /// What is marked `NonUniform` is opaque, so that no rule can reach around it.
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let inst = self.ed.inst(value);
        let is_opaque = !inst.decorations.is_empty()
            && self.decoration_sets().traits(inst.decorations).contains(Traits::NON_UNIFORM);
        if is_opaque { Inst::dead() } else { inst }
    }

    #[inline]
    fn type_of(&self, value: impl Into<Ref>) -> Type {
        self.ed.type_of(value)
    }

    #[inline]
    fn decoration_sets(&self) -> &DecorationSets {
        self.ed.decoration_sets()
    }
}

impl Site<'_> {
    /// The operands, without the import of an extended instruction.
    #[inline]
    fn operands<const N: usize>(&self) -> Option<[Ref; N]> {
        self.args.get(usize::from(self.op == Op::ExtInst)..)?.try_into().ok()
    }

    /// Tries `rule` on the two operands, and on them swapped if the opcode commutes.
    #[inline]
    fn either_way(&self, rule: impl Fn(Ref, Ref) -> Option<Term>) -> Option<Term> {
        let [a, b] = self.operands()?;
        rule(a, b).or_else(|| self.op.is_commutative().then(|| rule(b, a))?)
    }

    /// The operands of a binary `op`, with a constant one last if it commutes.
    #[inline]
    fn with_constant(&self, value: impl Into<Ref>, op: Op) -> Option<(Ref, Ref)> {
        let [a, b] = self.defined_by(value, op)?;
        if self.is_constant(b) {
            Some((a, b))
        } else {
            (op.is_commutative() && self.is_constant(a)).then_some((b, a))
        }
    }

    /// A new instruction of the site's own type.
    fn make<T: Into<Term>>(&self, op: Op, args: impl IntoIterator<Item = T>) -> Term {
        Term::inst(op, self.ty, args)
    }

    /// A constant of the site's own type with these bits in every lane.
    fn splat(&self, bits: u64) -> Option<Term> {
        let is_number = self.is_scalar(self.scalar_type(self.ty));
        (is_number && self.cx.features.computes_with(self, self.ty))
            .then_some(Term::Splat(self.ty, bits))
    }

    /// `op` of constants, as a constant of type `ty`.
    fn compute(&self, op: Op, ty: Type, constants: &[Ref]) -> Option<Term> {
        let value =
            evaluate(self, self.cx, &Draft::new(op, ty, constants), |arg| value_of(self, arg))?;
        Some(Term::constant(self, ty, &value))
    }

    /// The value of a float constant that is the same in every lane.
    #[inline]
    fn float_value(&self, value: Ref) -> Option<f64> {
        let bits = self.splat_bits(value)?;
        let scalar = self.inst(self.scalar_type(self.type_of(value)));
        match (scalar.op, scalar.literals()) {
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Some(eval::to_f64(bits, width as u8)),
            _ => None,
        }
    }

    /// Whether the site may assume `needed`.
    fn allows(&self, needed: Float) -> bool {
        self.allows_of(self.inst.into(), needed)
    }

    fn allows_of(&self, value: Ref, needed: Float) -> bool {
        let traits = self.ed.traits(value);
        if traits.intersects(Traits::NO_CONTRACTION | Traits::OTHER) || self.cx.floats_are_strict()
        {
            return false;
        }
        let own = traits
            .contains(Traits::FAST_MATH)
            .then(|| self.ed.decoration(value, Decoration::FPFastMathMode));
        let granted = match own.flatten() {
            Some(&[mask]) if !self.cx.features.has_float_modes => Float::from_mode(mask),
            _ => self.freedoms,
        };
        !granted.is_empty() && granted.contains(needed)
    }
}
