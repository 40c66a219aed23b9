//! Integer and bit arithmetic. Integers wrap, so these hold for every input.

use super::{Cue, Rule, Site, bits};
use crate::grammar::Op;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const SUM: Cue = Cue::from(&[Op::IAdd]);
const DIFFERENCE: Cue = Cue::from(&[Op::ISub]);
const NEGATION: Cue = Cue::from(&[Op::SNegate, Op::Not]);
const CAST: Cue = Cue::from(&[Op::Bitcast]);

pub fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::IAdd => &[
            (Cue::NEUTRAL, identity),
            (Cue::NESTED, gather_constants),
            (Cue::GLOBAL_FIRST, constant_last),
            (DIFFERENCE, add_undoes_sub),
            (NEGATION, add_negation),
            (CAST, skip_sign_casts),
        ],
        Op::ISub => &[
            (Cue::NEUTRAL, identity),
            (Cue::TWINS, same_operands),
            (Cue::NESTED, gather_constants),
            (SUM, sub_undoes_add),
            (NEGATION, add_negation),
            (CAST, skip_sign_casts),
        ],
        Op::IMul => &[
            (Cue::NEUTRAL, identity),
            (Cue::NEUTRAL, absorbing),
            (Cue::NESTED, regroup_constants),
            (CAST, skip_sign_casts),
        ],
        Op::UDiv | Op::UMod => &[(Cue::NEUTRAL, by_one), (Cue::GLOBAL, bits::small_dividend)],
        Op::SDiv | Op::SMod | Op::SRem => &[(Cue::NEUTRAL, by_one)],
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => &[
            (Cue::NEUTRAL, identity),
            (Cue::NEUTRAL, absorbing),
            (Cue::TWINS, same_operands),
            (Cue::NESTED, regroup_constants),
            (Cue::GLOBAL, bits::idle_mask),
            (CAST, skip_sign_casts),
        ],
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => &[
            (Cue::NEUTRAL, identity),
            (Cue::NEUTRAL, shift_of_zero),
            (Cue::NESTED, shift_twice),
            (Cue::GLOBAL, bits::shifted_out),
            (CAST, skip_sign_casts),
        ],
        Op::SNegate | Op::Not => &[(NEGATION, undoes_itself)],
        Op::IEqual
        | Op::INotEqual
        | Op::ULessThan
        | Op::SLessThan
        | Op::UGreaterThan
        | Op::SGreaterThan
        | Op::ULessThanEqual
        | Op::SLessThanEqual
        | Op::UGreaterThanEqual
        | Op::SGreaterThanEqual => &[
            (Cue::TWINS, compare_with_itself),
            (Cue::GLOBAL, bits::decided_comparison),
            (CAST, skip_sign_casts),
        ],
        Op::ConvertSToF | Op::ConvertUToF | Op::AccessChain | Op::InBoundsAccessChain => {
            &[(CAST, skip_sign_casts)]
        }
        _ => &[],
    }
}

pub(super) fn all_ones(it: &Site, value: Ref) -> Option<u64> {
    Some(u64::MAX >> (64 - it.width(it.type_of(value))?.clamp(1, 64)))
}

/// `x + 0`, `x * 1`, `x & !0` and their like are `x`.
fn identity(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| {
        let bits = it.splat_bits(constant)?;
        let neutral = match it.op {
            Op::IMul => 1,
            Op::BitwiseAnd => all_ones(it, x)?,
            _ => 0,
        };
        (bits == neutral).then_some(x.into())
    })
}

/// `x * 0`, `x & 0` and `x | !0` do not depend on `x`. `x ^ !0` is `!x`.
fn absorbing(it: &Site) -> Option<Term> {
    it.either_way(|x, constant| match (it.op, it.splat_bits(constant)?) {
        (Op::IMul | Op::BitwiseAnd, 0) => it.splat(0),
        (Op::BitwiseOr, bits) if bits == all_ones(it, x)? => it.splat(bits),
        (Op::BitwiseXor, bits) if bits == all_ones(it, x)? => Some(it.make(Op::Not, [x])),
        _ => None,
    })
}

fn same_operands(it: &Site) -> Option<Term> {
    let [x, _] = it.operands().filter(|[a, b]| a == b)?;
    if matches!(it.op, Op::ISub | Op::BitwiseXor) { it.splat(0) } else { Some(x.into()) }
}

fn by_one(it: &Site) -> Option<Term> {
    let [x, _] = it.operands().filter(|&[_, divisor]| it.splat_bits(divisor) == Some(1))?;
    if matches!(it.op, Op::UDiv | Op::SDiv) { Some(x.into()) } else { it.splat(0) }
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
    let inner_op = Some(it.op(inner)).filter(|op| matches!(op, Op::IAdd | Op::ISub))?;
    let (x, a) = it.with_constant(inner, inner_op)?;
    let sum = if inner_op == it.op { Op::IAdd } else { Op::ISub };
    Some(it.make(inner_op, [x.into(), it.compute(sum, it.ty, &[a, b])?]))
}

fn constant_last(it: &Site) -> Option<Term> {
    let [a, b] = it.operands()?;
    (it.is_constant(a) && b.local().is_some()).then(|| it.make(it.op, [b, a]))
}

/// `(x - y) + y` is `x`.
fn add_undoes_sub(it: &Site) -> Option<Term> {
    it.either_way(|difference, y| {
        let [x, subtrahend] = it.defined_by(difference, Op::ISub)?;
        (subtrahend == y).then_some(x.into())
    })
}

/// `(x + y) - y` is `x`.
fn sub_undoes_add(it: &Site) -> Option<Term> {
    let [sum, subtrahend] = it.operands()?;
    match it.defined_by(sum, Op::IAdd)? {
        [x, y] | [y, x] if y == subtrahend => Some(x.into()),
        _ => None,
    }
}

/// `x + -y` is `x - y`, and `x - -y` is `x + y`.
fn add_negation(it: &Site) -> Option<Term> {
    it.either_way(|x, negation| {
        let [y] = it.defined_by(negation, Op::SNegate)?;
        Some(it.make(if it.op == Op::IAdd { Op::ISub } else { Op::IAdd }, [x, y]))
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
    use Op::*;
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
pub(super) fn under_sign_cast(it: &Site, value: Ref) -> Option<Ref> {
    let [inner] = it.defined_by(value.local()?, Op::Bitcast)?;
    let (from, to) = (it.type_of(inner), it.type_of(value));
    let is_integer = |ty| it.op(it.scalar_type(ty)) == Op::TypeInt;
    (is_integer(from) && is_integer(to) && it.lanes(from) == it.lanes(to)).then_some(inner)
}

/// These opcodes take operands of either signedness.
fn skip_sign_casts(it: &Site) -> Option<Term> {
    it.args
        .iter()
        .any(|&arg| under_sign_cast(it, arg).is_some())
        .then(|| it.make(it.op, it.args.iter().map(|&arg| under_sign_cast(it, arg).unwrap_or(arg))))
}
