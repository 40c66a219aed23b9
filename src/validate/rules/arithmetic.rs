//! Arithmetic, comparisons, bit operations, conversions, derivatives and matrix products.

use super::signature::Want::*;
use super::signature::{self, is_cooperative, signature};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::Capability;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{ANY, BOOL, FLOAT, Form, INT, NUMBER, Ty, UINT};

#[inline]
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    let signature = match inst.op {
        FAdd | FSub | FMul | FDiv | FRem | FMod | FNegate => signature!(FLOAT; Same, Same),
        IAdd | ISub | IMul | SDiv | SRem | SMod | SNegate | BitwiseOr | BitwiseXor | BitwiseAnd
        | Not => signature!(INT; Shape(INT), Shape(INT)),
        UDiv | UMod => signature!(UINT; Same, Same),
        VectorTimesScalar => signature!(FLOAT.vector(); Same, Component),
        Dot => signature!(FLOAT.scalar(); VectorOfResult, AsFirst),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
            signature!(INT; Shape(INT), Lanes(INT))
        }
        BitFieldInsert => signature!(INT; Same, Same, Like(INT.scalar()), Like(INT.scalar())),
        BitFieldSExtract | BitFieldUExtract => {
            signature!(INT; Same, Like(INT.scalar()), Like(INT.scalar()))
        }
        BitReverse => signature!(INT; Same),
        BitCount => signature!(INT; Lanes(INT)),
        Any | All => signature!(BOOL.scalar(); Like(BOOL.vector())),
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => {
            signature!(BOOL; Same, Same)
        }
        op if (IEqual..=SLessThanEqual).contains(&op) => {
            signature!(BOOL; Lanes(INT), ShapeOfFirst(INT))
        }
        op if (IsNan..=Unordered).contains(&op)
            || (FOrdEqual..=FUnordGreaterThanEqual).contains(&op) =>
        {
            signature!(BOOL; Lanes(FLOAT), AsFirst)
        }
        op if (DPdx..=FwidthCoarse).contains(&op) => {
            let takes_halves = result.width == 16
                && module.features.has_extension("SPV_AMD_gpu_shader_half_float");
            if takes_halves { signature!(FLOAT; Same) } else { signature!(FLOAT.bits(32); Same) }
        }
        ConvertFToU => signature!(UINT; Lanes(FLOAT)),
        ConvertFToS => signature!(INT; Lanes(FLOAT)),
        ConvertSToF | ConvertUToF => signature!(FLOAT; Lanes(INT)),
        UConvert | SConvert | FConvert => return convert_width(module, inst, result),
        QuantizeToF16 => signature!(FLOAT.bits(32); Same),
        VectorExtractDynamic => signature!(ANY.scalar(); VectorOfResult, Like(INT.scalar())),
        VectorInsertDynamic => signature!(ANY.vector(); Same, Component, Like(INT.scalar())),
        ImageSparseTexelsResident => signature!(BOOL.scalar(); Like(INT.scalar())),
        IsHelperInvocationEXT => signature!(BOOL.scalar();),
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
            signature!(INT.scalar(); Like(INT), ShapeOfFirst(INT))
        }
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => return pair(module, inst, result),
        ConvertPtrToU | ConvertUToPtr => return convert_pointer(module, inst, result),
        op if op == Transpose || (MatrixTimesScalar..=OuterProduct).contains(&op) => {
            return matrix(module, inst, result);
        }
        _ => return Ok(()),
    };
    signature::check(module, signature, result, inst.inputs)
}

fn convert_width(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let signature = match inst.op {
        Op::UConvert => signature!(UINT; Lanes(INT)),
        Op::SConvert => signature!(INT; Lanes(INT)),
        _ => signature!(FLOAT; Lanes(FLOAT)),
    };
    signature::check(module, signature, result, inst.inputs)?;
    let from = module.ty(inst.inputs[0]);
    // Floats of one width may differ in their encoding.
    let changes =
        if inst.op == Op::FConvert { from.id != result.id } else { from.width != result.width };
    ensure!(changes || result.form == Form::Cooperative, "the conversion must change the width");
    Ok(())
}

fn convert_pointer(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let from = module.ty(inst.inputs[0]);
    if is_cooperative(module, result, inst.inputs) {
        return Ok(());
    }
    let (pointer, integer) =
        if inst.op == Op::ConvertPtrToU { (from, result) } else { (result, from) };
    ensure!(
        integer.is(INT.scalar()) && pointer.is_pointer(),
        "this converts between pointers and integers"
    );
    ensure!(!pointer.is_logical_pointer(), "a logical pointer has no address");
    Ok(())
}

