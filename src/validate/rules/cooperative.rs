//! Cooperative matrices and vectors, which only full mode checks.

use super::encodings::Encoding;
use super::memory::{self, Direction};
use super::row::Cell::{self, Fixed, Free, Is, Of, Same};
use super::row::{self, I32, Row, U32, row};
use super::signature::{self, Signature};
use crate::binary::RawInst;
use crate::grammar::Op::{self, *};
use crate::grammar::spirv::{
    Capability, CooperativeMatrixReduce, CooperativeMatrixUse as Use, Scope, StorageClass,
};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::ty::{BOOL, FLOAT, INT, INT32, Id, NUMBER, Ty};

const MATRIX: Cell = Of(TypeCooperativeMatrixKHR);
const MATRIX_NV: Cell = Of(TypeCooperativeMatrixNV);
const VECTOR: Cell = Of(TypeVectorIdEXT);
const LAYOUT: Cell = Of(TypeTensorLayoutNV);
const INDEX: Cell = Is(INT.scalar());
const OFFSET: Cell = Is(INT.scalar().at_least_bits(32));
const SIZE: Cell = Fixed(INT32);
const CHOICE: Cell = Fixed(BOOL.scalar());

/// The operands of a matrix type, where they are known before specialization.
#[derive(Clone, Copy)]
pub struct Matrix {
    scope: Option<i64>,
    pub rows: Option<i64>,
    pub columns: Option<i64>,
    pub usage: Option<i64>,
}

fn agree(left: Option<i64>, right: Option<i64>) -> bool {
    left.zip(right).is_none_or(|(left, right)| left == right)
}

impl Matrix {
    pub fn of(module: &Module, ty: &Ty) -> Self {
        let operand = |index| module.inputs(ty.id).get(index).and_then(|&id| module.integer(id));
        Self { scope: operand(1), rows: operand(2), columns: operand(3), usage: operand(4) }
    }

    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    fn has_size_of(self, other: Self) -> bool {
        agree(self.scope, other.scope)
            && agree(self.rows, other.rows)
            && agree(self.columns, other.columns)
    }

    fn is_for(self, usage: Use) -> bool {
        agree(self.usage, Some(usage as i64))
    }
}

/// The operands of `OpTypeCooperativeMatrixKHR` or its forerunner, which are a type and constants.
pub fn matrix_type(module: &Module, inputs: &[Id]) -> Check {
    module.expect("the component type", inputs[0], NUMBER.scalar())?;
    let needed = match Encoding::of(module, module.ty(inputs[0])) {
        Some(Encoding::BFloat16) => Some(Capability::BFloat16CooperativeMatrixKHR),
        Some(Encoding::Float8) => Some(Capability::Float8CooperativeMatrixEXT),
        _ => None,
    };
    if let Some(needed) = needed {
        ensure!(module.has(needed), "this component type needs the capability {needed:?}");
    }
    inputs[1..].iter().try_for_each(|&id| module.expect("the operand", id, INT.scalar()))?;
    let scope = module.integer(inputs[1]).map(|scope| Scope::from_u32(scope as u32));
    ensure!(
        matches!(scope, None | Some(Some(Scope::Workgroup | Scope::Subgroup))),
        vuid: module.in_vulkan("StandaloneSpirv-Scope-12243"),
        "the scope of a cooperative matrix must be Workgroup or Subgroup"
    );
    Ok(())
}

pub fn vector_type(module: &Module, component: Id, count: Id) -> Check {
    if !module.has(Capability::LongVectorEXT) {
        module.expect("the component type", component, NUMBER.scalar())?;
    }
    module.expect("the number of components", count, INT32)?;
    ensure!(module.integer(count) != Some(0), "a vector cannot be empty");
    Ok(())
}

/// Whether the result is a matrix, and the opcode may work on each of its elements.
fn is_elementwise(module: &Module, op: Op, result: &Ty) -> bool {
    match op {
        FMul | IMul => module.type_op(result) == TypeCooperativeMatrixKHR,
        FAdd | FSub | FDiv | FNegate | FmaKHR | IAdd | ISub | SDiv | UDiv | SNegate => {
            module.is_cooperative_matrix(result)
        }
        _ => is_conversion(op) && module.is_cooperative_matrix(result),
    }
}

