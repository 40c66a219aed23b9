//! Removes the unused static copies of resources.
//!
//! From SPIR-V 1.4 an entry point lists its Private variables too. No engine or other stage can see
//! them, so preserving the interface is no reason to keep one that Vulkan does not allow.

use super::holds_resource;
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Global, Module, View};

pub fn remove_unused_resource_statics(module: &mut Module) {
    let globals = &module.globals;
    let holds_copy = |&variable: &Global| {
        let ty = globals.type_of(variable);
        globals.storage_class(ty) == Some(StorageClass::Private)
            && holds_resource(globals, globals.pointee(ty))
    };
    let statics: Vec<Global> = globals.with_op(Op::Variable).filter(holds_copy).collect();
    if statics.is_empty() {
        return;
    }
    let mut uses = globals.operand_table(0);
    module.functions.iter_mut().for_each(|f| f.resolve_uses().count_uses(&mut uses));
    for variable in globals.with_op(Op::Variable) {
        globals.args(variable).iter().for_each(|&initializer| uses[initializer] += 1);
    }
    statics.into_iter().filter(|&it| uses[it] == 0).for_each(|it| module.globals.remove(it));
}
