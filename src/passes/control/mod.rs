//! Passes that change the control flow, and the edits that they share.

mod branches;
mod common_code;
mod dead_ends;
mod equal_selections;
mod forwarders;
mod if_conversion;
mod merge_blocks;
mod merge_return;
mod one_trip;
mod speculation;
mod switches;
mod trip_count;
mod unreachable;
mod unroll;
mod wrappers;

pub use branches::{BranchFolder, target_for};
pub use common_code::hoist_common_code;
pub use dead_ends::break_from_dead_ends;
pub use equal_selections::reuse_equal_selections;
pub use if_conversion::{Unflattened, convert_ifs, why_unflattened};
pub use merge_blocks::merge_blocks;
pub use merge_return::{has_one_exit, merge_returns, merge_returns_of_any_type};
pub use one_trip::remove_one_trip_loops;
pub use speculation::can_speculate;
pub use trip_count::{Trips, bound_trips, count_by, count_trips, exit_tests};
pub use unreachable::{match_phis_to_edges, remove_unreachable, settle_lost_edges};
pub use unroll::{Rolled, rolled_loops};
pub use unroll::{Unrolling, has_marked_loop, unroll_chosen, unroll_loops, unroll_partially};

use smallvec::SmallVec;

use super::{Context, PassId, rule};
use crate::analysis::{Cfg, Constructs};
use crate::grammar::Op;
use crate::grammar::limits::MAX_NESTING;
use crate::ir::{Block, Draft, Editor, Function, Local, Ref, Traits, View};

/// Removes the control flow that only forwards.
pub fn clean_cfg(ed: &mut Editor, cx: &Context) {
    const MOST_ROUNDS: usize = 4;
    for _ in 0..MOST_ROUNDS {
        remove_unreachable(ed, cx);
        cx.run(ed, PassId::MergeBlocks);
        if ed.is_one_block() {
            break;
        }
        let revision = ed.cfg_revision();
        cx.apply(ed, rule::EMPTY_BLOCKS, forwarders::bypass_empty_blocks);
        ed.resolve_uses();
        cx.apply(ed, rule::WRAPPERS, wrappers::dissolve_wrappers);
        if ed.cfg_revision() == revision {
            break;
        }
    }
    cx.apply(ed, rule::MERGES_IN_CASES, switches::add_merges_in_cases);
}

/// Whether the header's merge could become an ordinary block: no path leaves for it early, from a
/// nested construct or by a branch whose other way stays inside.
pub fn is_left_in_order(f: &Function, cfg: &Cfg, constructs: &Constructs, header: Block) -> bool {
    let Some(merge) = f.merge(header) else { return true };
    let inside = cfg.rank(header) + 1..cfg.rank(merge.block);
    let mut leavers =
        cfg.predecessors(merge.block).iter().filter(|&&b| inside.contains(&cfg.rank(b)));
    leavers.all(|&from| {
        constructs.parent(from) == Some(header)
            && cfg.successors(from).iter().all(|&(to, _)| !inside.contains(&cfg.rank(to)))
    })
}

/// How many more constructs could go around the function's deepest block.
pub fn spare_nesting(cfg: &Cfg, constructs: &Constructs) -> usize {
    let deepest = cfg.order().iter().map(|&block| constructs.nesting(block).depth).max();
    MAX_NESTING.saturating_sub(deepest.unwrap_or(0) as usize)
}

/// Keeps the entries of a block's phis whose predecessor passes the test.
pub fn retain_incoming(ed: &mut Editor, block: Block, keep: impl Fn(Block) -> bool) {
    for phi in phis_of(ed, block) {
        let kept = ed.incoming(phi).filter(|&(_, from)| keep(from));
        let args: SmallVec<[Ref; 8]> =
            kept.flat_map(|(value, from)| [value, from.into()]).collect();
        ed.set_args(phi, &args);
    }
}

pub fn phis_of(f: &Function, block: Block) -> SmallVec<[Local; 8]> {
    f.phis(block).collect()
}

/// Tells a block's phis that an edge now comes from another block.
pub fn rename_predecessor(ed: &mut Editor, block: Block, old: Block, new: Block) {
    for phi in phis_of(ed, block) {
        ed.map_args(phi, |arg| if arg == old { new.into() } else { arg });
    }
}

/// Sends the edges from `sources` to `target` through a new block, which gathers their phi values.
pub fn split_predecessors(ed: &mut Editor, target: Block, sources: &[Block]) -> Block {
    let gather = ed.add_block(0);
    let location = ed.location(ed.after_phis(target));
    ed.append_branch(gather, target, location);
    let mut sorted = SmallVec::<[Block; 8]>::from_slice(sources);
    sorted.sort_unstable();
    let is_source = |from: Block| sorted.binary_search(&from).is_ok();
    for phi in phis_of(ed, target) {
        let moved = ed.incoming(phi).filter(|&(_, from)| is_source(from));
        let args: Vec<Ref> = moved.flat_map(|(value, from)| [value, from.into()]).collect();
        let draft = Draft::new(Op::Phi, ed.type_of(phi), &args).decorated(ed.inst(phi).decorations);
        let gathered = ed.add_phi(gather, draft);
        ed.add_incoming(phi, gathered.into(), gather);
    }
    retain_incoming(ed, target, |from| !is_source(from));
    sources.iter().for_each(|&source| ed.retarget(source, target, gather));
    gather
}

/// Moves `first` and all after it to a new block, which takes over the terminator but not the
/// merge. The old block is left without a terminator.
pub fn split_block(ed: &mut Editor, block: Block, first: Local) -> Block {
    let tail = ed.add_block(0);
    ed.move_tail(first, tail);
    let mut targets: SmallVec<[Block; 4]> = ed.targets(tail).collect();
    targets.sort_unstable();
    targets.dedup();
    targets.into_iter().for_each(|target| rename_predecessor(ed, target, block, tail));
    tail
}

/// Appends `lower` to `upper`, whose only successor it is and which is its only predecessor.
pub fn absorb(ed: &mut Editor, upper: Block, lower: Block) {
    for phi in phis_of(ed, lower) {
        let value = [ed.arg(phi, 0)];
        if ed.traits(phi).contains(Traits::NON_UNIFORM) {
            let copy = Draft::new(Op::CopyObject, ed.type_of(phi), &value)
                .decorated(ed.inst(phi).decorations);
            ed.rewrite(phi, copy);
        } else {
            ed.replace(phi, value[0]);
        }
    }
    let branch = ed.terminator(upper);
    ed.remove(branch);
    if let Some(merge) = ed.merge(lower) {
        ed.set_merge(upper, Some(merge));
    }
    let first = ed.after_phis(lower);
    ed.move_tail(first, upper);
    ed.replace_block(lower, upper);
}
