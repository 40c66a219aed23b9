//! Jump threading through empty blocks: a conditional branch or a switch skips a block that only
//! branches on.
//!
//! A selection that is left with a `break` or `continue` as one arm needs no merge, and loses it,
//! except directly in a case of a switch.

use smallvec::SmallVec;

use super::is_left_in_order;
use super::switches::is_directly_in_case;
use crate::analysis::{Cfg, Constructs};
use crate::grammar::Op;
use crate::ir::{Block, Draft, Editor, Ref, View};
use crate::passes::{Context, debug_info};
use crate::sort::Sort;

pub fn bypass_empty_blocks(ed: &mut Editor, cx: &Context) {
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    for &block in cfg.order() {
        if !ed.is_live_block(block) {
            continue;
        }
        match ed.op(ed.terminator(block)) {
            Op::BranchConditional => shorten_conditional(ed, &cfg, &constructs, block),
            Op::Switch => shorten_switch(ed, &cfg, &constructs, block),
            _ => {}
        }
    }
}

/// Where `block` leads, if all it does is lead there and nothing else needs it.
fn forwards_to(ed: &Editor, cfg: &Cfg, constructs: &Constructs, block: Block) -> Option<Block> {
    let target = ed.sole_target(block)?;
    let is_spare = cfg.predecessors(block).len() == 1
        && !constructs.is_named(block)
        && ed.merge(block).is_none()
        && ed.is_empty_block(block);
    // A back edge must come from a block of its own kind.
    (is_spare && cfg.rank(target) > cfg.rank(block)).then_some(target)
}

fn only_returns(ed: &Editor, block: Block) -> bool {
    ed.op(ed.terminator(block)) == Op::Return && ed.is_empty_block(block)
}

fn bypass(ed: &mut Editor, from: Block, forwarder: Block) {
    debug_info::forget_values_in(ed, forwarder, ed.terminator(from));
    ed.replace_block(forwarder, from);
}

fn shorten_conditional(ed: &mut Editor, cfg: &Cfg, constructs: &Constructs, block: Block) {
    let branch = ed.terminator(block);
    let own_merge = ed.merge(block).filter(|merge| !merge.is_loop()).map(|merge| merge.block);
    let target_at = |ed: &Editor, side| ed.arg(branch, side).block().unwrap_or(block);
    for (side, other_side) in [(1, 2), (2, 1)] {
        let (arm, other) = (target_at(ed, side), target_at(ed, other_side));
        let is_own_arm = !constructs.is_named(arm) && cfg.predecessors(arm).len() == 1;
        if let Some(merge) = own_merge
            .filter(|&merge| is_own_arm && only_returns(ed, arm) && only_returns(ed, merge))
        {
            // The merge now also runs on the arm's path, where its assignments never happened.
            debug_info::forget_values_in(ed, merge, ed.terminator(merge));
            ed.set_branch(arm, merge);
        }
        let Some(target) = forwards_to(ed, cfg, constructs, arm) else { continue };
        // A phi could no longer tell the two edges apart.
        let is_ambiguous = target == other && ed.has_phis(target);
        if arm != other && !is_ambiguous && is_proper_exit(ed, constructs, block, target) {
            ed.set_arg(branch, side, target);
            bypass(ed, block, arm);
        }
    }

    let (taken, not_taken) = (target_at(ed, 1), target_at(ed, 2));
    let leaves =
        |target| Some(target) != own_merge && is_break_or_continue(ed, constructs, block, target);
    let needs_no_merge = taken == not_taken
        || ((leaves(taken) || leaves(not_taken)) && !is_directly_in_case(ed, constructs, block));
    if own_merge.is_some() && needs_no_merge && is_left_in_order(ed, cfg, constructs, block) {
        ed.set_merge(block, None);
    }
    if taken == not_taken && ed.merge(block).is_none_or(|merge| merge.is_loop()) {
        ed.set_branch(block, taken);
    }
}

/// Whether a conditional branch in `block` may lead straight to `target`. The merge of a selection
/// is taken only from its own header, since drivers make a loop of any other early way there.
fn is_proper_exit(ed: &Editor, constructs: &Constructs, block: Block, target: Block) -> bool {
    let own = ed.merge(block);
    own.is_some_and(|merge| merge.block == target || merge.continue_target == Some(target))
        || (own.is_none() && constructs.parent(block).is_none())
        || is_break_or_continue(ed, constructs, block, target)
}

fn is_break_or_continue(ed: &Editor, constructs: &Constructs, block: Block, target: Block) -> bool {
    let nesting = constructs.nesting(block);
    let is = |header: Option<Block>, enclosing| header.is_some() && header == enclosing;
    !ed.is_loop_header(block)
        && (is(constructs.merge_of(target), nesting.inner_loop)
            || is(constructs.continue_of(target), nesting.inner_loop)
            || is(constructs.merge_of(target), nesting.breakable))
}

/// Sends empty cases straight to the merge, and drops the cases that do what the default does.
fn shorten_switch(ed: &mut Editor, cfg: &Cfg, constructs: &Constructs, block: Block) {
    let Some(merge) = ed.merge(block).map(|merge| merge.block) else { return };
    let switch = ed.terminator(block);
    let mut targets: Vec<Block> = ed.targets(block).collect();
    let mut is_merge_target = targets.contains(&merge);
    let has_phis = ed.has_phis(merge);
    for target in &mut targets {
        let case = *target;
        if !ed.is_live_block(case) {
            *target = merge;
        } else if !(is_merge_target && has_phis)
            && forwards_to(ed, cfg, constructs, case) == Some(merge)
        {
            bypass(ed, block, case);
            (*target, is_merge_target) = (merge, true);
        }
    }
    let Some((&default, cases)) = targets.split_first() else { return };
    let labels =
        ed.literals(switch).chunks((ed.literals(switch).len() / cases.len().max(1)).max(1));
    let mut args: SmallVec<[Ref; 8]> = [ed.arg(switch, 0), default.into()].into_iter().collect();
    let mut literals = SmallVec::<[u32; 8]>::new();
    // A case that shares the default's block may be what puts it in order for a fall-through.
    let cases = cases.iter().copied().zip(labels);
    let mut cases: Vec<_> = cases.filter(|&(case, _)| case != default || case != merge).collect();
    // The labels of one block must be listed together, and more of them may now lead to the merge.
    // Those go first, since naga lets a case that shares the default's block run into the next one.
    let runs = cases.chunk_by(|a, b| a.0 == b.0);
    if runs.filter(|run| run[0].0 == merge).count() > 1 {
        cases.stable_sort_by_key(|&(case, _)| case != merge);
    }
    for (case, label) in cases {
        args.push(case.into());
        literals.extend_from_slice(label);
    }
    ed.rewrite(switch, Draft::untyped(Op::Switch, &args).literals(&literals));
}
