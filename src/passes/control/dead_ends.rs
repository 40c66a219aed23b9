//! Replaces each `OpUnreachable` in a loop with a break, since some drivers mishandle it there.
//!
//! The new edges are never taken, so they bring undefined values. They may still go around the
//! definition of a value that is used after the loop, which then needs a phi. A continue construct
//! cannot break, and is left alone.

use super::phis_of;
use crate::grammar::Op;
use crate::ir::{Block, Editor, Intern, View};
use crate::passes::{Context, ssa};

pub fn break_from_dead_ends(ed: &mut Editor, cx: &Context) {
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    let break_of = |&block: &Block| {
        (ed.op(ed.terminator(block)) == Op::Unreachable).then_some(())?;
        let merge = ed.merge(constructs.nesting(block).inner_loop?)?;
        (cfg.rank(block) < cfg.rank(merge.continue_target?)).then_some((block, merge.block))
    };
    let breaks: Vec<(Block, Block)> = cfg.order().iter().filter_map(break_of).collect();
    if breaks.is_empty() {
        return;
    }
    for (block, merge) in breaks {
        ed.set_branch(block, merge);
        for phi in phis_of(ed, merge) {
            let ty = ed.type_of(phi);
            let undefined = ed.undef(ty);
            ed.add_incoming(phi, undefined, block);
        }
    }
    let spilled = ssa::spill_undominated(ed, cx);
    ssa::promote_only(ed, cx, &spilled, ssa::SplitLimit::USUAL);
}
