//! The cost model: what an instruction costs a GPU, for every pass that trades one thing for another.
//!
//! GPUs give each invocation scalar arithmetic and scalar registers, so the units are one operation
//! and one 32-bit register for one lane. The prices are those that the vendors have in common.

use crate::grammar::{Glsl, Op};
use crate::ir::{Local, Type, View};

/// A reciprocal, root, logarithm, power of two or sine runs at a quarter of the usual rate.
const TRANSCENDENTAL: u32 = 4;
/// Integer division is a sequence of instructions, and a short one if the divisor is constant.
const INTEGER_DIVISION: u32 = 20;
const DIVISION_BY_CONSTANT: u32 = 3;
/// What is charged for a value whose size is not known, or is too large to work out.
const LARGE: u32 = 64;

/// How many scalars a value has. A pointer or a handle has none.
pub fn scalars(view: &impl View, ty: Type) -> u32 {
    scalars_within(view, ty, 3)
}

fn scalars_within(view: &impl View, ty: Type, levels: u32) -> u32 {
    let part = |index| scalars_within(view, view.part_type(ty, index), levels - 1);
    match (view.op(ty), view.part_count(ty)) {
        (Op::TypeBool | Op::TypeInt | Op::TypeFloat, _) => 1,
        (Op::TypeVector, Some(lanes)) => lanes.min(LARGE),
        (Op::TypeStruct | Op::TypeArray | Op::TypeMatrix, _) if levels == 0 => LARGE,
        (Op::TypeStruct, Some(count @ ..16)) => (0..count).map(part).sum::<u32>().min(LARGE),
        (Op::TypeArray | Op::TypeMatrix, Some(count)) => count.saturating_mul(part(0)).min(LARGE),
        (Op::TypeStruct | Op::TypeArray | Op::TypeVectorIdEXT, _) => LARGE,
        _ => 0,
    }
}

/// Whether it only gives other names to scalars that exist, which takes no instruction on a GPU.
pub fn only_renames(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        CompositeConstruct
            | CompositeExtract
            | CompositeInsert
            | VectorShuffle
            | CopyObject
            | CopyLogical
            | Transpose
            | Bitcast
    )
}

/// How many operations an instruction of arithmetic, or a load, takes.
pub fn operations(view: &impl View, inst: Local) -> u32 {
    use Op::*;
    let it = view.inst(inst);
    let size_of = |index| scalars(view, view.type_of(it.arg(index)));
    let lanes = || scalars(view, view.type_of(inst));
    match it.op {
        op if only_renames(op) || op.is_access_chain() => 0,
        // The instruction that uses it negates its operand at no cost.
        FNegate => 0,
        Load => 1,
        Dot | Any | All | MatrixTimesVector => size_of(0),
        VectorTimesMatrix => size_of(1),
        MatrixTimesMatrix => lanes() * view.part_count(view.type_of(it.arg(0))).unwrap_or(LARGE),
        FDiv if view.is_constant(it.arg(1)) => lanes(),
        FDiv => lanes() * (TRANSCENDENTAL + 1),
        FRem | FMod => lanes() * (TRANSCENDENTAL + 3),
        UDiv | UMod | SDiv | SRem | SMod if view.is_constant(it.arg(1)) => {
            lanes() * DIVISION_BY_CONSTANT
        }
        UDiv | UMod | SDiv | SRem | SMod => lanes() * INTEGER_DIVISION,
        ExtInst => it.glsl().map_or(LARGE, |glsl| glsl_operations(glsl, lanes().max(size_of(1)))),
        _ => lanes(),
    }
}

fn glsl_operations(glsl: Glsl, lanes: u32) -> u32 {
    use Glsl::*;
    match glsl {
        FAbs => 0,
        Sqrt | InverseSqrt | Exp2 | Log2 => lanes * TRANSCENDENTAL,
        Sin | Cos | Exp | Log => lanes * (TRANSCENDENTAL + 1),
        Pow => lanes * (2 * TRANSCENDENTAL + 1),
        Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => {
            lanes * 4 * TRANSCENDENTAL
        }
        Length => lanes + TRANSCENDENTAL,
        Distance | Normalize => 2 * lanes + TRANSCENDENTAL,
        SmoothStep | Refract => lanes * (TRANSCENDENTAL + 5),
        FMix | Step | FSign | SSign | Cross | Reflect | FaceForward => 2 * lanes,
        Determinant | MatrixInverse => lanes * TRANSCENDENTAL,
        _ => lanes,
    }
}
