//! Integer and bit arithmetic. Integers wrap, so these hold for every input.

use super::conversion::under_cast;
use super::{Prefilter, Rule, Site, bits};
use crate::grammar::Op::{self, *};
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const SUM: Prefilter = Prefilter::from(&[IAdd]);
const DIFFERENCE: Prefilter = Prefilter::from(&[ISub]);
const NEGATION: Prefilter = Prefilter::from(&[SNegate, Not]);
const CAST: Prefilter = Prefilter::from(&[Bitcast]);

const SHIFTS: &[Op] = &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
#[rustfmt::skip]
const COMPARISONS: &[Op] = &[
    IEqual, INotEqual, ULessThan, SLessThan, UGreaterThan, SGreaterThan, ULessThanEqual,
    SLessThanEqual, UGreaterThanEqual, SGreaterThanEqual,
];

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::new("integer-identity", identity, Prefilter::NEUTRAL,
        &[IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor, ShiftLeftLogical,
            ShiftRightLogical, ShiftRightArithmetic]),
    Rule::new("absorbing-constant", absorbing, Prefilter::NEUTRAL,
        &[IMul, BitwiseAnd, BitwiseOr, BitwiseXor]),
    Rule::new("same-integer-operands", same_operands, Prefilter::TWINS,
        &[ISub, BitwiseAnd, BitwiseOr, BitwiseXor]),
    Rule::new("gather-integer-terms", gather_constants, Prefilter::NESTED, &[IAdd, ISub]),
    Rule::new("regroup-constants", regroup_constants, Prefilter::NESTED,
        &[IMul, BitwiseAnd, BitwiseOr, BitwiseXor]),
    Rule::new("constant-last", constant_last, Prefilter::GLOBAL_FIRST, &[IAdd]),
    Rule::new("add-undoes-sub", add_undoes_sub, DIFFERENCE, &[IAdd]),
    Rule::new("sub-undoes-add", sub_undoes_add, SUM, &[ISub]),
    Rule::new("add-integer-negation", add_negation, NEGATION, &[IAdd, ISub]),
    Rule::new("divide-integer-by-one", by_one, Prefilter::NEUTRAL, &[UDiv, UMod, SDiv, SMod, SRem]),
    Rule::new("small-dividend", bits::small_dividend, Prefilter::GLOBAL, &[UDiv, UMod]),
    Rule::new("idle-mask", bits::idle_mask, Prefilter::GLOBAL, &[BitwiseAnd]),
    Rule::new("shift-of-zero", shift_of_zero, Prefilter::NEUTRAL, SHIFTS),
    Rule::new("shift-twice", shift_twice, Prefilter::NESTED, SHIFTS),
    Rule::new("shifted-out", bits::shifted_out, Prefilter::GLOBAL, &[ShiftRightLogical]),
    Rule::new("double-integer-negation", undoes_itself, NEGATION, &[SNegate, Not]),
    Rule::new("compare-with-itself", compare_with_itself, Prefilter::TWINS, COMPARISONS),
    Rule::new("decided-comparison", bits::decided_comparison, Prefilter::GLOBAL,
        &[IEqual, INotEqual, ULessThan, UGreaterThan, ULessThanEqual, UGreaterThanEqual]),
    Rule::new("skip-sign-casts", skip_sign_casts, CAST,
        &[IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor, ShiftLeftLogical,
            ShiftRightLogical, ShiftRightArithmetic, IEqual, INotEqual, ULessThan, SLessThan,
            UGreaterThan, SGreaterThan, ULessThanEqual, SLessThanEqual, UGreaterThanEqual,
            SGreaterThanEqual, AccessChain, InBoundsAccessChain]),
];

pub(super) fn all_ones(it: &Site, value: Ref) -> Option<u64> {
    it.all_ones(it.type_of(value))
}

/// `x + 0`, `x * 1`, `x & !0` and their like are `x`.
fn identity(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| {
        let bits = it.splat_bits(constant)?;
        let neutral = match it.op {
            IMul => 1,
            BitwiseAnd => all_ones(it, x)?,
            _ => 0,
        };
        (bits == neutral).then_some(x.into())
    })
}

/// `x * 0`, `x & 0` and `x | !0` do not depend on `x`. `x ^ !0` is `!x`.
fn absorbing(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| match (it.op, it.splat_bits(constant)?) {
        (IMul | BitwiseAnd, 0) => it.splat(0),
        (BitwiseOr, bits) if bits == all_ones(it, x)? => it.splat(bits),
        (BitwiseXor, bits) if bits == all_ones(it, x)? => Some(it.make(Not, [x])),
        _ => None,
    })
}

