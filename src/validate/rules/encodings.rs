//! Floats that are not IEEE 754's, which few instructions take.

use crate::binary::RawInst;
use crate::grammar::spirv::Capability;
use crate::grammar::{ExtSet, Op};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::ty::{Holds, Id, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    BFloat16,
    Float8,
    Microscaling,
}

impl Encoding {
    /// The family and the width of an `FPEncoding`.
    pub fn numbered(number: u32) -> Option<(Self, u32)> {
        Some(match number {
            0 => (Self::BFloat16, 16),
            4214 | 4215 => (Self::Float8, 8),
            4223 | 4224 => (Self::Microscaling, 6),
            4225 => (Self::Microscaling, 4),
            4226 | 4227 => (Self::Microscaling, 8),
            _ => return None,
        })
    }

    /// That of a scalar, or of the numbers in a vector or a cooperative matrix.
    pub fn of(module: &Module, ty: &Ty) -> Option<Self> {
        let scalar = module.scalar_of(ty);
        let is_float = module.type_op(scalar) == Op::TypeFloat;
        let &number = module.inputs(scalar.id).get(1).filter(|_| is_float)?;
        Self::numbered(number).map(|(encoding, _)| encoding)
    }
}

fn takes_only_ieee(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FSub | FMul | FDiv | FRem | FMod | FNegate | FmaKHR)
        || matches!(op, AtomicLoad | AtomicStore | AtomicExchange)
        || matches!(op, GroupNonUniformAllEqual | GroupNonUniformBroadcastFirst)
        || matches!(op, GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin)
        || (IsNan..=SignBitSet).contains(&op)
}

pub fn result(module: &Module, op: Op, ty: &Ty) -> Check {
    match Encoding::of(module, ty).filter(|_| ty.holds.contains(Holds::ENCODED)) {
        Some(encoding) if takes_only_ieee(op) => fail!("this cannot work on {encoding:?} numbers"),
        _ => Ok(()),
    }
}

/// Checks the use of a value that holds such floats.
pub fn operand(module: &Module, inst: &RawInst, id: Id) -> Check {
    use Op::*;
    let ty = module.ty(id);
    match (inst.op, Encoding::of(module, ty)) {
        (Dot, Some(Encoding::BFloat16)) => ensure!(
            module.has(self::Capability::BFloat16DotProductKHR),
            "this needs the capability BFloat16DotProductKHR"
        ),
        (ExtInst, Some(encoding @ (Encoding::BFloat16 | Encoding::Float8))) => ensure!(
            !matches!(module.def(inst.inputs[0]).role, Role::Import(ExtSet::Glsl | ExtSet::OpenCl)),
            "this cannot work on {encoding:?} numbers"
        ),
        (op, _) => result(module, op, ty)?,
    }
    Ok(())
}
