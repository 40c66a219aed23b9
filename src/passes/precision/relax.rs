//! Puts `RelaxedPrecision` on all float arithmetic.

use crate::grammar::spirv;
use crate::grammar::{Effect, Op};
use crate::ir::{Decoration, Local, Module, Traits, Type, View};
use crate::passes::{ModuleContext, Refusal};

pub fn relax_float_ops(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let is_shader = cx.features(module).is_shader();
    for index in 0..module.functions.len() {
        let view = module.view(index);
        let insts: Vec<Local> = view.locals().filter(|&inst| can_relax(&view, inst)).collect();
        if let Some(&inst) = insts.first().filter(|_| !is_shader) {
            return Err(Refusal::at(&view, inst, "only a shader can have RelaxedPrecision"));
        }
        for inst in insts {
            let mut list = module.view(index).decorations(inst).to_vec();
            list.push(Decoration::new(spirv::Decoration::RelaxedPrecision, &[]));
            let relaxed = module.globals.intern_decorations(list);
            module.functions.get_mut(index).set_decorations(inst, relaxed);
        }
    }
    Ok(())
}

/// A bitcast is about exact bits, and a call or a parameter has the precision of what it brings.
fn can_relax(view: &impl View, inst: Local) -> bool {
    let it = view.inst(inst);
    let computes = matches!(it.effect, Effect::Pure | Effect::Derivative | Effect::Reads)
        || it.op == Op::ImageRead;
    computes
        && !matches!(it.op, Op::Bitcast | Op::Undef)
        && !view.traits(inst).contains(Traits::RELAXED)
        && (is_single(view, view.type_of(inst)) || compares_singles(view, inst))
}

/// A 32-bit float, or a vector or matrix of them.
pub(super) fn is_single(view: &impl View, ty: Type) -> bool {
    let scalar = view.inst(view.scalar_type(ty));
    scalar.op == Op::TypeFloat && scalar.literals() == [32]
}

pub(super) fn compares_singles(view: &impl View, inst: Local) -> bool {
    view.op(inst).is_lanewise()
        && view.op(view.scalar_type(view.type_of(inst))) == Op::TypeBool
        && matches!(*view.args(inst), [a, _] if is_single(view, view.type_of(a)))
}
