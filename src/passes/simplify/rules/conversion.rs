//! Casts and conversions.

use super::{Prefilter, Rule, Site};
use crate::analysis::Float;
use crate::grammar::Op::*;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const CONVERSION: Prefilter = Prefilter::from(&[UConvert, SConvert, FConvert]);

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::new("cast-to-own-type", cast_to_own_type, Prefilter::ALWAYS, &[Bitcast]),
    Rule::new("cast-of-cast", cast_of_cast, Prefilter::ALWAYS, &[Bitcast]),
    Rule::new("narrow-after-widening", narrow_after_widening, CONVERSION,
        &[UConvert, SConvert, FConvert]),
];

fn cast_to_own_type(it: &Site) -> Option<Term> {
    it.operands().filter(|&[value]| it.type_of(value) == it.ty).map(|[value]| value.into())
}

/// The operand of a bitcast, if the cast's users could take it directly.
pub(super) fn under_cast(it: &Site, cast: Ref) -> Option<Ref> {
    let [value] = it.defined_by(cast.local()?, Bitcast)?;
    (!has_disputed_signedness(it, value)).then_some(value)
}

/// naga gives the results of these instructions the type of their first operand, whatever type they
/// declare. Where the two differ, as in GLSL's `bitCount` of a `uint`, only a cast settles it.
fn has_disputed_signedness(it: &Site, value: Ref) -> bool {
    let (source, ty) = (it.inst(value), it.type_of(value));
    let operand = match source.op {
        ExtInst => source.arg(1),
        op if op == BitCount || op.is_shift() => source.arg(0),
        _ => return false,
    };
    let is_integer = |ty| it.op(it.scalar_type(ty)) == TypeInt;
    it.type_of(operand) != ty && is_integer(ty) && is_integer(it.type_of(operand))
}

fn cast_of_cast(it: &Site) -> Option<Term> {
    let [cast] = it.operands()?;
    let value = under_cast(it, cast)?;
    let is_number = |ty| it.width(ty).is_some() && it.cx.features.computes_with(it, ty);
    (is_number(it.type_of(value)) && is_number(it.ty)).then(|| it.make(Bitcast, [value]))
}

/// Widening loses nothing, so narrowing back gives the original.
fn narrow_after_widening(it: &Site) -> Option<Term> {
    let [wide] = it.operands()?;
    let source = it.inst(wide);
    let narrow = source.arg(0);
    let is_round_trip = match (source.op, it.op) {
        (FConvert, FConvert) => it.allows(Float::empty()) && it.allows_of(wide, Float::empty()),
        (UConvert | SConvert, UConvert | SConvert) => {
            source.decorations.is_empty() && !it.is_special_conversion(it.inst)
        }
        _ => false,
    };
    let is_wider = it.width(it.type_of(wide)) > it.width(it.ty);
    (is_round_trip && is_wider && it.type_of(narrow) == it.ty).then_some(narrow.into())
}