pub fn is_conversion(op: Op) -> bool {
    (ConvertFToU..=FConvert).contains(&op)
}

/// Applies the signature of ordinary vectors to cooperative ones or to matrices. `None` if the
/// instruction has no such form.
#[cold]
pub fn elementwise(
    module: &Module,
    inst: &RawInst,
    signature: Signature,
    result: &Ty,
) -> Option<Check> {
    let is_sized_by_id = |ty: &Ty| module.type_op(ty) == TypeVectorIdEXT;
    if is_sized_by_id(result) {
        let mut types = inst.inputs.iter().map(|&id| module.ty(id)).chain([result]);
        let known = types.find_map(|ty| module.lane_count(ty).filter(|&count| count > 1));
        let stand_in = |ty: &Ty| module.stand_in(ty, known.map_or(2, |count| count as u8));
        return Some(signature::check_as(
            module,
            signature,
            result,
            inst.inputs,
            stand_in,
            is_sized_by_id,
        ));
    }
    is_elementwise(module, inst.op, result).then(|| on_matrices(module, inst, signature, result))
}

fn on_matrices(module: &Module, inst: &RawInst, signature: Signature, result: &Ty) -> Check {
    // spirv-val does not compare the operands of integer arithmetic on NVIDIA's matrices.
    let is_compared = module.type_op(result) == TypeCooperativeMatrixKHR
        || !matches!(inst.op, IAdd | ISub | SDiv | SNegate);
    let operands = if is_compared { inst.inputs } else { &[] };
    operands.iter().try_for_each(|&id| same_shape(module, inst.op, id, result))?;
    let component = |ty: &Ty| Ty { id: ty.id, ..*module.scalar_of(ty) };
    signature::check_as(module, signature, result, operands, component, |_| true)
}

pub fn same_shape(module: &Module, op: Op, operand: Id, result: &Ty) -> Check {
    row::operands(module, &[operand], &[Of(module.type_op(result))], result)?;
    let (from, to) = (Matrix::of(module, module.ty(operand)), Matrix::of(module, result));
    let converts = is_conversion(op);
    // A decoration may then transpose it.
    let converts_freely = converts && module.has_named("CooperativeMatrixConversionsEXT");
    let fits = from.has_size_of(to) || (converts_freely && from.transposed().has_size_of(to));
    ensure!(fits, "%{operand} must have the result's scope, rows and columns");
    let leaves_accumulator = converts
        && module.has(Capability::CooperativeMatrixConversionsNV)
        && from.is_for(Use::MatrixAccumulatorKHR);
    let fits = agree(from.usage, to.usage) || leaves_accumulator || converts_freely;
    ensure!(fits, "%{operand} must have the result's use");
    Ok(())
}

/// `None` if the opcode is not of this subject.
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Option<Check> {
    let (row, more) = rules_of(inst.op)?;
    Some(row::check(module, inst, row, result).and_then(|()| more(module, inst, result)))
}

type Rule = fn(&Module, &RawInst, &Ty) -> Check;