/// An operation that gives a low and a high part.
fn pair(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let pattern = if inst.op == Op::SMulExtended { INT } else { UINT };
    match (result.form, module.inputs(result.id)) {
        (Form::Struct, &[low, high]) if low == high => {
            signature::check(module, (pattern, &[Same, Same]), module.ty(low), inst.inputs)
        }
        _ => fail!("the result must be a struct of two members of one type"),
    }
}

/// A scalar, a column vector or a matrix of floats.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Size {
    rows: u8,
    columns: u8,
    component: u32,
}

impl Size {
    fn of(module: &Module, ty: &Ty, form: Form) -> Check<Self> {
        let (column, columns) =
            if form == Form::Matrix { (module.ty(ty.inner), ty.lanes) } else { (ty, 1) };
        let name = || format!("{form:?}").to_lowercase();
        ensure!(ty.form == form && column.is(FLOAT), "type %{} is not a float {}", ty.id, name());
        Ok(Self { rows: column.lanes, columns, component: column.component() })
    }

    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    fn times(self, right: Self) -> Option<Self> {
        let fits = self.columns == right.rows && self.component == right.component;
        fits.then_some(Self { columns: right.columns, ..self })
    }
}

fn matrix(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Form::{Matrix, Scalar, Vector};
    if result.form != Vector && is_cooperative(module, result, inst.inputs) {
        return Ok(());
    }
    let operand = |index: usize, form| Size::of(module, module.ty(inst.inputs[index]), form);
    let (form, size) = match inst.op {
        Op::MatrixTimesVector => (Vector, operand(0, Matrix)?.times(operand(1, Vector)?)),
        Op::VectorTimesMatrix => {
            (Vector, operand(1, Matrix)?.transposed().times(operand(0, Vector)?))
        }
        Op::MatrixTimesMatrix => (Matrix, operand(0, Matrix)?.times(operand(1, Matrix)?)),
        Op::OuterProduct => (Matrix, operand(0, Vector)?.times(operand(1, Vector)?.transposed())),
        Op::Transpose => (Matrix, Some(operand(0, Matrix)?.transposed())),
        _ => {
            let (matrix, scalar) = (operand(0, Matrix)?, operand(1, Scalar)?);
            (Matrix, (matrix.component == scalar.component).then_some(matrix))
        }
    };
    let fits = size == Some(Size::of(module, result, form)?);
    ensure!(fits, "the operands and the result do not agree in size or component type");
    Ok(())
}

pub fn select(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let condition = module.ty(inst.inputs[0]);
    match result.form {
        Form::Scalar | Form::Vector => {}
        Form::Cooperative => return Ok(()),
        Form::Pointer => super::variable_pointer(module, result)?,
        Form::Matrix | Form::Array | Form::Struct => {
            ensure!(module.since(4), "selecting a composite needs SPIR-V 1.4");
        }
        _ if result.is_handle() && module.has(Capability::BindlessTextureNV) => {}
        _ if result.is_handle() && module.options.before_hlsl_legalization => {}
        _ => fail!("only numbers, booleans, pointers and composites can be selected"),
    }
    module.expect("the condition", inst.inputs[0], BOOL)?;
    let lanes = if result.form == Form::Vector { result.lanes } else { 1 };
    if condition.lanes != lanes && condition.form != Form::Cooperative {
        ensure!(condition.lanes == 1, "the condition must have as many components as the result");
        ensure!(module.since(4), "selecting a vector on a scalar condition needs SPIR-V 1.4");
    }
    inst.inputs[1..].iter().try_for_each(|&id| module.expect_type("the operand", id, result.id))
}

pub fn bitcast(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let from = module.ty(inst.inputs[0]);
    let bits = |ty: &Ty| u32::from(ty.width) * u32::from(ty.lanes);
    if from.is(NUMBER) && result.is(NUMBER) {
        ensure!(bits(from) == bits(result), "a bitcast cannot change the number of bits");
        return Ok(());
    }
    let is_address = |ty: &Ty| ty.is_pointer() || ty.is(INT);
    ensure!(
        (is_address(from) && is_address(result)) || is_cooperative(module, result, inst.inputs),
        "a bitcast is between numbers, or between a pointer and a pointer or an integer"
    );
    if (from.is_logical_pointer() || result.is_logical_pointer()) && !module.relaxes_pointers() {
        ensure!(from.is_pointer() == result.is_pointer(), "a logical pointer has no address");
    }
    Ok(())
}
