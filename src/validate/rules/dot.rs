//! Dot products of integers and of mixed floats, as far as only full mode checks them.

use super::encodings::Encoding;
use super::row::Cell::{self, Is, Same};
use super::row::{self, F32, row};
use crate::binary::RawInst;
use crate::grammar::Op::*;
use crate::grammar::spirv::Capability;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{FLOAT, Form, INT32, Ty, UINT};

/// The result and the first two operands are integers, and those agree in length and width.
pub fn integer(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let left = module.ty(inst.inputs[0]);
    let accumulates = matches!(inst.op, SDotAccSat | UDotAccSat | SUDotAccSat);
    if accumulates {
        module.expect_type("the accumulator", inst.inputs[2], result.id)?;
    }
    let is_unsigned = matches!(inst.op, UDot | UDotAccSat);
    ensure!(!is_unsigned || result.is(UINT), "the result must be {}", UINT.scalar());
    if left.form == Form::Scalar {
        ensure!(left.is(INT32), "packed vectors must be 32 bits wide");
        let has_format = inst.inputs.len() == inst.op.inputs().len();
        ensure!(has_format, "packed vectors need a format");
        return need(module, Capability::DotProductInput4x8BitPacked);
    }
    let unsigned = match inst.op {
        SDot | SDotAccSat => &[],
        _ if is_unsigned => &inst.inputs[..2],
        _ => &inst.inputs[1..2],
    };
    unsigned.iter().try_for_each(|&id| module.expect("the operand", id, UINT))?;
    let width = module.scalar_of(left).width;
    ensure!(result.width >= width, "the result must be as wide as the operands' components");
    let is_bytes = width == 8 && module.lane_count(left) == Some(4);
    if is_bytes && module.has(Capability::DotProductInput4x8Bit) {
        return Ok(());
    }
    need(module, Capability::DotProductInputAll)
}

fn need(module: &Module, capability: Capability) -> Check {
    ensure!(module.has(capability), "these operands need the capability {capability:?}");
    Ok(())
}

pub fn mixed(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    const HALVES: Cell = Is(FLOAT.bits(16).vector());
    const BYTES: Cell = Is(FLOAT.bits(8).vector());
    let (row, for_halves) = match inst.op {
        FDot2MixAcc32VALVE => (row!(F32; HALVES, HALVES, Same), "DotProductFloat16AccFloat32VALVE"),
        FDot2MixAcc16VALVE => (
            row!(Is(FLOAT.bits(16).scalar()); HALVES, HALVES, Same),
            "DotProductFloat16AccFloat16VALVE",
        ),
        _ => return row::check(module, inst, row!(F32; BYTES, BYTES, Same), result),
    };
    row::check(module, inst, row, result)?;
    let encoding = Encoding::of(module, module.ty(inst.inputs[0]));
    let agree = encoding == Encoding::of(module, module.ty(inst.inputs[1]))
        && (inst.op == FDot2MixAcc32VALVE || encoding == Encoding::of(module, result));
    ensure!(agree, "the 16-bit floats must have one encoding");
    let needed = if encoding.is_some() { "DotProductBFloat16AccVALVE" } else { for_halves };
    ensure!(module.has_named(needed), "these operands need the capability {needed}");
    Ok(())
}
