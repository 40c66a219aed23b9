//! Arithmetic, comparisons, bit operations, conversions, derivatives and matrix products.

use super::signature::Want::*;
use super::signature::{self, Signature, is_cooperative, signature};
use super::{cooperative, dot, rare};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::Capability;
use crate::validate::entry::{Models, StageRule};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{ANY, BOOL, FLOAT, Form, INT, NUMBER, Ty, UINT};

/// The task and mesh shaders of NVIDIA's extension have none.
pub static DERIVATIVES: StageRule = StageRule {
    what: "derivatives",
    models: Models::TaskNV.union(Models::MeshNV).complement(),
    vuid: "",
};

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
        op if (BitFieldInsert..=BitCount).contains(&op) => return bit_field(module, inst, result),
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
            if module.is_full() {
                module.demand_stage(inst, &DERIVATIVES);
            }
            let takes_halves = module.scalar_of(result).width == 16
                && module.features.has_extension("SPV_AMD_gpu_shader_half_float");
            if takes_halves { signature!(FLOAT; Same) } else { signature!(FLOAT.bits(32); Same) }
        }
        ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF if is_only_stored(module, result) => {
            return refuse_narrow_result();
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
            let signature = signature!(INT.scalar(); Like(INT), ShapeOfFirst(INT));
            signature::check(module, signature, result, inst.inputs)?;
            return if module.is_full() { dot::integer(module, inst, result) } else { Ok(()) };
        }
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => return pair(module, inst, result),
        ConvertPtrToU | ConvertUToPtr => return convert_pointer(module, inst, result),
        op if op == Transpose || (MatrixTimesScalar..=OuterProduct).contains(&op) => {
            return matrix(module, inst, result);
        }
        _ if module.is_full() => return rare::check(module, inst, result),
        _ => return Ok(()),
    };
    apply(module, inst, signature, result)
}

fn is_only_stored(module: &Module, result: &Ty) -> bool {
    result.is_storage_only() && module.is_full()
}

fn refuse_narrow_result() -> Check {
    fail!("the module's capabilities let only a change of width give this 8- or 16-bit type")
}

/// Some instructions have looser rules for cooperative matrices and vectors.
#[inline]
pub fn apply(module: &Module, inst: &RawInst, signature: Signature, result: &Ty) -> Check {
    signature::check(module, signature, result, inst.inputs).or_else(|fault| {
        cooperative::elementwise(module, inst, signature, result).unwrap_or(Err(fault))
    })
}

fn bit_field(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let signature = match inst.op {
        Op::BitFieldInsert => signature!(INT; Same, Same, Like(INT.scalar()), Like(INT.scalar())),
        Op::BitCount => signature!(INT; Lanes(INT)),
        _ => signature!(INT; Same, Like(INT.scalar()), Like(INT.scalar())),
    };
    signature::check(module, signature, result, inst.inputs)?;
    ensure!(
        !module.is_full_vulkan()
            || module.options.allow_vulkan_32_bit_bitwise
            || module.scalar_of(module.ty(inst.inputs[0])).width == 32,
        vuid: "RuntimeSpirv-None-10824",
        "in Vulkan, the base must be 32 bits wide, unless the device has maintenance9"
    );
    Ok(())
}

fn convert_width(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let signature = match inst.op {
        Op::UConvert => signature!(UINT; Lanes(INT)),
        Op::SConvert => signature!(INT; Lanes(INT)),
        _ => signature!(FLOAT; Lanes(FLOAT)),
    };
    apply(module, inst, signature, result)?;
    let (mut from, mut to) = (module.ty(inst.inputs[0]), result);
    if module.is_full() {
        (from, to) = (module.scalar_of(from), module.scalar_of(to));
    }
    // Floats of one width may differ in their encoding.
    let changes = if inst.op == Op::FConvert { from.id != to.id } else { from.width != to.width };
    ensure!(changes || to.form == Form::Cooperative, "the conversion must change the width");
    Ok(())
}

