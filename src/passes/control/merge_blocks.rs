//! Merges a block with its only successor, when it is that block's only predecessor.
//!
//! The joined block takes over the roles of both, so they must not clash: a block is the header of
//! one construct at most, and the merge or continue target of one at most.

use super::{absorb, remove_unreachable};
use crate::analysis::Constructs;
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Table, View};
use crate::passes::Context;

pub fn merge_blocks(ed: &mut Editor, cx: &Context) {
    if ed.is_one_block() {
        return;
    }
    remove_unreachable(ed, cx);
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let mut is_named = ed.block_table(false);
    cfg.order().iter().for_each(|&block| is_named[block] = constructs.is_named(block));
    for &upper in cfg.order() {
        while ed.is_live_block(upper)
            && cfg.is_reachable(upper)
            && let Some(lower) = ed.sole_target(upper)
            && cfg.predecessors(lower).len() == 1
            && cfg.rank(lower) > cfg.rank(upper)
            && ed.is_live_block(lower)
            && can_join(ed, &constructs, &is_named, upper, lower)
            && cx.may_rewrite()
        {
            is_named[upper] |= is_named[lower];
            absorb(ed, upper, lower);
        }
    }
}

fn can_join(
    ed: &Editor,
    constructs: &Constructs,
    is_named: &Table<Block, bool>,
    upper: Block,
    lower: Block,
) -> bool {
    let ending = ed.op(ed.terminator(lower));
    if let Some(merge) = ed.merge(upper) {
        // A loop header must end in a branch. It can be its own continue target, if that is all.
        let closes_loop = ed.targets(lower).any(|target| target == upper);
        return ed.merge(lower).is_none()
            && matches!(ending, Op::Branch | Op::BranchConditional)
            && (!is_named[lower]
                || (merge.continue_target == Some(lower) && closes_loop && !is_named[upper]));
    }
    if !is_named[lower] {
        return true;
    }
    // `upper` would leave its construct, or enter the continue construct.
    let header = constructs.merge_of(lower).or(constructs.continue_of(lower));
    let is_loop_exit = constructs.merge_of(lower).is_some_and(|h| is_loop(ed, h));
    let is_movable = |inst| {
        matches!(
            ed.inst(inst).effect,
            Effect::Pure | Effect::Reads | Effect::Writes | Effect::Terminator
        )
    };
    !is_named[upper]
        && !is_loop_exit
        && constructs.parent(upper) == header
        && ed.insts(upper).all(is_movable)
}

fn is_loop(ed: &Editor, header: Block) -> bool {
    ed.resolve(header).block().is_some_and(|header| ed.is_loop_header(header))
}
