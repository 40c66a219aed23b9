//! The OpenCL.std instructions, which only full mode checks.

use super::kernel::size_type;
use super::row::Cell::PointerInto;
use super::row::{self};
use super::signature::Want::*;
use super::signature::{self, signature};
use crate::grammar::spirv::{OpenclStd100Op as Cl, StorageClass};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{FLOAT, Form, INT, INT32, Id, NUMBER, Pattern, Ty};

/// The classes that can be written, and then one that can only be read.
const MEMORY: &[StorageClass] = {
    use StorageClass::*;
    &[Generic, CrossWorkgroup, Workgroup, Function, UniformConstant]
};
const WRITABLE: &[StorageClass] = MEMORY.split_at(4).0;
const HALF: Pattern = FLOAT.bits(16).scalar();
const GEOMETRIC: Pattern = FLOAT.at_most(4);

/// `operands` are as many as the instruction takes.
pub fn opencl(module: &Module, number: u32, operands: &[Id], result: &Ty) -> Check {
    use Cl::*;
    let Some(op) = Cl::from_u32(number) else { return Ok(()) };
    if module.is_long_vector(result) {
        let fits = matches!(module.lane_count(result), None | Some(1..=4 | 8 | 16));
        ensure!(fits, "the result must have 2, 3, 4, 8 or 16 components");
    }
    let signature = match op {
        fract | modf | sincos => return split(module, operands, result, None),
        frexp | lgamma_r | remquo => return split(module, operands, result, Some(INT.bits(32))),
        vloadn | vload_half | vload_halfn | vloada_halfn => {
            return load(module, op, operands, result);
        }
        vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r | vstorea_halfn
        | vstorea_halfn_r => return store(module, op, operands, result),
        shuffle | shuffle2 => return permute(module, operands, result),
        s_upsample | u_upsample => {
            let halves = INT.bits(module.scalar_of(result).width / 2);
            module.expect("the operand", operands[0], halves)?;
            signature!(INT; Lanes(INT), AsFirst)
        }
        printf => {
            pointee(module, operands[0], &[StorageClass::UniformConstant])?;
            signature!(INT32;)
        }
        prefetch => {
            ensure!(result.form == Form::Void, "the result type must be void");
            pointee(module, operands[0], &[StorageClass::CrossWorkgroup])?;
            return module.expect("the count", operands[1], size_type(module)?);
        }
        ilogb => signature!(INT.bits(32); Lanes(FLOAT)),
        ldexp | pown | rootn => signature!(FLOAT; Same, Lanes(INT.bits(32))),
        nan => signature!(FLOAT; Shape(INT)),
        cross => signature!(FLOAT.at_least(3).at_most(4); Same, Same),
        distance | fast_distance | length | fast_length => {
            module.expect("the operand", operands[0], GEOMETRIC)?;
            signature!(FLOAT.scalar(); MadeOfResult, AsFirst)
        }
        normalize | fast_normalize => signature!(GEOMETRIC; Same),
        s_mad24 | u_mad24 | s_mul24 | u_mul24 => signature!(INT.bits(32); Same, Same, Same),
        bitselect => signature!(NUMBER; Same, Same, Same),
        select => signature!(NUMBER; Same, Same, Shape(INT)),
        _ if number >= s_abs as u32 => signature!(INT; Same, Same, Same),
        _ => signature!(FLOAT; Same, Same, Same),
    };
    signature::check(module, signature, result, operands)
}

/// `None` for an untyped pointer.
fn pointee<'m>(
    module: &'m Module,
    pointer: Id,
    classes: &'static [StorageClass],
) -> Check<Option<&'m Ty>> {
    row::operands(module, &[pointer], &[PointerInto(classes)], &Ty::NONE)?;
    let inner = module.ty(pointer).inner;
    Ok((inner != 0).then(|| module.ty(inner)))
}

/// A second result goes through the last operand. It is like `second`, or else like the first.
fn split(module: &Module, operands: &[Id], result: &Ty, second: Option<Pattern>) -> Check {
    let (values, pointer) = operands.split_at(operands.len() - 1);
    signature::check(module, signature!(FLOAT; Same, Same), result, values)?;
    let fits = pointee(module, pointer[0], WRITABLE)?.is_none_or(|ty| match second {
        Some(pattern) => {
            module.fits(ty, pattern) && module.lane_count(ty) == module.lane_count(result)
        }
        None => ty.id == result.id,
    });
    ensure!(fits, "%{} does not point to the type of the second result", pointer[0]);
    Ok(())
}

fn load(module: &Module, op: Cl, operands: &[Id], result: &Ty) -> Check {
    transfer(module, op, result, operands, MEMORY)?;
    let counts = operands.get(2).zip(module.lane_count(result));
    ensure!(
        counts.is_none_or(|(&n, count)| count == u64::from(n)),
        "n must be the result's length"
    );
    Ok(())
}

fn store(module: &Module, op: Cl, operands: &[Id], result: &Ty) -> Check {
    ensure!(result.form == Form::Void, "the result type must be void");
    let data = module.ty(operands[0]);
    let is_narrowed = op == Cl::vstoren || module.scalar_of(data).width >= 32;
    ensure!(is_narrowed, "the data must be 32 or 64 bits wide");
    transfer(module, op, data, &operands[1..], WRITABLE)
}

/// `place` starts with an offset and a pointer.
fn transfer(
    module: &Module,
    op: Cl,
    data: &Ty,
    place: &[Id],
    classes: &'static [StorageClass],
) -> Check {
    let (pattern, has_halves) = match op {
        Cl::vloadn | Cl::vstoren => (NUMBER.vector(), false),
        Cl::vload_half | Cl::vstore_half | Cl::vstore_half_r => (FLOAT.scalar(), true),
        _ => (FLOAT.vector(), true),
    };
    ensure!(module.fits(data, pattern), "the data must be {pattern}");
    module.expect("the offset", place[0], size_type(module)?)?;
    let fits = pointee(module, place[1], classes)?
        .is_none_or(|ty| if has_halves { ty.is(HALF) } else { ty.id == data.inner });
    ensure!(fits, "%{} does not point to the type of the data in memory", place[1]);
    Ok(())
}

fn permute(module: &Module, operands: &[Id], result: &Ty) -> Check {
    let (sources, mask) = operands.split_at(operands.len() - 1);
    signature::check(module, signature!(NUMBER.vector(); Shape(INT)), result, mask)?;
    let source = module.ty(sources[0]);
    let is_even = |ty| matches!(module.lane_count(ty), Some(2 | 4 | 8 | 16));
    ensure!(
        is_even(result) && is_even(source) && source.inner == result.inner,
        "this shuffles vectors of 2, 4, 8 or 16 components of one type"
    );
    sources.iter().try_for_each(|&id| module.expect_type("the operand", id, source.id))
}