/// The types of the operands, and the rule that relates them.
#[rustfmt::skip]
fn rules_of(op: Op) -> Option<(Row, Rule)> {
    Some(match op {
        CooperativeMatrixLoadKHR => (row!(MATRIX; Free, Fixed(INT.scalar()), INDEX), move_matrix),
        CooperativeMatrixStoreKHR => (row!(Free; Free, MATRIX, Fixed(INT.scalar()), INDEX), move_matrix),
        CooperativeMatrixLoadNV => (row!(MATRIX_NV; Free, INDEX, CHOICE), move_matrix),
        CooperativeMatrixStoreNV => (row!(Free; Free, MATRIX_NV, INDEX, CHOICE), move_matrix),
        CooperativeMatrixLoadTensorNV => (row!(MATRIX; Free, Same, LAYOUT), move_tensor),
        CooperativeMatrixStoreTensorNV => (row!(Free; Free, MATRIX, LAYOUT), move_tensor),
        CooperativeMatrixMulAddKHR => (row!(MATRIX; MATRIX, MATRIX, MATRIX), multiply_add),
        CooperativeMatrixMulAddNV =>
            (row!(MATRIX_NV; MATRIX_NV, MATRIX_NV, MATRIX_NV), multiply_add),
        CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV => (row!(U32;), length),
        CooperativeMatrixGetCoordinateEXT =>
            (row!(Is(INT.bits(32).lanes(2)); MATRIX, I32), |_, _, _| Ok(())),
        CooperativeMatrixConvertNV | CooperativeMatrixTransposeNV =>
            (row!(MATRIX; MATRIX), change_use),
        CooperativeMatrixReduceNV => (row!(MATRIX; MATRIX), reduce),
        CooperativeMatrixPerElementOpNV => (row!(MATRIX; Same), |module, inst, _| function(module, inst.inputs[1])),

        CooperativeVectorLoadNV => (row!(VECTOR; Free, OFFSET), move_vector),
        CooperativeVectorStoreNV => (row!(Free; Free, OFFSET, VECTOR), move_vector),
        CooperativeVectorReduceSumAccumulateNV => (row!(Free; Free, OFFSET, VECTOR), accumulate),
        CooperativeVectorOuterProductAccumulateNV =>
            (row!(Free; Free, OFFSET, VECTOR, VECTOR, I32, I32, I32), accumulate),
        CooperativeVectorMatrixMulNV =>
            (row!(VECTOR; Free, SIZE, Free, OFFSET, SIZE, SIZE, SIZE, SIZE, CHOICE), transform),
        CooperativeVectorMatrixMulAddNV => (
            row!(VECTOR; Free, SIZE, Free, OFFSET, SIZE, Free, OFFSET, SIZE, SIZE, SIZE, SIZE, CHOICE),
            transform,
        ),
        _ => return None,
    })
}

/// A pointer into memory that invocations share.
fn shared_pointer<'m>(module: &'m Module, op: Op, id: Id) -> Check<&'m Ty> {
    use StorageClass::*;
    let pointer = memory::pointer(module, id)?;
    let is_khr = op.name().ends_with("KHR");
    ensure!(is_khr || pointer.inner != 0, "%{id} must be a typed pointer");
    let is_vulkan_rule = is_khr || op.name().ends_with("TensorNV");
    ensure!(
        matches!(pointer.storage_class(), Some(Workgroup | StorageBuffer | PhysicalStorageBuffer))
            || (is_khr && !module.is_vulkan()),
        vuid: if is_vulkan_rule { module.in_vulkan("StandaloneSpirv-Pointer-08973") } else { "" },
        "%{id} must point into Workgroup, StorageBuffer or PhysicalStorageBuffer"
    );
    Ok(pointer)
}

fn direction(op: Op) -> Direction {
    if op.has_result() { Direction::Read } else { Direction::Write }
}

fn move_matrix(module: &Module, inst: &RawInst, _: &Ty) -> Check {
    let pointer = shared_pointer(module, inst.op, inst.inputs[0])?;
    let fits = pointer.inner == 0 || module.fits(module.ty(pointer.inner), NUMBER);
    ensure!(fits, "%{} must point to {NUMBER}", inst.inputs[0]);
    // A store has its object after the pointer.
    let rest = &inst.inputs[1 + usize::from(!inst.op.has_result())..];
    if let &[layout] = rest {
        let has_stride = matches!(module.integer(layout), Some(0 | 1));
        ensure!(!has_stride, "a row-major or column-major layout needs a stride");
    }
    match rest.get(2..) {
        Some(operands @ [_, ..]) => {
            memory::access_operands(module, inst, pointer, operands, direction(inst.op)).map(drop)
        }
        _ => Ok(()),
    }
}

fn move_tensor(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    const VIEW: u32 = 1;
    const DECODER: u32 = 2;
    const VECTOR_DECODER: u32 = 4;
    let pointer = shared_pointer(module, inst.op, inst.inputs[0])?;
    let operands = &inst.inputs[3..];
    let rest = memory::access_operands(module, inst, pointer, operands, direction(inst.op))?;
    let Some((&mask, mut rest)) = rest.split_first() else { return Ok(()) };
    if mask & VIEW != 0 {
        row::operands(module, rest, &[Of(TypeTensorViewNV)], result)?;
        rest = &rest[1..];
    }
    if mask & (DECODER | VECTOR_DECODER) == 0 {
        return Ok(());
    }
    ensure!(inst.op.has_result(), "only a load can decode");
    ensure!(mask & DECODER != 0, "DecodeVectorFunc needs DecodeFunc");
    rest.iter().try_for_each(|&id| function(module, id))
}

