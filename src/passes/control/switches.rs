//! Keeps switches in the forms that a C-like language can spell, which translators depend on.
//!
//! SPIR-V lets a branch inside a switch leave the loop around it, and lets a case end in a
//! conditional branch that has no merge. naga reads the first as a break from the switch, and the
//! second as a case that falls through.

use smallvec::SmallVec;

use super::{match_phis_to_edges, phis_of, remove_unreachable, split_predecessors};
use crate::analysis::{Cfg, Constructs};
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Block, Draft, Editor, Intern, Local, Merge, Ref, View};
use crate::passes::{Context, ssa};
use crate::sort::Sort;

/// Whether the block ends in a switch that has more than a default.
fn has_cases(ed: &Editor, block: Block) -> bool {
    let terminator = ed.terminator(block);
    ed.op(terminator) == Op::Switch && ed.args(terminator).len() > 2
}

/// Whether the block is in a case of a switch, and in no construct inside that case.
pub fn is_directly_in_case(ed: &Editor, constructs: &Constructs, block: Block) -> bool {
    constructs.parent(block).is_some_and(|header| ed.is_live_block(header) && has_cases(ed, header))
}

/// Gives a merge to each conditional `break` or `continue` directly in a case, so that the rest of
/// the case follows the selection and is not one of its arms.
pub fn add_merges_in_cases(ed: &mut Editor, cx: &Context) {
    if !cx.features.is_shader() || !ed.blocks().any(|block| has_cases(ed, block)) {
        return;
    }
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    for &block in cfg.order() {
        let &[(a, _), (b, _)] = cfg.successors(block) else { continue };
        if ed.merge(block).is_some() || !is_directly_in_case(ed, &constructs, block) {
            continue;
        }
        let onward = if constructs.is_named(a) { b } else { a };
        let is_own = !constructs.is_named(onward) && cfg.predecessors(onward).len() == 1;
        let merge = if is_own { onward } else { split_predecessors(ed, onward, &[block]) };
        ed.set_merge(block, Some(Merge::selection(merge)));
    }
}

/// Lets each branch that leaves a switch and its loop at once leave only the switch. A test after
/// the switch then leaves the loop.
pub fn break_one_level_at_a_time(ed: &mut Editor, cx: &Context) {
    if !cx.features.is_shader() || !ed.blocks().any(|it| ed.op(ed.terminator(it)) == Op::Switch) {
        return;
    }
    remove_unreachable(ed, cx);
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let loop_exit =
        |ed: &Editor, block| Some(ed.merge(constructs.nesting(block).inner_loop?)?.block);
    let crossed_switch = |block| {
        let nesting = constructs.nesting(block);
        nesting.breakable.filter(|_| nesting.breakable != nesting.inner_loop)
    };
    let mut leavers: HashMap<Block, Vec<Block>> = HashMap::default();
    for &block in cfg.order() {
        if let Some((switch, exit)) = crossed_switch(block).zip(loop_exit(ed, block))
            && ed.targets(block).any(|target| target == exit)
        {
            leavers.entry(switch).or_default().push(block);
        }
    }
    if leavers.is_empty() || !can_repair_switches(ed, cx, &cfg, &constructs) {
        return;
    }
    // Inner switches come first, since the test after one may have to leave another.
    for &switch in cfg.order().iter().rev() {
        if let Some((blocks, exit)) = leavers.remove(&switch).zip(loop_exit(ed, switch))
            && let Some(test) = leave_through_merge(ed, &cfg, switch, blocks, exit)
            && let Some(outer) = crossed_switch(switch)
        {
            leavers.entry(outer).or_default().push(test);
        }
    }
    match_phis_to_edges(ed, cx);
    let spilled = ssa::spill_undominated(ed, cx);
    ssa::promote_only(ed, cx, &spilled, ssa::SplitLimit::USUAL);
}

/// Whether what the switches compute could still reach its uses once new edges go around it.
fn can_repair_switches(ed: &Editor, cx: &Context, cfg: &Cfg, constructs: &Constructs) -> bool {
    cfg.order().iter().all(|&block| {
        let breakable = constructs.nesting(block).breakable;
        let Some(merge) = breakable.and_then(|header| ed.merge(header)) else { return true };
        let is_after = |&user: &Local| {
            ed.block_of(user).is_some_and(|at| cfg.rank(at) >= cfg.rank(merge.block))
        };
        ed.insts(block).all(|value| {
            ssa::can_repair(ed, cx, value, || cx.users(ed).of_value(value).iter().any(is_after))
        })
    })
}

/// Sends `leavers` to a new merge of the switch, which sends them on to `exit`. Returns that merge.
/// The phis get no entries for the edges on which their values do not matter.
fn leave_through_merge(
    ed: &mut Editor,
    cfg: &Cfg,
    switch: Block,
    mut leavers: Vec<Block>,
    exit: Block,
) -> Option<Block> {
    let mut merge = ed.merge(switch)?;
    let onward = merge.block;
    let inside = cfg.rank(switch)..cfg.rank(onward);
    let sources = cfg.predecessors(onward).iter().copied();
    let stayers: Vec<Block> = sources.filter(|&from| inside.contains(&cfg.rank(from))).collect();
    for leaver in &mut leavers {
        // A phi could not tell two edges from one block apart.
        if ed.targets(*leaver).any(|target| target == onward) {
            *leaver = split_predecessors(ed, exit, &[*leaver]);
        }
    }
    leavers.stable_sort();
    let test = split_predecessors(ed, onward, &stayers);
    merge.block = test;
    ed.set_merge(switch, Some(merge));

    for phi in phis_of(ed, exit) {
        let moved = ed.incoming(phi).filter(|(_, from)| leavers.binary_search(from).is_ok());
        let args: SmallVec<[Ref; 8]> =
            moved.flat_map(|(value, from)| [value, from.into()]).collect();
        let draft = Draft::new(Op::Phi, ed.type_of(phi), &args).decorated(ed.inst(phi).decorations);
        let carried = ed.add_phi(test, draft);
        ed.add_incoming(phi, carried.into(), test);
    }
    leavers.iter().for_each(|&leaver| ed.retarget(leaver, exit, test));

    if stayers.is_empty() {
        ed.set_branch(test, exit);
    } else {
        let (bool_type, no, yes) = (ed.bool_type(), ed.boolean(false), ed.boolean(true));
        let entries = stayers.iter().map(|&from| [no, from.into()]);
        let args: Vec<Ref> =
            entries.chain(leavers.iter().map(|&from| [yes, from.into()])).flatten().collect();
        let has_left = ed.add_phi(test, Draft::new(Op::Phi, bool_type, &args));
        let (branch, args) = (ed.terminator(test), [has_left.into(), exit.into(), onward.into()]);
        ed.rewrite(branch, Draft::untyped(Op::BranchConditional, &args));
    }
    Some(test)
}
