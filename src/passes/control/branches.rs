//! Folds branches on known conditions during a walk in dominator order, and keeps track of which
//! edges can still run, so that one walk sees through a whole cascade of them.

use super::{is_left_in_order, settle_lost_edges};
use crate::analysis::{Cfg, Dominators, Snapshot};
use crate::grammar::Op;
use crate::ir::{Block, Draft, Editor, Merge, Table, View};
use crate::passes::{Context, rule};

pub struct BranchFolder {
    cfg: Snapshot<Cfg>,
    dominators: Snapshot<Dominators>,
    is_dead: Table<Block, bool>,
    /// The one target of each block whose branch is decided.
    taken: Table<Block, Option<Block>>,
    /// Decided branches with their targets. The CFG stays as it is until the walk is over.
    decided: Vec<(Block, Block)>,
}

impl BranchFolder {
    pub fn new(ed: &Editor, cx: &Context) -> Self {
        let (is_dead, taken) = (ed.block_table(false), ed.block_table(None));
        Self {
            cfg: cx.cfg(ed).snapshot(),
            dominators: cx.dominators(ed).snapshot(),
            is_dead,
            taken,
            decided: Vec::new(),
        }
    }

    pub fn can_run(&self, from: Block, to: Block) -> bool {
        self.cfg.is_reachable(from)
            && !self.is_dead[from]
            && self.taken[from].is_none_or(|t| t == to)
    }

    /// Whether the block can still run. Call it for each block of the preorder.
    pub fn enter(&mut self, block: Block) -> bool {
        let leads_here =
            |&from: &Block| self.can_run(from, block) && !self.dominators.dominates(block, from);
        let is_live = block == Block::ENTRY
            || self.decided.is_empty()
            || self.cfg.predecessors(block).iter().any(leads_here);
        self.is_dead[block] = !is_live;
        is_live
    }

    /// Records that the block's condition or selector has these bits.
    pub fn decide(&mut self, ed: &Editor, cx: &Context, block: Block, bits: u64) {
        let Some(target) = target_for(ed, block, bits) else { return };
        let constructs = cx.constructs(ed);
        let successors = self.cfg.successors(block);
        let is_switch = ed.op(ed.terminator(block)) == Op::Switch;
        let is_foldable = match successors.iter().find(|&&(to, _)| self.is_back_edge(block, to)) {
            // The old continue construct becomes plain code, so no `continue` may lead to it.
            Some(&(header, _)) if header != target && ed.is_loop_header(header) => {
                let old =
                    ed.merge(header).and_then(|merge| merge.continue_target).unwrap_or(header);
                let is_exit = |&(to, _): &(Block, u32)| constructs.is_named(to);
                let is_plain_end = |from| {
                    (from == header || constructs.parent(from) == Some(header))
                        && self.cfg.successors(from).iter().all(is_exit)
                };
                old == header || self.cfg.sole_predecessor(old).is_some_and(is_plain_end)
            }
            _ if is_switch => ed.args(ed.terminator(block)).len() > 2,
            _ => ed.is_loop_header(block) || is_left_in_order(ed, &self.cfg, &constructs, block),
        };
        if is_foldable && cx.may_apply(rule::KNOWN_BRANCH) {
            self.taken[block] = Some(target);
            self.decided.push((block, target));
        }
    }

    fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.cfg.rank(to) <= self.cfg.rank(from)
    }

    /// Rewrites the decided branches and removes what they no longer reach.
    pub fn finish(self, ed: &mut Editor, cx: &Context) {
        if self.decided.is_empty() {
            return;
        }
        let constructs = cx.constructs(ed).snapshot();
        for &(block, target) in &self.decided {
            let terminator = ed.terminator(block);
            if ed.op(terminator) == Op::Switch
                && !is_left_in_order(ed, &self.cfg, &constructs, block)
            {
                // A break needs a switch to break from.
                let args = [ed.arg(terminator, 0), target.into()];
                ed.rewrite(terminator, Draft::untyped(Op::Switch, &args));
                continue;
            }
            let successors = self.cfg.successors(block).iter().map(|&(to, _)| to);
            for header in successors.filter(|&to| to != target && self.is_back_edge(block, to)) {
                give_unreachable_back_edge(ed, header);
            }
            ed.set_branch(block, target);
            if !ed.is_loop_header(block) {
                ed.set_merge(block, None);
            }
        }
        settle_lost_edges(ed, cx);
    }
}

/// A loop must have a back edge even if it never comes round.
pub(super) fn give_unreachable_back_edge(ed: &mut Editor, header: Block) {
    if let Some(merge) = ed.merge(header).filter(|merge| merge.is_loop()) {
        let (stub, location) = (ed.add_block(0), ed.location(ed.terminator(header)));
        ed.append_branch(stub, header, location);
        ed.set_merge(header, Some(Merge::of_loop(merge.block, stub)));
    }
}

/// Where a conditional branch or a switch goes when its first operand has these bits.
pub fn target_for(ed: &Editor, block: Block, bits: u64) -> Option<Block> {
    let branch = ed.inst(ed.terminator(block));
    let index = match branch.op {
        Op::BranchConditional if bits == 0 => 2,
        Op::BranchConditional => 1,
        Op::Switch => {
            let mask = ed.all_ones(ed.type_of(branch.arg(0)))?;
            let is_match = |label: &[u32]| {
                let label = label.iter().rev().fold(0, |all, &word| all << 32 | u64::from(word));
                (label ^ bits) & mask == 0
            };
            let mut labels = branch.literals().chunks(mask.count_ones().div_ceil(32) as usize);
            labels.position(is_match).map_or(1, |case| case + 2)
        }
        _ => return None,
    };
    branch.arg(index).block()
}
