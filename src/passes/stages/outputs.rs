//! Removes the outputs that the next stage does not need, first their stores and then themselves.

use super::usage::Kind;
use super::{Interface, Port, Side, Usage};
use crate::analysis::Features;
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::grammar::{Op, Version};
use crate::ir::{Draft, Intern, Module, Ref, View};

/// Removes the stores whose values nothing can see: not the next stage, not transform feedback, and
/// not this stage reading them back.
pub fn remove_dead_stores(
    module: &mut Module,
    interface: &Interface,
    usage: &Usage,
    is_live: impl Fn(Port) -> bool,
) {
    let is_seen = |pin: usize| {
        usage.is_read[pin] || interface.pins[pin].is_captured || is_live(interface.pins[pin].port)
    };
    for (variable, _) in interface.variables_of(Side::Output) {
        for store in usage.uses[variable].accesses.iter().filter(|it| it.kind == Kind::Store) {
            if !interface.parts[store.pointer.part].pins.clone().any(is_seen) {
                module.functions.get_mut(store.function).remove(store.inst);
            }
        }
    }
}

/// The outputs of which the next stage declares nothing.
fn unwanted(
    interface: &Interface,
    is_declared: impl Fn(Port) -> bool,
) -> impl Iterator<Item = usize> {
    let is_unwanted = move |root| {
        let mut pins = interface.pins_of_part(root).iter();
        pins.all(|pin| pin.port.is_slot() && !pin.is_captured && !is_declared(pin.port))
    };
    let outputs = interface.variables_of(Side::Output);
    outputs.filter(move |(_, variable)| is_unwanted(variable.root)).map(|(index, _)| index)
}

/// Removes the unwanted outputs that the code no longer names.
pub fn remove_unused(
    module: &mut Module,
    interface: &Interface,
    usage: &Usage,
    is_declared: impl Fn(Port) -> bool,
) {
    for variable in unwanted(interface, is_declared) {
        if usage.uses[variable].accesses.is_empty() && !usage.uses[variable].escapes {
            module.globals.remove(interface.variables[variable].global);
        }
    }
}

/// Turns unwanted outputs into Private variables, for a stage may use an output to hold a value.
pub fn make_private(
    module: &mut Module,
    interface: &Interface,
    usage: &Usage,
    is_declared: impl Fn(Port) -> bool,
) {
    let features = Features::of(module);
    let mut is_private = module.globals.table(false);
    for variable in unwanted(interface, is_declared).filter(|_| !interface.shares_outputs()) {
        let (global, uses) = (interface.variables[variable].global, &usage.uses[variable]);
        let globals = &mut module.globals;
        let ty = globals.pointee(globals.type_of(global));
        // The members of a block have decorations that only an interface may have.
        let has_struct = globals.holds(ty, |part| globals.op(part) == Op::TypeStruct);
        if uses.escapes || has_struct || !features.computes_with(globals, ty) {
            continue;
        }
        let kept =
            globals.decorations(global).iter().filter(|it| it.is(Decoration::RelaxedPrecision));
        let decorations = globals.intern_decorations(kept.cloned().collect::<Vec<_>>());
        let pointer = globals.pointer_type(StorageClass::Private, ty);
        let initializer = globals.args(global).to_vec();
        let draft = Draft::new(Op::Variable, pointer, &initializer).decorated(decorations);
        globals.rewrite(global, draft.literals(&[StorageClass::Private as u32]));
        is_private[global] = true;
        for chain in uses.accesses.iter().filter(|it| matches!(it.kind, Kind::Chain { .. })) {
            let function = module.functions.get_mut(chain.function);
            let pointee = globals.pointee(function.local_type(chain.inst));
            function.set_type(chain.inst, globals.pointer_type(StorageClass::Private, pointee));
        }
    }
    if module.globals.version() < Version::v1(4) {
        let listed = module.globals.args(interface.entry_point).iter().copied();
        let stays = |arg: &Ref| !arg.global().is_some_and(|global| is_private[global]);
        module.globals.set_args(interface.entry_point, &listed.filter(stays).collect::<Vec<_>>());
    }
}
