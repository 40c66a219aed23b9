//! Rewrite rules, by opcode family.
//!
//! A rule only looks, and describes a result that is never worse than its input. A float rule names
//! the freedoms that it needs, of every instruction that it matches. What holds for all rules, such
//! as respect for precision, is enforced by the [`Site`] through which they look.

mod bits;
mod composite;
mod constant;
mod conversion;
mod float;
mod glsl;
mod integer;
mod lanes;
mod logic;
mod pointer;
mod prefilter;
mod site;

use std::sync::LazyLock;

pub use constant::fold;
use prefilter::Prefilter;
use site::Site;

use super::term::Term;
use crate::analysis::Lists;
use crate::grammar::{Glsl, Op};
use crate::ir::{Editor, FastPaths, Inst, Local, Traits, View};
use crate::passes::{Context, rule};

type Rewrite = fn(&Site) -> Option<Term>;

#[derive(Clone, Copy)]
struct Rule {
    /// What `--disable` and the proofs know it by.
    name: &'static str,
    rewrite: Rewrite,
    /// What the operands must show for the rule to be worth asking.
    prefilter: Prefilter,
    ops: &'static [Op],
    glsl: &'static [Glsl],
}

impl Rule {
    const fn new(
        name: &'static str,
        rewrite: Rewrite,
        prefilter: Prefilter,
        ops: &'static [Op],
    ) -> Self {
        Self { name, rewrite, prefilter, ops, glsl: &[] }
    }

    const fn glsl(name: &'static str, rewrite: Rewrite, glsl: &'static [Glsl]) -> Self {
        Self { name, rewrite, prefilter: Prefilter::ALWAYS, ops: &[], glsl }
    }
}

/// The rules of an opcode are asked in this order.
const FAMILIES: [(&str, &[Rule]); 7] = [
    ("composite-rules", composite::RULES),
    ("float-rules", float::RULES),
    ("integer-rules", integer::RULES),
    ("logic-rules", logic::RULES),
    ("conversion-rules", conversion::RULES),
    ("glsl-rules", glsl::RULES),
    ("pointer-rules", pointer::RULES),
];

/// Every rule, with the name of its family.
fn all_rules() -> impl Iterator<Item = (&'static str, &'static Rule)> {
    FAMILIES.into_iter().flat_map(|(family, rules)| rules.iter().map(move |rule| (family, rule)))
}

pub fn family_names() -> impl Iterator<Item = &'static str> {
    FAMILIES.into_iter().map(|(family, _)| family)
}

pub fn rule_names() -> impl Iterator<Item = &'static str> {
    all_rules().map(|(_, rule)| rule.name)
}

#[cfg(feature = "cli")]
pub fn family_of(name: &str) -> Option<&'static str> {
    all_rules().find(|(_, rule)| rule.name == name).map(|(family, _)| family)
}

/// One bit for each rule, in the order of `all_rules`.
pub type RuleSet = u128;

/// The rule of this name, or those of the family.
pub fn rules_named(name: &str) -> RuleSet {
    let rules = all_rules().zip(0u32..);
    let named = rules.filter(|&((family, rule), _)| name == family || name == rule.name);
    named.fold(0, |set, (_, number)| set | 1 << number)
}

struct Index {
    /// For each opcode, its rules in order, each with its number.
    by_op: Lists<(u32, &'static Rule)>,
    by_glsl: Lists<(u32, &'static Rule)>,
    /// For each opcode, all the prefilters of its rules.
    prefilters: [Prefilter; Op::ALL.len()],
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let (mut by_op, mut by_glsl, mut prefilters) = (Vec::new(), Vec::new(), [Prefilter::NONE; _]);
    prefilters[Op::ExtInst as usize] = Prefilter::ALWAYS;
    for (number, (_, rule)) in (0..).zip(all_rules()) {
        assert!(number < RuleSet::BITS, "a set must hold every rule");
        by_glsl.extend(rule.glsl.iter().map(|&glsl| (glsl as u32, (number, rule))));
        for &op in rule.ops {
            by_op.push((op as u32, (number, rule)));
            prefilters[op as usize] = rule.prefilter.or(prefilters[op as usize]);
        }
    }
    Index { by_op: Lists::group(&by_op), by_glsl: Lists::group(&by_glsl), prefilters }
});

/// The rules that the settings leave on.
pub struct Enabled {
    index: &'static Index,
    disabled: RuleSet,
    /// What every instruction is taken to show. With fast paths off, that is everything.
    assumed: Prefilter,
}

impl Enabled {
    pub fn new(cx: &Context) -> Self {
        let disabled = cx.settings.disabled_rules;
        let assumed = if cx.settings.fast_paths == FastPaths::On {
            Prefilter::NONE
        } else {
            Prefilter::ALWAYS
        };
        Self { index: &INDEX, disabled, assumed }
    }

    #[inline(always)]
    pub fn apply(&self, ed: &Editor, cx: &Context, inst: Local, it: Inst) -> Option<Term> {
        let prefilter = Prefilter::of(ed, it).or(self.assumed);
        let [a, b, _] = it.first_args();
        let may_fold = a.local().is_none() & b.local().is_none() & !it.op.is_access_chain();
        if may_fold | prefilter.meets(self.index.prefilters[it.op as usize]) {
            return self.ask(ed, cx, inst, prefilter, may_fold);
        }
        None
    }

    #[inline(never)]
    fn ask(
        &self,
        ed: &Editor,
        cx: &Context,
        inst: Local,
        prefilter: Prefilter,
        may_fold: bool,
    ) -> Option<Term> {
        let draft = ed.local(inst).draft(ed.local_type(inst));
        if may_fold
            && draft.args.iter().all(|arg| arg.local().is_none())
            && let Some(constant) = fold(ed, cx, &draft)
            && cx.may_apply(rule::FOLD_CONSTANTS)
        {
            return Some(constant);
        }
        let rules = match draft.glsl() {
            Some(glsl) => self.index.by_glsl.get(glsl as u32),
            None => self.index.by_op.get(draft.op as u32),
        };
        // Rules look through instructions, and would lose the mark.
        if rules.is_empty() || ed.traits(inst).contains(Traits::NON_UNIFORM) {
            return None;
        }
        let prefilter = prefilter
            .refined(self.index.prefilters[draft.op as usize], ed, draft.args)
            .or(self.assumed);
        let site = Site::new(ed, cx, inst, draft);
        rules.iter().find_map(|&(number, rule)| {
            let is_asked = prefilter.meets(rule.prefilter) && self.disabled >> number & 1 == 0;
            let term = is_asked.then(|| (rule.rewrite)(&site))?;
            term.filter(|term| site.can_hold(term) && cx.may_apply(rule.name))
        })
    }
}
