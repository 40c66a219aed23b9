//! Booleans and selects.

use super::{Cue, Rule, Site};
use crate::grammar::{Op, Version};
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const NEGATION: Cue = Cue::from(&[Op::LogicalNot]);
const CHOICE: Cue = Cue::from(&[Op::Select]);
const CONSTRUCT: Cue = Cue::from(&[Op::CompositeConstruct]);

pub fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::LogicalNot => &[(Cue::ALWAYS, negate_operand)],
        Op::LogicalAnd | Op::LogicalOr => {
            &[(Cue::GLOBAL, with_constant), (Cue::ALWAYS, with_itself)]
        }
        Op::LogicalEqual | Op::LogicalNotEqual => &[(Cue::GLOBAL, equals_constant)],
        Op::Select => &[
            (Cue::ALWAYS, decided_select),
            (Cue::ALWAYS, select_of_booleans),
            (NEGATION, select_on_negation),
            (CHOICE, select_twice),
            (CONSTRUCT, scalar_condition),
        ],
        Op::IEqual | Op::INotEqual => &[(CHOICE, compare_choice)],
        Op::Any | Op::All => &[(CONSTRUCT, of_one_condition)],
        _ => &[],
    }
}

/// The comparison that holds exactly when this one does not.
fn opposite(op: Op) -> Option<Op> {
    use Op::*;
    const PAIRS: [(Op, Op); 12] = [
        (IEqual, INotEqual),
        (LogicalEqual, LogicalNotEqual),
        (ULessThan, UGreaterThanEqual),
        (SLessThan, SGreaterThanEqual),
        (UGreaterThan, ULessThanEqual),
        (SGreaterThan, SLessThanEqual),
        (FOrdEqual, FUnordNotEqual),
        (FOrdNotEqual, FUnordEqual),
        (FOrdLessThan, FUnordGreaterThanEqual),
        (FOrdGreaterThan, FUnordLessThanEqual),
        (FOrdLessThanEqual, FUnordGreaterThan),
        (FOrdGreaterThanEqual, FUnordLessThan),
    ];
    PAIRS.iter().find_map(|&(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

fn negate_operand(it: &Site) -> Option<Term> {
    let [operand] = it.operands()?;
    let source = it.inst(operand);
    match source.op {
        Op::LogicalNot => Some(source.arg(0).into()),
        op if source.decorations == it.inst(it.inst).decorations => {
            Some(it.make(opposite(op)?, source.args().iter().copied()))
        }
        _ => None,
    }
}

fn with_constant(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| {
        let is_neutral = (it.splat_bits(constant)? != 0) == (it.op == Op::LogicalAnd);
        Some(if is_neutral { x.into() } else { constant.into() })
    })
}

fn with_itself(it: &Site) -> Option<Term> {
    it.either_way(|x, y| match it.defined_by(y, Op::LogicalNot) {
        Some([negated]) if negated == x => it.splat((it.op == Op::LogicalOr).into()),
        _ => (x == y).then_some(x.into()),
    })
}

fn equals_constant(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| {
        let is_same = (it.splat_bits(constant)? != 0) == (it.op == Op::LogicalEqual);
        Some(if is_same { x.into() } else { it.make(Op::LogicalNot, [x]) })
    })
}

fn decided_select(it: &Site) -> Option<Term> {
    let [condition, yes, no] = it.operands()?;
    match it.splat_bits(condition) {
        Some(0) => Some(no.into()),
        Some(_) => Some(yes.into()),
        None if yes == no || it.is_undef(no) => Some(yes.into()),
        None if it.is_undef(yes) => Some(no.into()),
        None if it.op(condition) == Op::ConstantComposite => {
            let count = it.lanes(it.ty);
            let lane = |(lane, &bit): (u32, &Ref)| {
                if it.scalar_bits(bit)? == 0 { lane.checked_add(count) } else { Some(lane) }
            };
            let lanes: Vec<u32> = (0..).zip(it.args(condition)).map(lane).collect::<Option<_>>()?;
            Some(Term::with_literals(Op::VectorShuffle, it.ty, [yes, no], &lanes))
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
        Some(it.make(Op::LogicalNot, [condition]))
    } else if is(no, 0) || no == condition {
        Some(it.make(Op::LogicalAnd, [condition, yes]))
    } else if is(yes, 1) || yes == condition {
        Some(it.make(Op::LogicalOr, [condition, no]))
    } else {
        None
    }
}

fn select_on_negation(it: &Site) -> Option<Term> {
    let [condition, yes, no] = it.operands()?;
    it.defined_by(condition, Op::LogicalNot)
        .map(|[opposite]| it.make(Op::Select, [opposite, no, yes]))
}

/// An arm that selects on the same condition is already decided.
fn select_twice(it: &Site) -> Option<Term> {
    let [condition, yes, no] = it.operands()?;
    let decided = |arm, side: usize| {
        it.defined_by::<3>(arm, Op::Select)
            .filter(|inner| inner[0] == condition)
            .map(|inner| inner[side])
    };
    match (decided(yes, 1), decided(no, 2)) {
        (None, None) => None,
        (new_yes, new_no) => {
            Some(it.make(Op::Select, [condition, new_yes.unwrap_or(yes), new_no.unwrap_or(no)]))
        }
    }
}

fn splatted(it: &Site, vector: Ref) -> Option<Ref> {
    let construct = it.inst(vector);
    let first = construct.arg(0);
    let is_splat = construct.op == Op::CompositeConstruct
        && construct.args().iter().all(|&lane| lane == first);
    (is_splat && it.is_scalar(it.type_of(first))).then_some(first)
}

/// It is the module's own version that must allow a scalar condition, whatever the target allows.
fn scalar_condition(it: &Site) -> Option<Term> {
    let [condition, yes, no] =
        it.operands().filter(|_| it.cx.features.version >= Version::v1(4))?;
    Some(it.make(Op::Select, [splatted(it, condition)?, yes, no]))
}

fn of_one_condition(it: &Site) -> Option<Term> {
    it.operands().and_then(|[vector]| splatted(it, vector)).map(Term::from)
}

/// Comparing a choice of two constants with a constant asks for the choice's condition.
fn compare_choice(it: &Site) -> Option<Term> {
    it.either_way(|choice, constant| {
        let bits = it.splat_bits(constant)?;
        let [condition, yes, no] =
            it.defined_by(choice, Op::Select).filter(|&[c, _, _]| it.type_of(c) == it.ty)?;
        let holds = |arm| Some((it.splat_bits(arm)? == bits) == (it.op == Op::IEqual));
        match (holds(yes)?, holds(no)?) {
            (true, false) => Some(condition.into()),
            (false, true) => Some(it.make(Op::LogicalNot, [condition])),
            (both, _) => it.splat(both.into()),
        }
    })
}
