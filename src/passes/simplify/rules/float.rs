//! Floating-point arithmetic. No rule forms a fused multiply-add.

use super::{Prefilter, Rule, Site};
use crate::analysis::Float;
use crate::grammar::Op::*;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

/// For a rewrite that changes a result only in whether a denormal is flushed, or in a NaN's bits.
const DROPS_AN_OPERATION: Float = Float::empty();
const FINITE: Float = Float::NO_NAN.union(Float::NO_INF);

const NEGATION: Prefilter = Prefilter::from(&[FNegate]);
const CONSTRUCT: Prefilter = Prefilter::from(&[CompositeConstruct]);

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::new("add-float-zero", add_zero, Prefilter::NEUTRAL, &[FAdd, FSub]),
    Rule::new("subtract-from-zero", sub_from_zero, Prefilter::NEUTRAL, &[FSub]),
    Rule::new("subtract-itself", sub_self, Prefilter::TWINS, &[FSub]),
    Rule::new("add-float-negation", add_negation, NEGATION, &[FAdd, FSub]),
    Rule::new("gather-float-terms", gather_terms, Prefilter::NESTED, &[FAdd, FSub]),
    Rule::new("scale-by-constant", scale_by_constant, Prefilter::NEUTRAL,
        &[FMul, VectorTimesScalar, MatrixTimesScalar]),
    Rule::new("divide-float-by-one", divide_by_one, Prefilter::NEUTRAL, &[FDiv]),
    Rule::new("gather-factors", gather_factors, Prefilter::NESTED, &[FMul, FDiv]),
    Rule::new("cancel-negations", cancel_negations, NEGATION, &[FMul, FDiv]),
    Rule::new("multiply-by-splat", multiply_by_splat, CONSTRUCT, &[FMul]),
    Rule::new("scale-twice", scale_twice, Prefilter::NESTED, &[VectorTimesScalar, MatrixTimesScalar]),
    Rule::new("double-float-negation", double_negation, NEGATION, &[FNegate]),
    Rule::new("dot-with-axis", dot_with_axis, Prefilter::GLOBAL, &[Dot]),
];

/// `x + 0` is `x`, except that `-0 + 0` is `+0`.
fn add_zero(it: &Site) -> Option<Term> {
    it.either_way(|x, zero| {
        (it.float_value(zero)? == 0.0 && it.allows(Float::NO_SIGNED_ZERO)).then_some(x.into())
    })
}

fn sub_from_zero(it: &Site) -> Option<Term> {
    let [zero, x] = it.operands()?;
    (it.float_value(zero)? == 0.0 && it.allows(Float::NO_SIGNED_ZERO))
        .then(|| it.make(FNegate, [x]))
}

/// `x - x` is zero, unless `x` is infinite or NaN.
fn sub_self(it: &Site) -> Option<Term> {
    it.operands().filter(|[a, b]| a == b && it.allows(FINITE)).and_then(|_| it.splat(0))
}

fn negated(it: &Site, value: Ref) -> Option<Ref> {
    let [x] = it.defined_by(value, FNegate)?;
    (it.allows(DROPS_AN_OPERATION) && it.allows_of(value, DROPS_AN_OPERATION)).then_some(x)
}

/// `x + -y` is `x - y`, and `x - -y` is `x + y`.
fn add_negation(it: &Site) -> Option<Term> {
    let opposite = if it.op == FAdd { FSub } else { FAdd };
    it.either_way(|x, y| Some(it.make(opposite, [x, negated(it, y)?])))
}

fn double_negation(it: &Site) -> Option<Term> {
    it.operands().and_then(|[x]| negated(it, x)).map(Term::from)
}

/// In a product or quotient, two negations cancel, and a constant can take one.
fn cancel_negations(it: &Site) -> Option<Term> {
    let [a, b] = it.operands()?;
    let flipped =
        |constant| it.is_constant(constant).then(|| it.compute(FNegate, it.ty, &[constant]))?;
    let args = match (negated(it, a), negated(it, b)) {
        (Some(a), Some(b)) => [a.into(), b.into()],
        (Some(a), None) => [a.into(), flipped(b)?],
        (None, Some(b)) => [flipped(a)?, b.into()],
        (None, None) => return None,
    };
    Some(it.make(it.op, args))
}

/// Multiplication by zero, one or minus one.
fn scale_by_constant(it: &Site) -> Option<Term> {
    let [a, b] = it.operands()?;
    [(a, b), (b, a)].into_iter().find_map(|(x, factor)| match it.float_value(factor)? {
        0.0 if it.allows(FINITE | Float::NO_SIGNED_ZERO) => it.splat(0),
        _ if it.type_of(x) != it.ty || !it.allows(DROPS_AN_OPERATION) => None,
        1.0 => Some(x.into()),
        -1.0 if it.op != MatrixTimesScalar => Some(it.make(FNegate, [x])),
        _ => None,
    })
}

