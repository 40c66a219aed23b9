//! The instructions of GLSL.std.450.

use super::{Rule, Site};
use crate::analysis::Float;
use crate::grammar::Glsl::{self, *};
use crate::grammar::Op;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::glsl("min-or-max-of-equals", of_equal_operands, &[UMin, SMin, UMax, SMax, FMin, FMax]),
    Rule::glsl("min-of-max", min_of_max, &[FMin, FMax]),
    Rule::glsl("idempotent-function", repeated,
        &[FAbs, Floor, Ceil, Trunc, RoundEven, FSign, FClamp]),
    Rule::glsl("mix-at-an-end", mix_at_an_end, &[FMix]),
    Rule::glsl("small-power", small_power, &[Pow]),
];

/// The operands of `value`, if it is this instruction.
fn operands_of<'a>(it: &'a Site, value: Ref, inst: Glsl) -> Option<&'a [Ref]> {
    let source = it.inst(value);
    (source.glsl() == Some(inst)).then(|| source.operands())
}

fn of_equal_operands(it: &Site) -> Option<Term> {
    let [x, _] = it.operands().filter(|[a, b]| a == b)?;
    (!matches!(it.glsl()?, FMin | FMax) || it.allows(Float::NO_NAN)).then_some(x.into())
}

/// Doing it again, with the same bounds if it has any, changes nothing.
fn repeated(it: &Site) -> Option<Term> {
    let inst = it.glsl().filter(|&inst| inst != FClamp || it.allows(Float::NO_NAN))?;
    let (&inner, bounds) = it.args.get(1..)?.split_first()?;
    (operands_of(it, inner, inst)?.get(1..)? == bounds).then_some(inner.into())
}

/// `min(max(x, low), high)`, either way round, is a clamp if the bounds are in order. They are not
/// if they are +0 and -0.
fn min_of_max(it: &Site) -> Option<Term> {
    let outer = it.glsl().filter(|_| it.allows(Float::NO_NAN))?;
    let constant_last = |[a, b]: [Ref; 2]| if it.is_constant(a) { (b, a) } else { (a, b) };
    let (inner, outer_bound) = constant_last(it.operands()?);
    let opposite = if outer == FMin { FMax } else { FMin };
    let (x, inner_bound) = constant_last(operands_of(it, inner, opposite)?.try_into().ok()?);
    let (low, high) =
        if outer == FMin { (inner_bound, outer_bound) } else { (outer_bound, inner_bound) };
    let is_clamp = it.float_value(low)?.total_cmp(&it.float_value(high)?).is_le()
        && it.allows_of(inner, Float::NO_NAN);
    is_clamp.then(|| Term::glsl(it.args[0], FClamp, it.ty, [x, low, high]))
}

fn mix_at_an_end(it: &Site) -> Option<Term> {
    let [x, y, blend] = it.operands()?;
    let end = match it.float_value(blend) {
        Some(0.0) => x,
        Some(1.0) => y,
        _ => return None,
    };
    it.allows(Float::NO_NAN | Float::NO_INF | Float::NO_SIGNED_ZERO).then_some(end.into())
}

/// Where `pow` is defined at all, these are at least as exact.
fn small_power(it: &Site) -> Option<Term> {
    let [x, exponent] = it.operands().filter(|_| it.allows(Float::REASSOCIATE))?;
    match it.float_value(exponent)? {
        1.0 => Some(x.into()),
        2.0 => Some(it.make(Op::FMul, [x, x])),
        _ => None,
    }
}
