//! Removes the functions that no entry point or export can reach.

use crate::analysis::CallGraph;
use crate::ir::Module;

pub fn remove_dead_functions(module: &mut Module) {
    if module.functions.len() == 1 && module.entry_functions().next().is_some() {
        return;
    }
    let mut counts = CallGraph::of(module).mention_counts().into_iter();
    module.retain_functions(|_| counts.next() != Some(0));
}
