//! Unifies equal types and constants that have no identity.

use crate::ir::{Global, Module, Ref, Section, View};

pub fn unify_constants(module: &mut Module) {
    // Unifying parts makes their composites equal, one level a round.
    const MOST_ROUNDS: usize = 8;
    for _ in 0..MOST_ROUNDS {
        let globals = &module.globals;
        if !globals.may_have_duplicates() {
            return;
        }
        let first_equal = |global: Global| {
            let first = globals.find(&globals.draft(global)).filter(|&first| first != global)?;
            Some((global, Ref::from(first)))
        };
        // A pointer that is declared ahead is part of a cycle, and must stay where it is.
        let ahead: crate::hash::HashSet<Ref> = globals
            .section(Section::Declarations)
            .filter_map(|g| globals.defined_by(g, crate::grammar::Op::TypeForwardPointer))
            .map(|[pointer]| pointer)
            .collect();
        let duplicates = globals.section(Section::Declarations).filter_map(first_equal);
        let duplicates: Vec<_> = duplicates
            .filter(|&(global, first)| !ahead.contains(&global.into()) && !ahead.contains(&first))
            .collect();
        if duplicates.is_empty() {
            return;
        }
        module.replace_globals(&duplicates);
    }
}