fn same_operands(it: &Site) -> Option<Term> {
    let [x, _] = it.operands().filter(|[a, b]| a == b)?;
    if matches!(it.op, ISub | BitwiseXor) { it.splat(0) } else { Some(x.into()) }
}

fn by_one(it: &Site) -> Option<Term> {
    let [x, _] = it.operands().filter(|&[_, divisor]| it.splat_bits(divisor) == Some(1))?;
    if matches!(it.op, UDiv | SDiv) { Some(x.into()) } else { it.splat(0) }
}

/// `(x op a) op b` is `x op (a op b)`.
fn regroup_constants(it: &Site) -> Option<Term> {
    let (inner, b) = it.own_constant()?;
    let (x, a) = it.with_constant(inner, it.op)?;
    Some(it.make(it.op, [x.into(), it.compute(it.op, it.ty, &[a, b])?]))
}

/// `(x ± a) ± b` is one addition or subtraction.
fn gather_constants(it: &Site) -> Option<Term> {
    let (inner, b) = it.own_constant()?;
    let inner_op = Some(it.op(inner)).filter(|op| matches!(op, IAdd | ISub))?;
    let (x, a) = it.with_constant(inner, inner_op)?;
    let sum = if inner_op == it.op { IAdd } else { ISub };
    Some(it.make(inner_op, [x.into(), it.compute(sum, it.ty, &[a, b])?]))
}

fn constant_last(it: &Site) -> Option<Term> {
    let [a, b] = it.operands()?;
    (it.is_constant(a) && b.local().is_some()).then(|| it.make(it.op, [b, a]))
}

/// `(x - y) + y` is `x`.
fn add_undoes_sub(it: &Site) -> Option<Term> {
    it.either_way(|difference, y| {
        let [x, subtrahend] = it.defined_by(difference, ISub)?;
        (subtrahend == y).then_some(x.into())
    })
}

/// `(x + y) - y` is `x`.
fn sub_undoes_add(it: &Site) -> Option<Term> {
    let [sum, subtrahend] = it.operands()?;
    match it.defined_by(sum, IAdd)? {
        [x, y] | [y, x] if y == subtrahend => Some(x.into()),
        _ => None,
    }
}

/// `x + -y` is `x - y`, and `x - -y` is `x + y`.
fn add_negation(it: &Site) -> Option<Term> {
    it.either_way(|x, negation| {
        let [y] = it.defined_by(negation, SNegate)?;
        Some(it.make(if it.op == IAdd { ISub } else { IAdd }, [x, y]))
    })
}

fn undoes_itself(it: &Site) -> Option<Term> {
    let [inner] = it.operands()?;
    it.defined_by(inner, it.op).map(|[x]| x.into())
}

fn shift_of_zero(it: &Site) -> Option<Term> {
    it.operands().filter(|&[base, _]| it.splat_bits(base) == Some(0)).and_then(|_| it.splat(0))
}

/// Two shifts one way are one, as long as that stays within the width.
fn shift_twice(it: &Site) -> Option<Term> {
    let (inner, b) = it.own_constant()?;
    let (x, a) = it.with_constant(inner, it.op)?;
    let total = it.splat_bits(a)?.checked_add(it.splat_bits(b)?)?;
    (total < it.width(it.ty)?.into())
        .then(|| it.make(it.op, [x.into(), Term::Splat(it.type_of(b), total)]))
}

fn compare_with_itself(it: &Site) -> Option<Term> {
    it.operands().filter(|[a, b]| a == b)?;
    it.splat(
        matches!(
            it.op,
            IEqual | ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual
        )
        .into(),
    )
}

/// The integer under a bitcast that only changes signedness.
fn under_sign_cast(it: &Site, value: Ref) -> Option<Ref> {
    let inner = under_cast(it, value)?;
    let (from, to) = (it.type_of(inner), it.type_of(value));
    let is_integer = |ty| it.op(it.scalar_type(ty)) == TypeInt;
    (is_integer(from) && is_integer(to) && it.lanes(from) == it.lanes(to)).then_some(inner)
}

/// These opcodes take operands of either signedness. SPIR-V says the same of conversions, divisions
/// and the value that is shifted, but naga goes by the type there, so those keep their casts.
fn skip_sign_casts(it: &Site) -> Option<Term> {
    let (kept, free) = it.args.split_at_checked(usize::from(it.op.is_shift()))?;
    let uncast = free.iter().map(|&arg| under_sign_cast(it, arg).unwrap_or(arg));
    let has_cast = free.iter().any(|&arg| under_sign_cast(it, arg).is_some());
    has_cast.then(|| it.make(it.op, kept.iter().copied().chain(uncast)))
}
