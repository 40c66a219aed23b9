//! Function declarations and calls.

use super::composite::match_logically;
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::ty::{Form, Id};

/// Returns the types of the parameters.
pub fn function<'w>(module: &Module<'w>, inst: &RawInst) -> Check<&'w [Id]> {
    let def = module.def(inst.inputs[1]);
    ensure!(def.op == Op::TypeFunction, "%{} is not a function type", inst.inputs[1]);
    ensure!(def.ty.inner == inst.result_type, "the result type must be %{}", def.ty.inner);
    Ok(&module.inputs(def.ty.id)[1..])
}

/// Runs once every function is defined.
pub fn call(module: &Module, inst: &RawInst) -> Check {
    let (callee, arguments) = (inst.inputs[0], &inst.inputs[1..]);
    let def = module.def(callee);
    ensure!(def.role == Role::Function, "%{callee} is not a function");
    ensure!(def.ty.id == inst.result_type, "the function returns type %{}", def.ty.id);
    super::variable_pointer(module, &def.ty)?;

    let parameters = &module.inputs(module.inputs(callee)[1])[1..];
    let (given, taken) = (arguments.len(), parameters.len());
    ensure!(given == taken, "{given} arguments are given for {taken} parameters");
    for (&argument, &parameter) in arguments.iter().zip(parameters) {
        let def = module.def(argument);
        ensure!(
            def.is_value() && def.ty.form != Form::Void,
            "the argument %{argument} is no value"
        );
        if def.ty.id != parameter && !is_legalizable(module, argument, parameter) {
            module.expect_type("the argument", argument, parameter)?;
        }
        if def.ty.is_logical_pointer() && !module.relaxes_pointers() {
            pointer_argument(module, argument)?;
        }
    }
    Ok(())
}

/// HLSL front ends pass pointers to another layout of the same struct.
fn is_legalizable(module: &Module, argument: Id, parameter: Id) -> bool {
    let (given, taken) = (module.ty(argument), module.ty(parameter));
    module.options.before_hlsl_legalization
        && given.is_pointer()
        && taken.is_pointer()
        && match_logically(module, given.inner, taken.inner)
}

fn pointer_argument(module: &Module, argument: Id) -> Check {
    use StorageClass::*;
    let def = module.def(argument);
    let may_point_inside = match def.ty.storage_class() {
        Some(Function | Private | AtomicCounter | TileImageEXT) => false,
        Some(UniformConstant) => true,
        Some(Workgroup) => module.has(Capability::VariablePointers),
        Some(StorageBuffer) if module.has(Capability::VariablePointersStorageBuffer) => true,
        _ => fail!("the pointer %{argument} cannot be passed, because of its storage class"),
    };
    ensure!(
        may_point_inside || def.is_variable() || def.op == Op::FunctionParameter,
        "the pointer argument %{argument} must be a variable or a parameter"
    );
    Ok(())
}