/// One that is defined later is checked by [`callback`].
fn function(module: &Module, id: Id) -> Check {
    ensure!(
        matches!(module.def(id).role, Role::Function | Role::Undefined),
        "%{id} is not a function"
    );
    Ok(())
}

pub fn takes_callback(op: Op) -> bool {
    matches!(
        op,
        CooperativeMatrixLoadTensorNV | CooperativeMatrixReduceNV | CooperativeMatrixPerElementOpNV
    )
}

/// Checks a function that gives elements of the result, once every function is defined.
pub fn callback(module: &Module, inst: &RawInst, id: Id) -> Check {
    if !takes_callback(inst.op) {
        return Ok(());
    }
    let (element, returned) = (module.ty(inst.result_type).inner, module.ty(id));
    let decodes = inst.op == CooperativeMatrixLoadTensorNV;
    let fits = returned.id == element || (decodes && module.scalar_of(returned).id == element);
    ensure!(fits, "%{id} must return the result's component type");
    let parameters = &module.inputs(module.inputs(id)[1])[1..];
    let fits = match (inst.op, parameters) {
        (CooperativeMatrixReduceNV, _) => parameters == [element; 2],
        (CooperativeMatrixPerElementOpNV, &[row, column, value, ref more @ ..]) => {
            [row, column].iter().all(|&index| module.ty(index).is(INT32))
                && value == element
                && more.len() == inst.inputs[2..].len()
        }
        (CooperativeMatrixLoadTensorNV, &[block, outer, inner]) => {
            let layout = module.inputs(module.ty(inst.inputs[2]).id);
            let rank = layout.first().and_then(|&rank| module.integer(rank));
            let has_rank =
                |place| agree(module.part_count(module.ty(place)).map(|n| n as i64), rank);
            module.ty(block).points_into(StorageClass::PhysicalStorageBuffer)
                && has_rank(outer)
                && has_rank(inner)
        }
        _ => false,
    };
    ensure!(fits, "%{id} does not have the parameters that this instruction passes");
    Ok(())
}

fn multiply_add(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let [a, b, c] = [0, 1, 2].map(|index| Matrix::of(module, module.ty(inst.inputs[index])));
    ensure!(
        a.is_for(Use::MatrixAKHR)
            && b.is_for(Use::MatrixBKHR)
            && c.is_for(Use::MatrixAccumulatorKHR),
        "the operands must have the uses A, B and Accumulator"
    );
    let (product, sum) = (Matrix { columns: b.columns, ..a }, Matrix::of(module, result));
    let fits = agree(a.columns, b.rows)
        && agree(a.scope, b.scope)
        && [(product, c), (product, sum), (c, sum)].iter().all(|(x, y)| x.has_size_of(*y));
    ensure!(fits, "the operands and the result do not agree in size or scope");
    Ok(())
}

fn length(module: &Module, inst: &RawInst, _: &Ty) -> Check {
    let is_khr = inst.op == CooperativeMatrixLengthKHR;
    let wanted = if is_khr { TypeCooperativeMatrixKHR } else { TypeCooperativeMatrixNV };
    ensure!(module.def(inst.inputs[0]).op == wanted, "the operand must be an Op{}", wanted.name());
    Ok(())
}

fn change_use(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let operand = module.ty(inst.inputs[0]);
    let (from, to) = (Matrix::of(module, operand), Matrix::of(module, result));
    let is_factor = |it: Matrix| it.is_for(Use::MatrixAKHR) || it.is_for(Use::MatrixBKHR);
    let converts_freely = module.has_named("CooperativeMatrixConversionsEXT");
    let (is_straight, is_turned) = (from.has_size_of(to), from.transposed().has_size_of(to));
    let from_sum = from.is_for(Use::MatrixAccumulatorKHR);
    let (has_size, has_use) = match inst.op {
        CooperativeMatrixTransposeNV if converts_freely => (is_turned, from_sum && is_factor(to)),
        CooperativeMatrixTransposeNV => (is_turned, from_sum && to.is_for(Use::MatrixBKHR)),
        _ => {
            let to_sum = is_factor(from) && to.is_for(Use::MatrixAccumulatorKHR);
            let has_use = (from_sum && is_factor(to)) || (converts_freely && to_sum);
            (is_straight || (converts_freely && is_turned), has_use)
        }
    };
    ensure!(has_size, "the operand and the result do not agree in size or scope");
    ensure!(has_use, "the operand's use cannot be changed to the result's");
    if inst.op == CooperativeMatrixTransposeNV {
        return Ok(());
    }
    let (from, to) = (module.scalar_of(operand), module.scalar_of(result));
    let keeps_numbers = from.id == to.id || (from.is(INT) && to.is(INT) && from.width == to.width);
    ensure!(keeps_numbers, "the operand must have the result's component type");
    Ok(())
}

