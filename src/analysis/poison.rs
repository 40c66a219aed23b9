//! Which values cannot be poison.
//!
//! An operation outside its domain, such as a shift by the width or the root of a negative number,
//! gives poison. That spreads through all arithmetic and logic, `false && poison` included. Only a
//! phi or a select that chooses another value stops it. An undefined value is weaker: it is some
//! number. So a rewrite must not let possible poison reach a use that it did not reach before, nor
//! put it in place of an undefined value.

use super::{Features, Region, root_of};
use crate::grammar::Op;
use crate::ir::{Ref, Traits, View};

const MOST_DEPTH: u32 = 4;

pub fn cannot_be_poison(view: &impl View, features: &Features, value: Ref) -> bool {
    is_sound(view, features, value, MOST_DEPTH)
}

/// Float arithmetic is not listed, since a device may assume that it meets no NaN or infinity. Nor
/// is `OpUndef`: `verify` spreads it as it does poison, and would take `true || undef` for a fault.
#[rustfmt::skip]
fn is_sound(view: &impl View, features: &Features, value: Ref, depth: u32) -> bool {
    use Op::*;
    let it = view.inst(value);
    let has_sound_operands =
        || depth > 0 && it.resolved_args().all(|arg| is_sound(view, features, arg, depth - 1));
    match it.op {
        _ if view.traits(value).contains(Traits::NO_WRAP) => false,
        Constant | ConstantTrue | ConstantFalse | ConstantNull | SpecConstant | SpecConstantTrue
        | SpecConstantFalse => true,
        Load => Region::of(view, features, root_of(view, it.arg(0))) == Region::ReadOnly,
        ConstantComposite | CompositeConstruct | CompositeExtract | Select | LogicalNot
        | LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual | Any | All | IAdd | ISub | IMul
        | BitwiseAnd | BitwiseOr | BitwiseXor | Not | IEqual | INotEqual | ULessThan | SLessThan
        | UGreaterThan | SGreaterThan | ULessThanEqual | SLessThanEqual | UGreaterThanEqual
        | SGreaterThanEqual => has_sound_operands(),
        _ => false,
    }
}
