//! Removes the functions that no entry point or export can reach.

use crate::analysis::CallGraph;
use crate::ir::Module;

pub fn remove_dead_functions(module: &mut Module) {
    let mut counts = CallGraph::of(module).mention_counts().into_iter();
    module.retain_functions(|_| counts.next() != Some(0));
}