fn reduce(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use CooperativeMatrixReduce as Along;
    let operand = module.ty(inst.inputs[0]);
    ensure!(operand.inner == result.inner, "the operand must have the result's component type");
    let (from, to) = (Matrix::of(module, operand), Matrix::of(module, result));
    let are_sums = [from, to].iter().all(|it| it.is_for(Use::MatrixAccumulatorKHR));
    ensure!(are_sums, "the operand and the result must have the use Accumulator");
    let doubled = |size: Option<i64>| size.map(|size| size.wrapping_mul(2));
    let fits = match Along::from_bits_retain(inst.inputs[1]) {
        Along::ROW => agree(from.rows, to.rows),
        Along::COLUMN => agree(from.columns, to.columns),
        along if along == Along::ROW | Along::COLUMN => true,
        Along::_2X2 => {
            agree(from.rows, doubled(to.rows)) && agree(from.columns, doubled(to.columns))
        }
        _ => fail!("a reduction is along rows, along columns, along both, or of 2x2 blocks"),
    };
    ensure!(fits && agree(from.scope, to.scope), "the result does not have the reduced size");
    function(module, inst.inputs[2])
}

fn array_pointer<'m>(module: &'m Module, op: Op, id: Id) -> Check<&'m Ty> {
    let pointer = shared_pointer(module, op, id)?;
    let array = module.ty(pointer.inner);
    let fits = array.is_array() && module.fits(module.ty(array.inner), NUMBER);
    ensure!(fits, "%{id} must point to an array, each {NUMBER}");
    Ok(pointer)
}

fn move_vector(module: &Module, inst: &RawInst, _: &Ty) -> Check {
    let pointer = array_pointer(module, inst.op, inst.inputs[0])?;
    match &inst.inputs[2 + usize::from(!inst.op.has_result())..] {
        [] => Ok(()),
        operands => {
            memory::access_operands(module, inst, pointer, operands, direction(inst.op)).map(drop)
        }
    }
}

fn accumulate(module: &Module, inst: &RawInst, _: &Ty) -> Check {
    array_pointer(module, inst.op, inst.inputs[0])?;
    let component = |&id: &Id| module.ty(id).inner;
    let agree = inst.inputs.get(3).is_none_or(|b| component(b) == component(&inst.inputs[2]));
    ensure!(agree, "the two vectors must have one component type");
    Ok(())
}

/// A matrix in memory times a vector, perhaps plus a bias in memory.
fn transform(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    /// The interpretations from here on pack several numbers into one component.
    const FIRST_PACKED: i64 = 1_000_491_000;
    array_pointer(module, inst.op, inst.inputs[2])?;
    let has_bias = inst.op == CooperativeVectorMatrixMulAddNV;
    if has_bias {
        array_pointer(module, inst.op, inst.inputs[5])?;
    }
    let component = module.scalar_of(result);
    let fits = component.is(INT32) || component.is(FLOAT.bits(16)) || component.is(FLOAT.bits(32));
    ensure!(fits, "the result must have 32-bit integers, or 16- or 32-bit floats");
    let sizes = &inst.inputs[if has_bias { 8 } else { 5 }..];
    let has_length =
        |ty, size| agree(module.lane_count(ty).map(|count| count as i64), module.integer(size));
    ensure!(has_length(result, sizes[0]), "the result must have M components");
    let is_plain = module.integer(inst.inputs[1]).is_some_and(|kind| kind < FIRST_PACKED);
    let input = module.ty(inst.inputs[0]);
    let fits = !is_plain || module.type_op(input) != TypeVectorIdEXT || has_length(input, sizes[1]);
    ensure!(fits, "the input must have K components");
    Ok(())
}
