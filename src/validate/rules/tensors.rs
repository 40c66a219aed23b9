//! ARM's tensors, and NVIDIA's tensor layouts and views. Only full mode checks them.

use super::row::Cell::{Fixed, Free, Is, Of, Same};
use super::row::{self, I32, row};
use crate::binary::RawInst;
use crate::grammar::Op::*;
use crate::grammar::spirv::{TensorClampMode, TensorOperands};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, Form, INT, INT32, Id, Ty};

const MOST_DIMENSIONS: i64 = 5;

/// The operands of `OpTypeTensorARM` after its element type, which are constants.
pub fn tensor_type(module: &Module, sizes: &[Id]) -> Check {
    let Some(&rank) = sizes.first() else { return Ok(()) };
    module.expect("the rank", rank, INT.scalar())?;
    ensure!(module.integer(rank) != Some(0), "the rank %{rank} must be at least 1");
    let Some(&shape) = sizes.get(1) else { return Ok(()) };
    one_per_dimension(module, "the shape", shape, rank)?;
    if module.def(shape).op == ConstantComposite {
        let is_empty = module.inputs(shape).iter().any(|&size| module.integer(size) == Some(0));
        ensure!(!is_empty, "each size in the shape %{shape} must be at least 1");
    }
    Ok(())
}

fn one_per_dimension(module: &Module, what: &str, id: Id, rank: Id) -> Check {
    let ty = module.ty(id);
    let fits = ty.form == Form::Array
        && module.ty(ty.inner).is(INT.scalar())
        && module.part_count(ty).zip(module.integer(rank)).is_none_or(|(a, b)| a == b as u64);
    ensure!(fits, "{what} %{id} must be an array with one integer for each dimension");
    Ok(())
}

/// `OpTypeTensorLayoutNV` or `OpTypeTensorViewNV`.
pub fn addressing_type(module: &Module, inst: &RawInst) -> Check {
    let (rank, second, order) = (inst.inputs[0], inst.inputs[1], &inst.inputs[2..]);
    module.expect("the number of dimensions", rank, INT32)?;
    let rank = module.integer(rank);
    let fits = rank.is_none_or(|rank| (1..=MOST_DIMENSIONS).contains(&rank));
    ensure!(fits, "a tensor has 1 to {MOST_DIMENSIONS} dimensions");
    if inst.op == TypeTensorLayoutNV {
        module.expect("the clamp mode", second, INT32)?;
        let mode = module.integer(second).map(|mode| TensorClampMode::from_u32(mode as u32));
        ensure!(mode != Some(None), "%{second} is not a clamp mode");
        return Ok(());
    }
    module.expect("the operand", second, BOOL.scalar())?;
    order.iter().try_for_each(|&id| module.expect("the dimension", id, INT32))?;
    let Some(rank) = rank else { return Ok(()) };
    let known = order.iter().map(|&id| module.integer(id)).collect::<Option<Vec<_>>>();
    let is_permutation = order.len() as i64 == rank
        && known.is_none_or(|known| (0..rank).all(|dimension| known.contains(&dimension)));
    ensure!(is_permutation, "a view must name each dimension once");
    Ok(())
}

/// `None` if the opcode is not of this subject.
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Option<Check> {
    // How many integers an instruction takes for each dimension, and how many besides.
    let (kind, each, besides) = match inst.op {
        TensorReadARM => return Some(access(module, inst, result, &inst.inputs[2..])),
        TensorWriteARM => {
            return Some(access(module, inst, module.ty(inst.inputs[2]), &inst.inputs[3..]));
        }
        TensorQuerySizeARM => return Some(size(module, inst, result)),
        CreateTensorLayoutNV => (TypeTensorLayoutNV, 0, 0),
        TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV | TensorLayoutSetBlockSizeNV => {
            (TypeTensorLayoutNV, 1, 0)
        }
        TensorLayoutSliceNV => (TypeTensorLayoutNV, 2, 0),
        TensorLayoutSetClampValueNV => (TypeTensorLayoutNV, 0, 1),
        CreateTensorViewNV => (TypeTensorViewNV, 0, 0),
        TensorViewSetDimensionNV | TensorViewSetStrideNV => (TypeTensorViewNV, 1, 0),
        TensorViewSetClipNV => (TypeTensorViewNV, 0, 4),
        _ => return None,
    };
    Some(row::check(module, inst, (Of(kind), &[Same]), result).and_then(|()| {
        let values = inst.inputs.get(1..).unwrap_or_default();
        if let Some(rank) = module.integer(module.inputs(result.id)[0]) {
            let wanted = rank * each + besides;
            ensure!(values.len() as i64 == wanted, "this must give {wanted} values");
        }
        values.iter().try_for_each(|&id| row::operands(module, &[id], &[I32], result))
    }))
}

/// The element type and the rank.
fn ranked(module: &Module, tensor: Id) -> Check<(Id, Id)> {
    let ty = module.ty(tensor);
    match (module.type_op(ty), module.inputs(ty.id)) {
        (TypeTensorARM, &[element, rank, ..]) => Ok((element, rank)),
        _ => fail!("%{tensor} must be a tensor with a rank"),
    }
}

fn access(module: &Module, inst: &RawInst, data: &Ty, operands: &[u32]) -> Check {
    use TensorOperands as Bits;
    let (element, rank) = ranked(module, inst.inputs[0])?;
    let fits = data.id == element || (data.is_array() && data.inner == element);
    ensure!(fits, "the data must be of the tensor's element type, or an array of it");
    one_per_dimension(module, "the coordinates", inst.inputs[1], rank)?;

    let mask = Bits::from_bits_retain(operands.first().copied().unwrap_or(0));
    let (available, visible) = (Bits::MAKE_ELEMENT_AVAILABLE_ARM, Bits::MAKE_ELEMENT_VISIBLE_ARM);
    let is_read = inst.op == TensorReadARM;
    let forbidden = if is_read { available } else { visible | Bits::OUT_OF_BOUNDS_VALUE_ARM };
    ensure!(!mask.intersects(forbidden), "a tensor operand does not fit this instruction");
    let is_shared =
        !mask.intersects(available | visible) || mask.contains(Bits::NON_PRIVATE_ELEMENT_ARM);
    ensure!(is_shared, "this access must be NonPrivateElementARM");
    if mask.contains(Bits::OUT_OF_BOUNDS_VALUE_ARM) {
        module.expect_type("the value out of bounds", operands[1], element)?;
    }
    Ok(())
}

fn size(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    row::check(module, inst, row!(Is(INT.scalar()); Free, Fixed(INT.scalar())), result)?;
    let (_, rank) = ranked(module, inst.inputs[0])?;
    let known = module.integer(inst.inputs[1]).zip(module.integer(rank));
    let exists = known.is_none_or(|(dimension, rank)| (0..rank).contains(&dimension));
    ensure!(exists, "the dimension must be less than the tensor's rank");
    Ok(())
}
