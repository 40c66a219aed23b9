//! Rules that rest on which bits of an integer can be set, and so on how large it can be.

use super::Site;
use super::integer::all_ones;
use crate::grammar::Op;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const MOST_DEPTH: u32 = 3;

/// A mask outside which every lane of the value is zero. It is also a bound on the value.
fn possible_bits(it: &Site, value: Ref, depth: u32) -> Option<u64> {
    if value.local().is_none() {
        return it.splat_bits(value).or_else(|| all_ones(it, value));
    }
    let all = all_ones(it, value)?;
    let known = if depth == 0 { None } else { bits_by_definition(it, value, depth - 1) };
    Some(known.map_or(all, |bits| bits & all))
}

fn bits_by_definition(it: &Site, value: Ref, depth: u32) -> Option<u64> {
    let source = it.inst(value);
    let bits = |index| possible_bits(it, source.arg(index), depth);
    let constant = |index| it.splat_bits(source.arg(index));
    let shift =
        || constant(1).filter(|&count| Some(count) < it.width(it.type_of(value)).map(u64::from));
    let up_to = |bound: u64| u64::MAX.checked_shr(bound.leading_zeros()).unwrap_or(0);
    match source.op {
        Op::BitwiseAnd => Some(bits(0)? & bits(1)?),
        Op::BitwiseOr | Op::BitwiseXor => Some(bits(0)? | bits(1)?),
        Op::Select => Some(bits(1)? | bits(2)?),
        Op::ShiftRightLogical => bits(0)?.checked_shr(shift()? as u32),
        Op::ShiftLeftLogical => bits(0)?.checked_shl(shift()? as u32),
        Op::UConvert if !it.is_special_conversion(value) => bits(0),
        Op::UMod => Some(up_to(constant(1)?.checked_sub(1)?)),
        Op::UDiv => Some(up_to(bits(0)?.checked_div(constant(1)?)?)),
        Op::IAdd => Some(up_to(bits(0)?.checked_add(bits(1)?)?)),
        Op::BitFieldUExtract => 1u64.checked_shl(constant(2)?.try_into().ok()?).map(|end| end - 1),
        _ => None,
    }
}

/// A mask that keeps every bit that can be set, or none of them.
pub fn idle_mask(it: &Site) -> Option<Term> {
    let (x, mask) = it.own_constant()?;
    let (bits, mask) = (possible_bits(it, x, MOST_DEPTH)?, it.splat_bits(mask)?);
    match bits & mask {
        0 => it.splat(0),
        kept => (kept == bits).then_some(x.into()),
    }
}

pub fn shifted_out(it: &Site) -> Option<Term> {
    let (x, count) = it.own_constant()?;
    let count =
        it.splat_bits(count).filter(|&count| Some(count) < it.width(it.ty).map(u64::from))?;
    (possible_bits(it, x, MOST_DEPTH)?.checked_shr(count as u32)? == 0).then(|| it.splat(0))?
}

/// Below the divisor, the quotient is zero and the remainder is the dividend.
pub fn small_dividend(it: &Site) -> Option<Term> {
    let (x, divisor) = it.own_constant()?;
    (possible_bits(it, x, MOST_DEPTH)? < it.splat_bits(divisor)?).then_some(())?;
    if it.op == Op::UDiv { it.splat(0) } else { Some(x.into()) }
}

/// An unsigned comparison with a constant that all possible values answer alike.
pub fn decided_comparison(it: &Site) -> Option<Term> {
    use Op::*;
    let (x, constant) = it.own_constant()?;
    let constant = it.splat_bits(constant)?;
    let bits = possible_bits(it, x, MOST_DEPTH)?;
    let holds = match it.op {
        ULessThan | UGreaterThanEqual if bits < constant || constant == 0 => {
            (constant != 0) == (it.op == ULessThan)
        }
        ULessThanEqual | UGreaterThan if bits <= constant => it.op == ULessThanEqual,
        IEqual | INotEqual if constant & !bits != 0 => it.op == INotEqual,
        _ => return None,
    };
    it.splat(holds.into())
}
