//! The control-flow graph.

use super::Lists;
use crate::ir::{Block, Function, Table};

#[derive(Debug, PartialEq, Eq)]
pub struct Cfg {
    order: Vec<Block>,
    rank: Table<Block, u32>,
    is_reachable: Table<Block, bool>,
    predecessors: Lists<Block>,
    successors: Lists<(Block, u32)>,
    has_unreachable_blocks: bool,
}

impl Cfg {
    pub fn of(f: &Function) -> Self {
        let order = f.structured_order();
        let mut rank = f.block_table(u32::MAX);
        (0..).zip(&order).for_each(|(position, &block)| rank[block] = position);

        let mut incoming = Vec::with_capacity(order.len() * 3 / 2);
        let mut outgoing = Vec::with_capacity(order.len() * 3 / 2);
        // For each block: the latest predecessor seen, and how many it has had.
        let mut seen = f.block_table((None, 0));
        let mut is_reachable = f.block_table(false);
        let mut has_unreachable_blocks = false;
        let outside = f.blocks().filter(|&block| rank[block] == u32::MAX);
        for block in order.iter().copied().chain(outside) {
            is_reachable[block] |= block == Block::ENTRY;
            has_unreachable_blocks |= !is_reachable[block];
            for target in f.targets(block) {
                let (latest, count) = &mut seen[target];
                if latest.replace(block) != Some(block) {
                    incoming.push((target.number(), block));
                    outgoing.push((block.number(), (target, *count)));
                    *count += 1;
                    is_reachable[target] |= is_reachable[block];
                }
            }
        }
        let (predecessors, successors) = (Lists::group(&incoming), Lists::group(&outgoing));
        Self { order, rank, is_reachable, predecessors, successors, has_unreachable_blocks }
    }

    /// See [`Function::structured_order`].
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The position in `order`. A block that is not there, or is newer, ranks after all.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank.get(block).copied().unwrap_or(u32::MAX)
    }

    /// The blocks from `first` to just before `end`.
    pub fn run(&self, first: Block, end: Block) -> &[Block] {
        self.order.get(self.rank(first) as usize..self.rank(end) as usize).unwrap_or_default()
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.is_reachable[block]
    }

    pub fn has_unreachable_blocks(&self) -> bool {
        self.has_unreachable_blocks
    }

    /// Each once, in order, unreachable ones too.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.number())
    }

    /// Each once, with the place that `block` has among its predecessors.
    #[inline]
    pub fn successors(&self, block: Block) -> &[(Block, u32)] {
        self.successors.get(block.number())
    }

    #[inline]
    pub fn sole_predecessor(&self, block: Block) -> Option<Block> {
        <[Block; 1]>::try_from(self.predecessors(block)).ok().map(|[only]| only)
    }
}
