//! Building composites and taking them apart.

use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::limits::MAX_INDEXES;
use crate::grammar::spirv::Capability;

use crate::validate::error::{Check, within_limit};
use crate::validate::module::Module;
use crate::validate::ty::{Form, Id, Ty};

const UNDEFINED_LANE: u32 = u32::MAX;

pub fn construct(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    if result.form != Form::Vector && !(module.is_full() && module.is_long_vector(result)) {
        let is_pointer = |&id: &Id| module.ty(id).is_logical_pointer();
        let is_allowed = !inst.inputs.iter().any(is_pointer) || module.relaxes_pointers();
        ensure!(is_allowed, "a logical pointer cannot be put in a composite");
        return one_per_part(module, result, inst.inputs);
    }
    let has_enough = inst.inputs.len() >= 2
        || module.has(Capability::LongVectorEXT)
        || result.form == Form::Cooperative;
    ensure!(has_enough, "a vector is built from at least two constituents");
    let (mut lanes, mut is_counted) = (0, true);
    for &part in inst.inputs {
        let ty = module.ty(part);
        if ty.form == Form::Cooperative {
            if !module.is_full() {
                return Ok(());
            }
            let fits = module.is_long_vector(ty) && ty.inner == result.inner;
            ensure!(fits, "%{part} must have the result's component type");
            let count = module.lane_count(ty);
            is_counted &= count.is_some();
            lanes += count.unwrap_or(0);
            continue;
        }
        ensure!(ty.component() == result.inner, "%{part} must have the result's component type");
        lanes += u64::from(ty.lanes);
    }
    if let Some(wanted) = module.lane_count(result).filter(|_| is_counted) {
        ensure!(lanes == wanted, "{lanes} components are given for {wanted}");
    }
    Ok(())
}

/// One value fills every part of the result.
pub fn replicate(module: &Module, value: Id, result: &Ty) -> Check {
    let parts = match result.form {
        Form::Struct => module.inputs(result.id),
        Form::Vector | Form::Matrix | Form::Array | Form::Cooperative => &[result.inner],
        Form::RuntimeArray => &[],
        _ => fail!("the result must be a composite"),
    };
    parts.iter().try_for_each(|&part| module.expect_type("the value", value, part))
}

/// Each constituent is exactly one component, column, element or member.
pub fn one_per_part(module: &Module, result: &Ty, parts: &[Id]) -> Check {
    if let Some(count) = module.part_count(result) {
        let (fits, given) = (count == parts.len() as u64, parts.len());
        if result.form == Form::Array && module.ty(module.inputs(result.id)[1]).width != 32 {
            rely_on!(module, fits, "the array must have {count} constituents");
        } else {
            ensure!(fits, "{given} constituents are given for {count}");
        }
    }
    let expect = |(&part, &wanted)| module.expect_type("the constituent", part, wanted);
    match result.form {
        Form::Struct => parts.iter().zip(module.inputs(result.id)).try_for_each(expect),
        Form::Vector | Form::Matrix | Form::Array => {
            parts.iter().zip(std::iter::repeat(&result.inner)).try_for_each(expect)
        }
        Form::Cooperative if !module.is_full() => Ok(()),
        Form::Cooperative if module.type_op(result) == Op::TypeTensorARM => {
            ensure!(
                module.inputs(result.id).len() == 3,
                "a tensor needs a shape to be a composite"
            );
            Ok(())
        }
        Form::Cooperative => {
            let given = parts.len() as u64;
            let is_matrix = module.is_cooperative_matrix(result);
            let count = if is_matrix { 1 } else { module.lane_count(result).unwrap_or(given) };
            ensure!(given == count, "{given} constituents are given for {count}");
            parts.iter().zip(std::iter::repeat(&result.inner)).try_for_each(expect)
        }
        _ => fail!("the result must be a composite"),
    }
}

#[inline]
pub fn extract(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let part = part_type(module, module.ty(inst.inputs[0]), &inst.inputs[1..])?;
    ensure!(part == result.id, "the indexes lead to type %{part}, not to the result type");
    Ok(())
}

pub fn insert(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    module.expect_type("the composite", inst.inputs[1], result.id)?;
    module.expect_type("the object", inst.inputs[0], part_type(module, result, &inst.inputs[2..])?)
}

#[inline]
fn part_type(module: &Module, composite: &Ty, indexes: &[u32]) -> Check<Id> {
    if let (Form::Vector, &[lane]) = (composite.form, indexes)
        && lane < composite.lanes.into()
    {
        return Ok(composite.inner);
    }
    ensure!(!indexes.is_empty(), "at least one index is needed");
    within_limit("the number of indexes", indexes.len(), MAX_INDEXES)?;
    indexes.iter().try_fold(composite.id, |outer, &index| {
        let ty = module.ty(outer);
        let is_in_range = module.part_count(ty).is_none_or(|count| u64::from(index) < count);
        ensure!(is_in_range, "index {index} is past the end of type %{outer}");
        match ty.form {
            Form::Struct => Ok(module.inputs(outer)[index as usize]),
            Form::Vector | Form::Matrix | Form::Array | Form::RuntimeArray | Form::Cooperative => {
                Ok(ty.inner)
            }
            _ => fail!("type %{outer} is not a composite, and cannot be indexed"),
        }
    })
}

pub fn shuffle(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let (sources, lanes) = inst.inputs.split_at(2);
    let (left, right) = (module.ty(sources[0]), module.ty(sources[1]));
    for ty in [result, left, right] {
        if ty.form == Form::Cooperative && !module.is_full() {
            return Ok(());
        }
        let fits =
            (ty.form == Form::Vector || module.is_long_vector(ty)) && ty.inner == result.inner;
        ensure!(fits, "the operands and the result must be vectors of one component type");
    }
    let given = lanes.len() as u64;
    let wanted = module.lane_count(result).unwrap_or(given);
    ensure!(given == wanted, "{given} components are given for {wanted}");
    let available =
        module.part_count(left).zip(module.part_count(right)).map_or(u64::MAX, |(a, b)| a + b);
    for &lane in lanes {
        ensure!(
            u64::from(lane) < available || lane == UNDEFINED_LANE,
            "the operands have no component {lane}"
        );
    }
    Ok(())
}

pub fn copy(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let source = inst.inputs[0];
    if inst.op == Op::CopyObject {
        ensure!(result.form != Form::Void, "a void result cannot be copied");
        return module.expect_type("the operand", source, result.id);
    }
    let from = module.ty(source).id;
    ensure!(from != result.id, "OpCopyLogical must change the type");
    ensure!(match_logically(module, from, result.id), "the two types must have the same structure");
    Ok(())
}

/// Whether two types differ only in the identity of their arrays and structs. A mismatch is
/// always a fault, so each pair is remembered as matching as soon as it is met.
pub fn match_logically(module: &Module, left: Id, right: Id) -> bool {
    let (mut work, mut seen) = (vec![(left, right)], module.matching_types.borrow_mut());
    while let Some((left, right)) = work.pop() {
        if left == right || !seen.insert((left, right)) {
            continue;
        }
        let (left, right) = (module.ty(left), module.ty(right));
        if left.form != right.form || module.part_count(left) != module.part_count(right) {
            return false;
        }
        let members = |ty: &Ty| module.inputs(ty.id).iter().copied();
        match left.form {
            Form::Array | Form::RuntimeArray => work.push((left.inner, right.inner)),
            Form::Struct => work.extend(members(left).zip(members(right))),
            _ => return false,
        }
    }
    true
}
