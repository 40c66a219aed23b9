//! Renumbers bindings until no entry point uses two variables with the same one.
//!
//! Variables keep their order within a set, with a sampler after what it shares a binding with. Each
//! in turn moves just past the last one that an entry point uses along with it.

use std::collections::BTreeSet;

use super::{Slot, contents, element, resources, set_binding};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Global, Module, View};
use crate::passes::Refusal;
use crate::sort::Sort;

pub fn resolve_binding_conflicts(module: &mut Module) -> Result<(), Refusal> {
    let globals = &module.globals;
    let is_sampler = |v| globals.op(element(globals, contents(globals, v))) == Op::TypeSampler;
    let mut variables: Vec<(Global, Slot)> = resources(globals).collect();
    variables.stable_sort_by_key(|&(variable, slot)| (slot, is_sampler(variable)));
    if variables.windows(2).all(|pair| pair[0].1 != pair[1].1) {
        return Ok(());
    }
    let users = entry_points_using(module);
    let globals = &mut module.globals;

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

/// What matters here of a function, sorted: the resources that it names, and its callees.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Uses {
    resources: Vec<Global>,
    callees: Vec<usize>,
}

/// For each resource, the entry points in whose call trees it is named. Entry points that are seen
/// to use the same resources count as one, so that thousands need not walk their shared callees.
fn entry_points_using(module: &Module) -> HashMap<Global, Vec<usize>> {
    let graph = CallGraph::of(module);
    let mut users: HashMap<Global, Vec<usize>> =
        resources(&module.globals).map(|(variable, _)| (variable, Vec::new())).collect();
    let mut uses = vec![Uses::default(); module.functions.len()];
    // For each function, the first that reaches the same resources, or none if it reaches none.
    let mut representatives: Vec<Option<usize>> = (0..uses.len()).map(Some).collect();
    let mut first_with = HashMap::default();
    for index in graph.postorder() {
        let f = module.view(index);
        let named = f.locals().flat_map(|inst| f.args(inst)).filter_map(|arg| arg.global());
        let own = Uses {
            resources: sorted(named.filter(|named| users.contains_key(named))),
            callees: sorted(graph.callees(index).filter_map(|callee| representatives[callee])),
        };
        representatives[index] = match (&own.resources[..], &own.callees[..]) {
            ([], []) => None,
            ([], &[only]) => Some(only),
            _ => Some(*first_with.entry(own.clone()).or_insert(index)),
        };
        uses[index] = own;
    }

    let mut visited_by = vec![None; uses.len()];
    let entries = module.entry_functions().filter_map(|it| graph.index_of(it.into()));
    for entry in sorted(entries.filter_map(|entry| representatives[entry])) {
        let mut pending = vec![entry];
        while let Some(index) = pending.pop() {
            if visited_by[index].replace(entry) == Some(entry) {
                continue;
            }
            pending.extend(&uses[index].callees);
            for named in &uses[index].resources {
                if let Some(entries) = users.get_mut(named).filter(|e| e.last() != Some(&entry)) {
                    entries.push(entry);
                }
            }
        }
    }
    users
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}