fn divide_by_one(it: &Site) -> Option<Term> {
    let [x, divisor] = it.operands()?;
    (it.float_value(divisor)? == 1.0 && it.allows(DROPS_AN_OPERATION)).then_some(x.into())
}

/// A gathered constant that is not an ordinary number would change the result by more than rounding.
fn ordinary(it: &Site, constant: Term) -> Option<Term> {
    let is_ordinary = |term: &Term| match *term {
        Term::Splat(ty, bits) => it.width(ty).is_some_and(|width| {
            let magnitude = crate::eval::to_f64(bits, width as u8).abs();
            let limit = if width == 16 { 1e4 } else { 1e30 };
            (1.0 / limit..limit).contains(&magnitude)
        }),
        _ => false,
    };
    match &constant {
        Term::Composite(_, lanes) => lanes.iter().all(is_ordinary),
        splat => is_ordinary(splat),
    }
    .then_some(constant)
}

/// `(x * a) * b`, with a division in either place, is one operation.
fn gather_factors(it: &Site) -> Option<Term> {
    let (inner, b) = it.own_constant()?;
    let inner_op = Some(it.op(inner)).filter(|op| matches!(op, FMul | FDiv))?;
    let (x, a) = it.with_constant(inner, inner_op)?;
    let needed = if (inner_op, it.op) == (FMul, FMul) {
        Float::REASSOCIATE
    } else {
        Float::REASSOCIATE | Float::RECIPROCAL
    };
    (it.allows(needed) && it.allows_of(inner, needed)).then_some(())?;
    let (op, constant) = match (inner_op, it.op) {
        (FDiv, FMul) => (FMul, it.compute(FDiv, it.ty, &[b, a])?),
        (FMul, FDiv) => (FMul, it.compute(FDiv, it.ty, &[a, b])?),
        (op, _) => (op, it.compute(FMul, it.ty, &[a, b])?),
    };
    Some(it.make(op, [x.into(), ordinary(it, constant)?]))
}

fn scale_twice(it: &Site) -> Option<Term> {
    let (inner, b) = it.own_constant()?;
    let (x, a) = it.with_constant(inner, it.op)?;
    (it.allows(Float::REASSOCIATE) && it.allows_of(inner, Float::REASSOCIATE)).then_some(())?;
    Some(it.make(it.op, [x.into(), ordinary(it, it.compute(FMul, it.type_of(a), &[a, b])?)?]))
}

/// `(x ± a) ± b` is one operation. Not if the constants cancel: that is how shaders round on purpose.
fn gather_terms(it: &Site) -> Option<Term> {
    let (inner, b) = it.own_constant()?;
    let inner_op = Some(it.op(inner)).filter(|op| matches!(op, FAdd | FSub))?;
    let (x, a) = it.with_constant(inner, inner_op)?;
    (it.allows(Float::REASSOCIATE) && it.allows_of(inner, Float::REASSOCIATE)).then_some(())?;
    let sum = it.compute(if inner_op == it.op { FAdd } else { FSub }, it.ty, &[a, b])?;
    Some(it.make(inner_op, [x.into(), ordinary(it, sum)?]))
}

/// A vector times one scalar in every lane needs no vector of that scalar.
fn multiply_by_splat(it: &Site) -> Option<Term> {
    it.either_way(|vector, splat| {
        let construct = (it.op(splat) == CompositeConstruct).then(|| it.inst(splat))?;
        let scalar = construct.arg(0);
        let is_splat = it.is_vector(it.ty)
            && it.is_scalar(it.type_of(scalar))
            && construct.args().iter().all(|&lane| lane == scalar);
        is_splat.then(|| it.make(VectorTimesScalar, [vector, scalar]))
    })
}

/// A dot product with a unit axis picks a lane, and one with zero is zero.
fn dot_with_axis(it: &Site) -> Option<Term> {
    it.either_way(|vector, axis| {
        (it.is_constant(axis) && it.allows(FINITE | Float::NO_SIGNED_ZERO)).then_some(())?;
        let mut others =
            (0..).zip(it.args(axis)).filter(|&(_, &lane)| it.float_value(lane) != Some(0.0));
        match (others.next(), others.next()) {
            (None, _) => it.splat(0),
            (Some((lane, &one)), None) if it.float_value(one)? == 1.0 => {
                Some(Term::extract(it.ty, vector, &[lane]))
            }
            _ => None,
        }
    })
}
