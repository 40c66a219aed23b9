//! Rewrite rules, by opcode family.
//!
//! A rule only looks, and describes a result that is never worse than its input. A float rule names
//! the freedoms that it needs, of every instruction that it matches.

mod bits;
mod composite;
mod constant;
mod conversion;
mod cue;
mod float;
mod glsl;
mod integer;
mod lanes;
mod logic;
mod pointer;

use std::sync::LazyLock;

pub use constant::fold;
use cue::Cue;

use super::term::Term;
use crate::analysis::{Float, Lists};
use crate::eval;
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::ir::{DecorationSets, Draft, Editor, Head, Inst, Local, Ref, Traits, Type, View};
use crate::passes::Context;

/// What the operands must show for a rule to be worth asking, and the rule.
type Rule = (Cue, fn(&Site) -> Option<Term>);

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

struct Index {
    /// For each opcode, its rules in order, each with the bit of its family.
    rules: Lists<(u32, Rule)>,
    /// For each opcode, all the cues of its rules.
    cues: [Cue; Op::ALL.len()],
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let (mut entries, mut cues) = (Vec::new(), [Cue::NONE; _]);
    for (index, family) in FAMILIES.iter().enumerate() {
        for op in Op::ALL {
            for &rule in (family.rules)(op) {
                entries.push((op as u32, (1 << index, rule)));
                cues[op as usize] = rule.0.or(cues[op as usize]);
            }
        }
    }
    Index { rules: Lists::group(&entries), cues }
});

/// The rules that the settings leave on.
pub struct Enabled {
    index: &'static Index,
    families: u32,
    freedoms: Float,
}

impl Enabled {
    pub fn new(cx: &Context) -> Self {
        let is_on = |family: &Family| u32::from(!cx.settings.is_disabled(family.name));
        let families = FAMILIES.iter().rev().fold(0, |bits, family| bits << 1 | is_on(family));
        Self { index: &INDEX, families, freedoms: cx.float_freedoms() }
    }

    #[inline(always)]
    pub fn apply(&self, ed: &Editor, cx: &Context, inst: Local, it: Inst) -> Option<Term> {
        let cue = Cue::of(ed, it);
        let [a, b, ..] = it.few_args().padded;
        let may_fold = a.local().is_none() & b.local().is_none() & !it.op.is_access_chain();
        if may_fold | cue.meets(self.index.cues[it.op as usize]) {
            return self.ask(ed, cx, inst, cue, may_fold);
        }
        None
    }

    #[inline(never)]
    fn ask(
        &self,
        ed: &Editor,
        cx: &Context,
        inst: Local,
        cue: Cue,
        may_fold: bool,
    ) -> Option<Term> {
        let draft @ Draft { op, ty, args, literals, .. } =
            ed.local(inst).draft(ed.local_type(inst));
        if may_fold
            && args.iter().all(|arg| arg.local().is_none())
            && let Some(constant) = fold(ed, cx, &draft)
        {
            return Some(constant);
        }
        // Rules look through instructions, and would lose the mark.
        if ed.traits(inst).contains(Traits::NON_UNIFORM) {
            return None;
        }
        let cue = cue.refined(self.index.cues[op as usize], ed, args);
        let site = Site { ed, cx, freedoms: self.freedoms, inst, op, ty, args, literals };
        let mut rules = self.index.rules.get(op as u32).iter();
        rules.find_map(|&(family, (needed, rule))| {
            (cue.meets(needed) & (self.families & family != 0)).then(|| rule(&site))?
        })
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

/// What is marked `NonUniform` is opaque, so that no rule can reach around it.
impl View for Site<'_> {
    #[inline(always)]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let inst = self.ed.inst(value);
        let is_opaque = !inst.decorations.is_empty()
            && self.decoration_sets().traits(inst.decorations).contains(Traits::NON_UNIFORM);
        if is_opaque { Inst::dead() } else { inst }
    }

    #[inline(always)]
    fn head(&self, value: impl Into<Ref>) -> Head {
        self.ed.head(value)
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
    #[inline(always)]
    fn with_constant(&self, value: Ref, op: Op) -> Option<(Ref, Ref)> {
        self.constant_last(self.defined_by(value, op)?, op)
    }

    /// As `with_constant`, of the site itself.
    #[inline(always)]
    fn own_constant(&self) -> Option<(Ref, Ref)> {
        self.constant_last(self.operands()?, self.op)
    }

    #[inline(always)]
    fn constant_last(&self, [a, b]: [Ref; 2], op: Op) -> Option<(Ref, Ref)> {
        if self.is_constant(b) {
            Some((a, b))
        } else {
            (self.is_constant(a) && op.is_commutative()).then_some((b, a))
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
        constant::arithmetic(self, self.cx, &Draft::new(op, ty, constants))
    }

    /// The value of a float constant that is the same in every lane.
    #[inline(always)]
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
