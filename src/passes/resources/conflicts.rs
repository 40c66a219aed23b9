//! Renumbers bindings until no entry point uses two variables with the same one.
//!
//! Variables keep their order within a set, with a sampler after what it shares a binding with. Each
//! in turn moves just past the last one that an entry point uses along with it.

use super::{Slot, contents, element, resources, set_binding};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Global, Module, View};
use crate::passes::Refusal;

pub fn resolve_binding_conflicts(module: &mut Module) -> Result<(), Refusal> {
    let users = entry_points_using(module);
    let globals = &mut module.globals;
    let is_sampler = |v| globals.op(element(globals, contents(globals, v))) == Op::TypeSampler;
    let mut variables: Vec<(Global, Slot)> = resources(globals).collect();
    variables.sort_by_key(|&(variable, slot)| (slot, is_sampler(variable)));

    // By entry point and set.
    let mut first_free = HashMap::<(usize, u32), u64>::default();
    for (variable, slot) in variables {
        let keys = users.get(&variable).into_iter().flatten().map(|&entry| (entry, slot.set));
        let lowest = keys.clone().filter_map(|key| first_free.get(&key).copied());
        let binding = lowest.fold(slot.binding.into(), u64::max);
        first_free.extend(keys.map(|key| (key, binding + 1)));
        if binding != u64::from(slot.binding) {
            let binding = binding.try_into().map_err(|_| slot.refusal("has no binding left"))?;
            set_binding(globals, variable, binding);
        }
    }
    Ok(())
}

/// For each resource, the entry points in whose call trees it is named.
fn entry_points_using(module: &Module) -> HashMap<Global, Vec<usize>> {
    let graph = CallGraph::of(module);
    let mut users: HashMap<Global, Vec<usize>> =
        resources(&module.globals).map(|(variable, _)| (variable, Vec::new())).collect();
    let mut visited_by = vec![None; module.functions.len()];
    for (entry, function) in module.entry_functions().enumerate() {
        let mut pending = Vec::from_iter(graph.index_of(function.into()));
        while let Some(index) = pending.pop() {
            if visited_by[index].replace(entry) == Some(entry) {
                continue;
            }
            pending.extend(graph.callees(index));
            let f = module.view(index);
            for named in f.locals().flat_map(|inst| f.args(inst)).filter_map(|arg| arg.global()) {
                if let Some(entries) = users.get_mut(&named).filter(|e| e.last() != Some(&entry)) {
                    entries.push(entry);
                }
            }
        }
    }
    users
}
