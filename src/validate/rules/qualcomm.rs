//! Qualcomm's conversions between arrays and cooperative matrices, which only full mode checks.

use super::cooperative::Matrix;
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::CooperativeMatrixUse as Use;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{Form, Ty, UINT};

/// The bits along the shared dimension of a product.
const FACTOR_BITS: u64 = 256;

/// `None` if specialization decides the length.
fn bits(module: &Module, array: &Ty) -> Option<u64> {
    let width = module.ty(array.inner).width;
    module.part_count(array).map(|length| length.saturating_mul(width.into()))
}

pub fn array(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let source = module.ty(inst.inputs[0]);
    let are_arrays = source.form == Form::Array && result.form == Form::Array;
    ensure!(are_arrays, "the operand and the result must be arrays");
    if inst.op == Op::ExtractSubArrayQCOM {
        ensure!(source.inner == result.inner, "the two arrays must have one element type");
    } else {
        let sizes = bits(module, source).zip(bits(module, result));
        ensure!(sizes.is_none_or(|(from, to)| from == to), "the two arrays must have one size");
    }
    Ok(())
}

/// Each invocation holds one row or column of the matrix in its array.
pub fn rows(module: &Module, matrix: &Ty, array: &Ty) -> Check {
    ensure!(
        module.type_op(matrix) == Op::TypeCooperativeMatrixKHR && array.form == Form::Array,
        "this converts between an array and a cooperative matrix"
    );
    ensure!(
        array.inner == matrix.inner || module.ty(array.inner).is(UINT.bits(32).scalar()),
        "the array must hold the matrix's component type, or unsigned 32-bit integers"
    );
    let shape = Matrix::of(module, matrix);
    let Some(usage) = shape.usage.and_then(|usage| Use::from_u32(usage as u32)) else {
        return Ok(());
    };
    let length = if usage == Use::MatrixBKHR { shape.rows } else { shape.columns };
    let width = module.ty(matrix.inner).width;
    let Some(wanted) = length.map(|length| (length as u64).saturating_mul(width.into())) else {
        return Ok(());
    };
    let is_sum = usage == Use::MatrixAccumulatorKHR;
    let fits = is_sum || wanted == FACTOR_BITS;
    ensure!(fits, "a factor must have {FACTOR_BITS} bits along the shared dimension");
    let has_one_each = is_sum && module.part_count(array) == length.map(|length| length as u64);
    let fits = has_one_each || bits(module, array).is_none_or(|given| given == wanted);
    ensure!(fits, "the array must have {wanted} bits");
    Ok(())
}
