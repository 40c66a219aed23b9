//! Removes unreachable blocks.
//!
//! A merge or continue target of a reachable header must stay. It becomes a stub: one terminator,
//! and undefined values in the phis that it feeds. Other passes start from this form.

use smallvec::SmallVec;

use super::switches::is_directly_in_case;
use crate::analysis::Constructs;
use crate::grammar::Op;
use crate::ir::{Block, Draft, Editor, Intern, Ref, View};
use crate::passes::Context;

pub fn remove_unreachable(ed: &mut Editor, cx: &Context) {
    if !ed.is_one_block() && cx.cfg(ed).has_unreachable_blocks() {
        let revision = ed.revision();
        remove_unreachable_blocks(ed, cx);
        if ed.revision() != revision {
            match_phis_to_edges(ed, cx);
        }
    }
}

/// Puts the function right after branches have lost edges.
pub fn settle_lost_edges(ed: &mut Editor, cx: &Context) {
    remove_unreachable_blocks(ed, cx);
    match_phis_to_edges(ed, cx);
}

fn remove_unreachable_blocks(ed: &mut Editor, cx: &Context) {
    let cfg = cx.cfg(ed).snapshot();
    if cfg.has_unreachable_blocks() {
        let constructs = cx.constructs(ed).snapshot();
        let unreachable: Vec<Block> =
            ed.blocks().filter(|&block| !cfg.is_reachable(block)).collect();
        // Only merges that break the rules can order a block before all the ways into it.
        let is_entered =
            |&block: &Block| cfg.predecessors(block).iter().any(|&from| cfg.is_reachable(from));
        if unreachable.iter().any(is_entered) {
            return;
        }
        let reachable = |header: Option<Block>| header.filter(|&header| cfg.is_reachable(header));
        for &block in &unreachable {
            if let Some(header) = reachable(constructs.continue_of(block)) {
                make_stub(ed, block, Some(header));
            } else if reachable(constructs.merge_of(block)).is_some() {
                let onward = way_to_back_edge(ed, &constructs, block)
                    .or_else(|| way_out_of_case(ed, &constructs, block));
                make_stub(ed, block, onward);
            } else {
                ed.remove_block(block);
            }
        }
    }
}

/// Every path through a continue construct must lead to its back edge, even one that never runs.
fn way_to_back_edge(ed: &Editor, constructs: &Constructs, stub: Block) -> Option<Block> {
    let nesting = constructs.nesting(stub);
    let parent = nesting.parent.filter(|_| nesting.in_continue)?;
    let merge = ed.merge(parent)?;
    let is_own_continue = !constructs.nesting(parent).in_continue;
    Some(if is_own_continue { parent } else { merge.block })
}

/// naga takes a case that ends in `OpUnreachable` to fall through.
fn way_out_of_case(ed: &Editor, constructs: &Constructs, stub: Block) -> Option<Block> {
    let switch = constructs.parent(stub).filter(|_| is_directly_in_case(ed, constructs, stub))?;
    Some(ed.merge(switch)?.block)
}

fn make_stub(ed: &mut Editor, block: Block, target: Option<Block>) {
    let mut cursor = ed.cursor_with_debug(block);
    while let Some(inst) = cursor.next(ed).filter(|&inst| inst != ed.terminator(block)) {
        ed.remove(inst);
    }
    ed.set_merge(block, None);
    let terminator = ed.terminator(block);
    match target {
        Some(target) => ed.set_branch(block, target),
        None => ed.rewrite(terminator, Draft::untyped(Op::Unreachable, &[])),
    }
}

/// Drops the phi entries of edges that are gone. New edges, and those from stubs, bring undefined
/// values.
pub fn match_phis_to_edges(ed: &mut Editor, cx: &Context) {
    let cfg = cx.cfg(ed).snapshot();
    let mut is_awaited = ed.block_table(false);
    for &block in cfg.order() {
        let predecessors = cfg.predecessors(block);
        let mut cursor = ed.cursor(block);
        while let Some(phi) = cursor.next(ed).filter(|&inst| ed.op(inst) == Op::Phi) {
            predecessors.iter().for_each(|&from| is_awaited[from] = true);
            let mut args = SmallVec::<[Ref; 8]>::new();
            for (value, from) in ed.incoming(phi).filter(|&(_, from)| cfg.is_reachable(from)) {
                if std::mem::take(&mut is_awaited[from]) {
                    args.extend([value, from.into()]);
                }
            }
            for &from in predecessors {
                if std::mem::take(&mut is_awaited[from]) {
                    args.extend([ed.undef(ed.type_of(phi)), from.into()]);
                }
            }
            ed.set_args(phi, &args);
        }
    }
}
