//! Booleans and selects. A select stops the poison of the value that it does not choose, and
//! logical operations do not, so a select goes only if that value cannot be poison.

use super::{Prefilter, Rule, Site};
use crate::grammar::Op::{self, *};
use crate::grammar::Version;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const NEGATION: Prefilter = Prefilter::from(&[LogicalNot]);
const CHOICE: Prefilter = Prefilter::from(&[Select]);
const CONSTRUCT: Prefilter = Prefilter::from(&[CompositeConstruct]);

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::new("negate-condition", negate_operand, Prefilter::ALWAYS, &[LogicalNot]),
    Rule::new("logic-with-constant", with_constant, Prefilter::GLOBAL, &[LogicalAnd, LogicalOr]),
    Rule::new("logic-with-itself", with_itself, Prefilter::ALWAYS, &[LogicalAnd, LogicalOr]),
    Rule::new("equals-boolean-constant", equals_constant, Prefilter::GLOBAL,
        &[LogicalEqual, LogicalNotEqual]),
    Rule::new("decided-select", decided_select, Prefilter::ALWAYS, &[Select]),
    Rule::new("select-of-booleans", select_of_booleans, Prefilter::ALWAYS, &[Select]),
    Rule::new("select-on-negation", select_on_negation, NEGATION, &[Select]),
    Rule::new("select-twice", select_twice, CHOICE, &[Select]),
    Rule::new("scalar-condition", scalar_condition, CONSTRUCT, &[Select]),
    Rule::new("compare-choice", compare_choice, CHOICE, &[IEqual, INotEqual]),
    Rule::new("any-or-all-of-splat", of_one_condition, CONSTRUCT, &[Any, All]),
];

/// The comparison that holds exactly when this one does not. It is never an unordered one, which
/// naga reads as the ordered one, with another answer for NaN.
fn opposite(op: Op) -> Option<Op> {
    const PAIRS: [(Op, Op); 6] = [
        (IEqual, INotEqual),
        (LogicalEqual, LogicalNotEqual),
        (ULessThan, UGreaterThanEqual),
        (SLessThan, SGreaterThanEqual),
        (UGreaterThan, ULessThanEqual),
        (SGreaterThan, SLessThanEqual),
    ];
    match op {
        FUnordNotEqual => Some(FOrdEqual),
        FUnordEqual => Some(FOrdNotEqual),
        FUnordGreaterThanEqual => Some(FOrdLessThan),
        FUnordLessThanEqual => Some(FOrdGreaterThan),
        FUnordGreaterThan => Some(FOrdLessThanEqual),
        FUnordLessThan => Some(FOrdGreaterThanEqual),
        _ => PAIRS.iter().find_map(|&(a, b)| (op == a).then_some(b).or((op == b).then_some(a))),
    }
}

fn negate_operand(it: &Site) -> Option<Term> {
    let [operand] = it.operands()?;
    let source = it.inst(operand);
    match source.op {
        LogicalNot => Some(source.arg(0).into()),
        op if source.decorations == it.inst(it.inst).decorations => {
            Some(it.make(opposite(op)?, source.args().iter().copied()))
        }
        _ => None,
    }
}

fn with_constant(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| {
        let is_neutral = (it.splat_bits(constant)? != 0) == (it.op == LogicalAnd);
        Some(if is_neutral { x.into() } else { constant.into() })
    })
}

fn with_itself(it: &Site) -> Option<Term> {
    it.either_way(|x, y| match it.defined_by(y, LogicalNot) {
        Some([negated]) if negated == x => it.splat((it.op == LogicalOr).into()),
        _ => (x == y).then_some(x.into()),
    })
}

fn equals_constant(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| {
        let is_same = (it.splat_bits(constant)? != 0) == (it.op == LogicalEqual);
        Some(if is_same { x.into() } else { it.make(LogicalNot, [x]) })
    })
}

