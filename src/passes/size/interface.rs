//! Takes off each entry point's list the variables that its call tree does not use.
//!
//! The variables stay declared. Those that act without being named stay listed: an output or a
//! Workgroup block with an initializer, and an input that asks for sample shading.

use crate::analysis::CallGraph;

use crate::grammar::spirv::{Decoration, StorageClass};
use crate::hash::HashSet;
use crate::ir::{Function, Globals, Module, Ref, Section, View};
use crate::passes::Settings;
use crate::passes::dead::acts_by_being_listed;

pub fn remove_unused_interface_variables(module: &mut Module, settings: &Settings) {
    if settings.preserve_interface {
        return;
    }
    let graph = CallGraph::of(module);
    let Module { globals, functions, .. } = module;
    let uses: Vec<HashSet<Ref>> = functions.iter().map(|f| variables_in(f, globals)).collect();
    for entry_point in globals.section(Section::EntryPoints).collect::<Vec<_>>() {
        let Some((&function, listed)) = globals.args(entry_point).split_first() else { continue };
        let mut used = HashSet::<Ref>::default();
        let mut is_seen = vec![false; functions.len()];
        let mut pending: Vec<usize> = graph.index_of(function).into_iter().collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_seen[index], true) {
                used.extend(&uses[index]);
                pending.extend(graph.callees(index));
            }
        }
        let stays = |v: &Ref| used.contains(v) || stays_unused(globals, settings, *v);
        let args: Vec<Ref> =
            [function].into_iter().chain(listed.iter().copied().filter(stays)).collect();
        globals.set_args(entry_point, &args);
    }
}

/// The variables that a function names, and those that their initializers do.
fn variables_in(function: &Function, globals: &Globals) -> HashSet<Ref> {
    let is_variable = |&it: &Ref| globals.op(it).is_variable();
    let insts = function.locals().chain(function.debug_insts());
    let mut pending: Vec<Ref> =
        insts.flat_map(|inst| function.local(inst).args()).copied().filter(is_variable).collect();
    let mut variables = HashSet::default();
    while let Some(variable) = pending.pop() {
        if variables.insert(variable) {
            pending.extend(globals.args(variable).iter().copied().filter(is_variable));
        }
    }
    variables
}

fn stays_unused(globals: &Globals, settings: &Settings, variable: Ref) -> bool {
    let has = |kind| globals.decoration(variable, kind).is_some();
    match globals.storage_class(globals.type_of(variable)) {
        _ if acts_by_being_listed(globals, variable) => true,
        Some(StorageClass::PushConstant) => settings.preserve_bindings,
        // The first ray tracing extension names these by location, not by id.
        Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR) => {
            has(Decoration::Location)
        }
        _ => settings.preserve_bindings && has(Decoration::Binding),
    }
}
