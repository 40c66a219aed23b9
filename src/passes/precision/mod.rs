//! `RelaxedPrecision`, which lets a device work on as few as 16 bits: what every pass must know of
//! it, and the passes that add and remove it.

mod half;
mod relax;

pub use relax::relax_float_ops;

pub use self::half::convert_relaxed_to_half;
use crate::grammar::Op;
use crate::ir::{Decorations, Ref, Traits, Type, View};

/// The magnitudes that Vulkan promises a relaxed float can have.
const FLOAT_RANGE: std::ops::RangeInclusive<f32> = 1.0 / 16384.0..=16384.0;

pub fn is_relaxed(view: &impl View, value: impl Into<Ref>) -> bool {
    view.traits(value).contains(Traits::RELAXED)
}

/// Whether a scalar constant is within the range of every device's relaxed numbers.
pub fn fits_relaxed(view: &impl View, ty: Type, bits: u64) -> bool {
    match (view.op(ty), view.literals(ty)) {
        (Op::TypeFloat, [32]) => {
            let magnitude = f32::from_bits(bits as u32).abs();
            magnitude == 0.0 || FLOAT_RANGE.contains(&magnitude)
        }
        (Op::TypeInt, [32, 0]) => u16::try_from(bits).is_ok(),
        (Op::TypeInt, [32, _]) => i16::try_from(bits as i32).is_ok(),
        // The decoration means nothing for any other type.
        _ => true,
    }
}

/// The decorations for a new phi or select: `RelaxedPrecision` if it chooses among relaxed values,
/// and constants that 16 bits hold exactly. Without it, a device would widen each of them.
pub fn of_choice(view: &impl View, values: impl IntoIterator<Item = Ref>) -> Decorations {
    let mut relaxed = Decorations::NONE;
    for value in values {
        if view.traits(value) == Traits::RELAXED {
            relaxed = view.inst(value).decorations;
        } else if !is_relaxed(view, value) && !is_exact_in_16_bits(view, value) {
            return Decorations::NONE;
        }
    }
    relaxed
}

/// As [`of_choice`], for values that are only stored into `root`. A relaxed variable may cut what it
/// is given, so there any constant will do.
pub fn of_stored_choice(view: &impl View, root: Ref, values: [Ref; 2]) -> Decorations {
    let is_cut = view.op(root) == Op::Variable && is_relaxed(view, root);
    if is_cut && values.iter().all(|&value| view.is_constant(value) || is_relaxed(view, value)) {
        return Decorations::RELAXED;
    }
    of_choice(view, values)
}

fn is_exact_in_16_bits(view: &impl View, value: Ref) -> bool {
    let ty = view.type_of(value);
    let is_exact = |scalar: Ref| {
        let (ty, Some(bits)) = (view.type_of(scalar), view.scalar_bits(scalar)) else {
            return false;
        };
        let float = f32::from_bits(bits as u32);
        fits_relaxed(view, ty, bits)
            && (view.op(ty) != Op::TypeFloat || ::half::f16::from_f32(float).to_f32() == float)
    };
    match view.op(value) {
        Op::Undef | Op::ConstantNull => true,
        Op::ConstantComposite => {
            view.is_vector(ty) && view.args(value).iter().copied().all(is_exact)
        }
        _ => is_exact(value),
    }
}
