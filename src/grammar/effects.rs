//! What executing an instruction does besides giving a result.

use super::spirv::{ImageOperands, MemoryAccess, OpenclStd100Op};
use super::{Class, ExtSet, Flags, Glsl, Op};

/// Ordered so that everything from `Writes` on must stay even when its result is unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Debug information about a value. It keeps nothing alive and no pass decides on it.
    Debug,
    /// A function of its operands.
    Pure,
    /// Sees its quad. An equal one that dominates may stand for it, but it is never moved.
    Derivative,
    /// Sees which invocations are active, so it equals another only within a stretch of one block.
    Subgroup,
    /// `OpLoad`.
    Reads,
    /// Sees state that is not modelled: removable when unused, equal to nothing.
    Observes,
    /// `OpStore` and `OpCopyMemory`.
    Writes,
    /// Tells the outside world something, and changes no memory.
    Reports,
    /// May read and write any memory that is not read-only.
    Anything,
    Terminator,
}

impl Effect {
    pub fn must_stay(self) -> bool {
        self >= Self::Writes
    }
}

#[inline]
pub fn effect(op: Op, set: ExtSet, literals: &[u32]) -> Effect {
    if literals.is_empty() { op.facts().effect } else { effect_with_literals(op, set, literals) }
}

#[inline]
fn effect_with_literals(op: Op, set: ExtSet, literals: &[u32]) -> Effect {
    let has = |bit: u32| literals.first().is_some_and(|mask| mask & bit != 0);
    let is_special = match op {
        _ if op.class() == Class::ExtInst => return extended_effect(set, literals),
        Op::CopyMemory => copy_masks(literals).any(|mask| !is_plain_access(mask)),
        _ if op.has(Flags::MEMORY_OPERANDS) => has(MemoryAccess::VOLATILE.bits()),
        _ => op.has(Flags::IMAGE) && has(ImageOperands::VOLATILE_TEXEL.bits()),
    };
    if is_special { Effect::Anything } else { op.facts().effect }
}

/// Whether the memory operands ask for no more than an ordinary access, which is neither volatile
/// nor ordered with those of other invocations.
pub fn is_plain_access(mask: u32) -> bool {
    mask & !(MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).bits() == 0
}

/// A copy has a mask for its target and may have another for its source. Of their parameters only
/// an alignment is a literal.
fn copy_masks(mut literals: &[u32]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let mask = *literals.split_off_first()?;
        if mask & MemoryAccess::ALIGNED.bits() != 0 {
            literals.split_off_first();
        }
        Some(mask)
    })
}

fn extended_effect(set: ExtSet, literals: &[u32]) -> Effect {
    let number = literals.first().copied().unwrap_or(u32::MAX);
    match set {
        ExtSet::Glsl => match Glsl::from_u32(number) {
            Some(Glsl::Modf | Glsl::Frexp) | None => Effect::Anything,
            Some(
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset,
            ) => Effect::Derivative,
            Some(_) => Effect::Pure,
        },
        ExtSet::OpenCl => {
            use OpenclStd100Op::*;
            let writes_result = [fract, frexp, lgamma_r, modf, remquo, sincos, printf, prefetch];
            let touches_memory = writes_result.iter().any(|&inst| inst as u32 == number)
                || (vloadn as u32..=vstorea_halfn_r as u32).contains(&number);
            if touches_memory { Effect::Anything } else { Effect::Pure }
        }
        ExtSet::AmdMinMax => Effect::Pure,
        ExtSet::AmdBallot => Effect::Subgroup,
        _ if set.is_debug_info() => Effect::Debug,
        _ if set.is_non_semantic() => Effect::Reports,
        _ => Effect::Anything,
    }
}

/// Like [`Op::is_lanewise`], for GLSL.std.450.
#[rustfmt::skip]
pub fn is_lanewise_glsl(inst: Glsl) -> bool {
    use Glsl::*;
    matches!(
        inst,
        Round | RoundEven | Trunc | FAbs | SAbs | FSign | SSign | Floor | Ceil | Fract | Radians
        | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh
        | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 | Sqrt | InverseSqrt | FMin | UMin | SMin
        | FMax | UMax | SMax | FClamp | UClamp | SClamp | FMix | Step | SmoothStep | Fma | Ldexp
        | FindILsb | FindSMsb | FindUMsb | NMin | NMax | NClamp
    )
}
