//! Changes to how decorations are written, none of which changes what applies to what.

use crate::hash::{HashMap, HashSet};
use crate::ir::{Decoration, Decorations, Global, Globals, Module, Section, View};

/// Applies directly what came through a decoration group, and removes the groups.
pub fn flatten_decorations(module: &mut Module) {
    let groups: Vec<Global> = module.globals.section(Section::DecorationGroups).collect();
    if groups.is_empty() {
        return;
    }
    groups.into_iter().for_each(|group| module.globals.remove(group));
    map_sets(module, |set| {
        without_repeats(set.iter().map(|it| Decoration { group: None, ..it.clone() }))
    });
}

pub fn remove_repeated_decorations(module: &mut Module) {
    map_sets(module, |set| without_repeats(set.iter().cloned()));
}

fn without_repeats(decorations: impl Iterator<Item = Decoration>) -> Vec<Decoration> {
    let mut seen = HashSet::default();
    decorations.filter(|decoration| seen.insert(decoration.clone())).collect()
}

fn map_sets(module: &mut Module, map: impl Fn(&[Decoration]) -> Vec<Decoration>) {
    let mut mapped = HashMap::default();
    let mut map_set = |globals: &mut Globals, set: Decorations| {
        *mapped.entry(set).or_insert_with(|| {
            let old = globals.decoration_sets().get(set);
            let new = map(old);
            if new == old { set } else { globals.intern_decorations(new) }
        })
    };
    let Module { globals, functions, .. } = module;
    for global in globals.all().collect::<Vec<_>>() {
        let set = globals.inst(global).decorations;
        let set = map_set(globals, set);
        globals.set_decorations(global, set);
    }
    for function in functions.iter_mut() {
        let decorated = function.locals().filter(|&it| !function.local(it).decorations.is_empty());
        for inst in decorated.collect::<Vec<_>>() {
            let set = map_set(globals, function.local(inst).decorations);
            function.set_decorations(inst, set);
        }
    }
}
