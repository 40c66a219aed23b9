//! The decorations that HLSL compilers add for reflection, which no driver reads.

use super::remove_extensions;
use crate::grammar::Op;
use crate::grammar::spirv::Decoration::{CounterBuffer, UserSemantic, UserTypeGOOGLE};
use crate::hash::HashMap;
use crate::ir::{Decoration, Decorations, Globals, Module, View};

pub(super) fn remove_decorations(module: &mut Module) {
    let Module { globals, functions, .. } = module;
    let mut filter = Filter::default();
    for global in globals.all().collect::<Vec<_>>() {
        let kept = filter.apply(globals, globals.inst(global).decorations);
        globals.set_decorations(global, kept);
    }
    for function in functions.iter_mut() {
        for local in function.locals().collect::<Vec<_>>() {
            let kept = filter.apply(globals, function.local(local).decorations);
            function.set_decorations(local, kept);
        }
    }
    remove_extensions(globals, &["SPV_GOOGLE_user_type"]);
    // Either of these may be what allows a decoration that stays.
    if !filter.keeps_a_string {
        remove_extensions(
            globals,
            &["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_decorate_string"],
        );
    }
}

#[derive(Default)]
struct Filter {
    filtered: HashMap<Decorations, Decorations>,
    keeps_a_string: bool,
}

impl Filter {
    fn apply(&mut self, globals: &mut Globals, set: Decorations) -> Decorations {
        if set.is_empty() {
            return set;
        }
        *self.filtered.entry(set).or_insert_with(|| {
            let all = globals.decoration_sets().get(set);
            let kept: Vec<Decoration> = all.iter().filter(|d| !is_reflection(d)).cloned().collect();
            self.keeps_a_string |=
                kept.iter().any(|d| matches!(d.op, Op::DecorateString | Op::MemberDecorateString));
            if kept.len() == all.len() { set } else { globals.intern_decorations(kept) }
        })
    }
}

fn is_reflection(decoration: &Decoration) -> bool {
    [UserSemantic, UserTypeGOOGLE, CounterBuffer].into_iter().any(|kind| decoration.is(kind))
}