fn convert_pointer(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let from = module.ty(inst.inputs[0]);
    let has_vectors_of_pointers = module.has(Capability::MaskedGatherScatterINTEL);
    if (!module.is_full() || has_vectors_of_pointers) && is_cooperative(module, result, inst.inputs)
    {
        return Ok(());
    }
    let (pointer, integer) =
        if inst.op == Op::ConvertPtrToU { (from, result) } else { (result, from) };
    ensure!(
        integer.is(INT.scalar()) && pointer.is_pointer(),
        "this converts between pointers and integers"
    );
    ensure!(!pointer.is_logical_pointer(), "a logical pointer has no address");
    if module.is_full() {
        let is_unsigned = inst.op == Op::ConvertUToPtr || result.is(UINT);
        ensure!(is_unsigned, "the result must be {}", UINT.scalar());
        ensure!(
            integer.width == 64 || !module.is_vulkan(),
            vuid: "StandaloneSpirv-PhysicalStorageBuffer64-04710",
            "in Vulkan, an address is 64 bits wide"
        );
    }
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
        let ty = &if module.is_full() { module.stand_in(ty, 2) } else { *ty };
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
    if is_cooperative(module, result, inst.inputs) && !module.is_full() && result.form != Vector {
        return Ok(());
    }
    if inst.op == Op::MatrixTimesScalar && module.is_cooperative_matrix(result) {
        module.expect_type("the matrix", inst.inputs[0], result.id)?;
        return module.expect_type("the scalar", inst.inputs[1], result.inner);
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
    match result.form {
        Form::Scalar | Form::Vector => {}
        Form::Cooperative if !module.is_full() => return Ok(()),
        Form::Cooperative if module.is_long_vector(result) => {}
        Form::Pointer => super::variable_pointer(module, result)?,
        Form::Matrix | Form::Array | Form::Struct => {
            ensure!(module.since(4), "selecting a composite needs SPIR-V 1.4");
        }
        _ if result.is_handle() && module.has(Capability::BindlessTextureNV) => {}
        _ if result.is_handle() && module.options.before_hlsl_legalization => {}
        _ => fail!("only numbers, booleans, pointers and composites can be selected"),
    }
    module.expect("the condition", inst.inputs[0], BOOL)?;
    let condition = module.ty(inst.inputs[0]);
    let is_vector = matches!(result.form, Form::Vector | Form::Cooperative);
    let lanes = if is_vector { module.lane_count(result) } else { Some(1) };
    let differs = module.lane_count(condition).zip(lanes).is_some_and(|(a, b)| a != b);
    if differs && (condition.form != Form::Cooperative || module.is_full()) {
        ensure!(condition.lanes == 1, "the condition must have as many components as the result");
        ensure!(module.since(4), "selecting a vector on a scalar condition needs SPIR-V 1.4");
    }
    inst.inputs[1..].iter().try_for_each(|&id| module.expect_type("the operand", id, result.id))
}

pub fn bitcast(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    if is_only_stored(module, result) {
        return refuse_narrow_result();
    }
    let from = module.ty(inst.inputs[0]);
    if (from.is_logical_pointer() || result.is_logical_pointer()) && !module.relaxes_pointers() {
        let is_allowed = from.is_pointer() == result.is_pointer() && !module.is_full();
        ensure!(is_allowed, "a logical pointer has no address");
    }
    if from.form == Form::Cooperative || result.form == Form::Cooperative {
        if !module.is_full() {
            return Ok(());
        }
        if module.is_cooperative_matrix(result) {
            return cooperative::same_shape(module, inst.op, inst.inputs[0], result);
        }
    }
    let is_numeric = |ty| module.fits(ty, NUMBER) || module.type_op(ty) == Op::TypeVectorIdEXT;
    if is_numeric(from) && is_numeric(result) {
        let bits = |ty| module.lane_count(ty).map(|n| n * u64::from(module.scalar_of(ty).width));
        let keeps_bits = bits(from).zip(bits(result)).is_none_or(|(from, to)| from == to);
        ensure!(keeps_bits, "a bitcast cannot change the number of bits");
        return Ok(());
    }
    let words = if module.is_full() { INT.bits(32) } else { INT };
    let is_address = |ty: &Ty| ty.is_pointer() || ty.is(INT.scalar()) || module.fits(ty, words);
    // Intel has vectors of pointers.
    let gathers = |ty: &Ty| ty.form == Form::Cooperative && module.ty(ty.inner).is_pointer();
    ensure!(
        (is_address(from) && is_address(result)) || gathers(from) || gathers(result),
        "a bitcast is between numbers, or between a pointer and a pointer or an integer"
    );
    Ok(())
}
