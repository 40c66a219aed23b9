//! Restores dominance after new edges have gone around definitions.

use bumpalo::collections::Vec as BumpVec;

use crate::grammar::{Effect, Op};
use crate::ir::{Block, Decorations, Draft, Editor, Local, Ref, Table, Traits, View};
use crate::passes::Context;
use crate::passes::resources::is_opaque;

/// Whether the value could still reach its uses once it no longer dominates them. `is_used_later`
/// tells if it has such a use.
pub fn can_repair(
    ed: &Editor,
    cx: &Context,
    value: Local,
    is_used_later: impl FnOnce() -> bool,
) -> bool {
    let ty = ed.type_of(value);
    let is_lost = ed.inst(value).effect.must_stay() && ed.holds(ty, |part| is_opaque(ed, part));
    !is_lost && (cx.features.computes_with(ed, ty) || !is_used_later())
}

/// Passes each value that no longer dominates a use through a variable, and returns those variables
/// for promotion. Pointers and images cannot go that way, and are computed again at the use.
pub fn spill_undominated(ed: &mut Editor, cx: &Context) -> Vec<Local> {
    let dominators = cx.dominators(ed).snapshot();
    let mut spills: Table<Local, Option<Local>> = ed.local_table(None);
    let mut variables = Vec::new();
    let mut pending = BumpVec::new_in(cx.scratch);
    pending.extend(dominators.preorder().iter().flat_map(|&block| ed.insts(block)));
    while let Some(user) = pending.pop() {
        for index in 0..ed.inst(user).arg_count() {
            let Some(value) = ed.arg(user, index).local() else { continue };
            let anchor = match ed.op(user) {
                Op::Phi => ed.arg(user, index + 1).block().map_or(user, |from| ed.terminator(from)),
                _ => user,
            };
            let [home, place] =
                [value, anchor].map(|inst| ed.block_of(inst).unwrap_or(Block::ENTRY));
            if dominators.dominates(home, place) || !dominators.dominates(Block::ENTRY, place) {
                continue;
            }
            let ty = ed.type_of(value);
            // The memory that a pointer was loaded from may have changed since.
            let is_stale =
                ed.inst(value).effect == Effect::Reads && !ed.holds(ty, |part| is_opaque(ed, part));
            let is_recomputed = ed.op(value) != Op::Phi
                && !is_stale
                && !ed.inst(value).effect.must_stay()
                && !cx.features.can_choose(ed, ty);
            let stand_in = if is_recomputed {
                let copy = ed.with_copy(value, |ed, draft| ed.insert_before(anchor, draft));
                pending.push(copy);
                copy
            } else {
                let variable = *spills.grow_to(value, None).get_or_insert_with(|| {
                    let variable = ed.add_temporary(ty);
                    let precision = Decorations::marks(ed.traits(value) & Traits::RELAXED);
                    ed.set_decorations(variable, precision);
                    let after =
                        if ed.op(value) == Op::Phi { ed.after_phis(home) } else { ed.next(value) };
                    ed.insert_before(
                        after,
                        Draft::untyped(Op::Store, &[variable.into(), value.into()]),
                    );
                    variables.push(variable);
                    variable
                });
                let (args, marks) = ([Ref::from(variable)], Decorations::marks(ed.traits(value)));
                ed.insert_before(anchor, Draft::new(Op::Load, ty, &args).decorated(marks))
            };
            ed.set_arg(user, index, stand_in);
        }
    }
    variables
}