fn decided_select(it: &Site) -> Option<Term> {
    let [condition, yes, no] = it.operands()?;
    match it.splat_bits(condition) {
        Some(0) => Some(no.into()),
        Some(_) => Some(yes.into()),
        None if yes == no || (it.is_undef(no) && it.cannot_be_poison(yes)) => Some(yes.into()),
        None if it.is_undef(yes) && it.cannot_be_poison(no) => Some(no.into()),
        None if it.op(condition) == ConstantComposite => {
            let count = it.lanes(it.ty)?;
            let lane = |(lane, &bit): (u32, &Ref)| {
                if it.scalar_bits(bit)? == 0 { lane.checked_add(count) } else { Some(lane) }
            };
            let lanes: Vec<u32> = (0..).zip(it.args(condition)).map(lane).collect::<Option<_>>()?;
            Some(Term::with_literals(VectorShuffle, it.ty, [yes, no], &lanes))
        }
        None => None,
    }
}

/// What if-conversion leaves of `&&` and `||`.
fn select_of_booleans(it: &Site) -> Option<Term> {
    let [condition, yes, no] =
        it.operands().filter(|&[condition, _, _]| it.type_of(condition) == it.ty)?;
    let is = |value, truth: u64| it.splat_bits(value) == Some(truth);
    if is(yes, 0) && is(no, 1) {
        Some(it.make(LogicalNot, [condition]))
    } else if is(yes, 1) && is(no, 0) {
        Some(condition.into())
    } else if (is(no, 0) || no == condition) && it.cannot_be_poison(yes) {
        Some(it.make(LogicalAnd, [condition, yes]))
    } else if (is(yes, 1) || yes == condition) && it.cannot_be_poison(no) {
        Some(it.make(LogicalOr, [condition, no]))
    } else {
        None
    }
}

fn select_on_negation(it: &Site) -> Option<Term> {
    let [condition, yes, no] = it.operands()?;
    it.defined_by(condition, LogicalNot).map(|[opposite]| it.make(Select, [opposite, no, yes]))
}

/// An arm that selects on the same condition is already decided.
fn select_twice(it: &Site) -> Option<Term> {
    let [condition, yes, no] = it.operands()?;
    let decided = |arm, side: usize| {
        it.defined_by::<3>(arm, Select)
            .filter(|inner| inner[0] == condition)
            .map(|inner| inner[side])
    };
    match (decided(yes, 1), decided(no, 2)) {
        (None, None) => None,
        (new_yes, new_no) => {
            Some(it.make(Select, [condition, new_yes.unwrap_or(yes), new_no.unwrap_or(no)]))
        }
    }
}

fn splatted(it: &Site, vector: Ref) -> Option<Ref> {
    let construct = it.inst(vector);
    let first = construct.arg(0);
    let is_splat =
        construct.op == CompositeConstruct && construct.args().iter().all(|&lane| lane == first);
    (is_splat && it.is_scalar(it.type_of(first))).then_some(first)
}

/// It is the module's own version that must allow a scalar condition, whatever the target allows.
fn scalar_condition(it: &Site) -> Option<Term> {
    let [condition, yes, no] =
        it.operands().filter(|_| it.cx.features.version >= Version::v1(4))?;
    Some(it.make(Select, [splatted(it, condition)?, yes, no]))
}

fn of_one_condition(it: &Site) -> Option<Term> {
    it.operands().and_then(|[vector]| splatted(it, vector)).map(Term::from)
}

/// Comparing a choice of two constants with a constant asks for the choice's condition.
fn compare_choice(it: &Site) -> Option<Term> {
    it.either_way(|choice, constant| {
        let bits = it.splat_bits(constant)?;
        let [condition, yes, no] =
            it.defined_by(choice, Select).filter(|&[c, _, _]| it.type_of(c) == it.ty)?;
        let holds = |arm| Some((it.splat_bits(arm)? == bits) == (it.op == IEqual));
        match (holds(yes)?, holds(no)?) {
            (true, false) => Some(condition.into()),
            (false, true) => Some(it.make(LogicalNot, [condition])),
            (both, _) => it.splat(both.into()),
        }
    })
}
