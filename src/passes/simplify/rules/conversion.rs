//! Casts and conversions.

use super::{Prefilter, Rule, Site};
use crate::analysis::Float;
use crate::grammar::Op::*;
use crate::ir::View;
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

fn cast_of_cast(it: &Site) -> Option<Term> {
    let [cast] = it.operands()?;
    let [value] = it.defined_by(cast, Bitcast)?;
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
