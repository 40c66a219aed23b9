//! The control-flow graph.

use std::ops::Range;

use crate::ir::{Block, Edges, Function, Table};

#[derive(Clone, Debug, PartialEq, Eq)]
struct Node {
    rank: u32,
    is_reachable: bool,
    predecessors: Range<u32>,
    successors: Range<u32>,
    /// While building: the latest predecessor seen.
    latest: Option<Block>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Cfg {
    order: Vec<Block>,
    nodes: Table<Block, Node>,
    predecessors: Vec<Block>,
    successors: Vec<(Block, u32)>,
    has_unreachable_blocks: bool,
}

impl Cfg {
    pub fn of(f: &Function) -> Self {
        let mut edges = Edges::of(f);
        Self::along(f, &edges).unwrap_or_else(|| {
            edges.forget_merges();
            Self::along(f, &edges).expect("in reverse postorder, a block follows a predecessor")
        })
    }

    /// `None` if the merges put a block ahead of all the paths to it, as a kernel's hints may.
    fn along(f: &Function, edges: &Edges) -> Option<Self> {
        let mut order = edges.structured_order(f);
        let mut nodes = f.block_table(Node {
            rank: u32::MAX,
            is_reachable: false,
            predecessors: 0..0,
            successors: 0..0,
            latest: None,
        });
        (0..).zip(&order).for_each(|(rank, &block)| nodes[block].rank = rank);
        // Blocks outside the order are appended to it for now, since their edges count too.
        let ranked = order.len();
        for block in f.blocks().filter(|&block| nodes[block].rank == u32::MAX) {
            order.push(block);
        }

        let mut successors = Vec::with_capacity(order.len() * 2);
        let (mut has_unreachable_blocks, mut is_misplaced) = (false, false);
        for (rank, &block) in (0..).zip(&order) {
            let is_reachable = nodes[block].is_reachable | (block == Block::ENTRY);
            nodes[block].is_reachable = is_reachable;
            has_unreachable_blocks |= !is_reachable;
            let start = successors.len() as u32;
            for &target in edges.targets(block) {
                let node = &mut nodes[target];
                if node.latest.replace(block) != Some(block) {
                    successors.push((target, node.predecessors.end));
                    node.predecessors.end += 1;
                    is_misplaced |= is_reachable & !node.is_reachable & (node.rank < rank);
                    node.is_reachable |= is_reachable;
                }
            }
            nodes[block].successors = start..successors.len() as u32;
        }

        let mut start = 0;
        for Node { predecessors, .. } in nodes.values_mut() {
            *predecessors = start..start + predecessors.end;
            start = predecessors.end;
        }
        let mut predecessors = vec![Block::ENTRY; successors.len()];
        for &block in &order {
            for &(target, place) in part(&successors, &nodes[block].successors) {
                predecessors[(nodes[target].predecessors.start + place) as usize] = block;
            }
        }
        order.truncate(ranked);
        (!is_misplaced).then_some(Self {
            order,
            nodes,
            predecessors,
            successors,
            has_unreachable_blocks,
        })
    }

    /// See [`Edges::structured_order`].
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The position in `order`. A block that is not there, or is newer, ranks after all.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes.get(block).map_or(u32::MAX, |node| node.rank)
    }

    /// The blocks from `first` to just before `end`.
    pub fn run(&self, first: Block, end: Block) -> &[Block] {
        self.order.get(self.rank(first) as usize..self.rank(end) as usize).unwrap_or_default()
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].is_reachable
    }

    pub fn has_unreachable_blocks(&self) -> bool {
        self.has_unreachable_blocks
    }

    /// Returns the block's predecessors, once each and in order. Unreachable ones are included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.nodes.get(block).map_or(&[], |node| part(&self.predecessors, &node.predecessors))
    }

    /// Returns the block's successors, once each, with the index of `block` among the predecessors
    /// of each.
    #[inline]
    pub fn successors(&self, block: Block) -> &[(Block, u32)] {
        self.nodes.get(block).map_or(&[], |node| part(&self.successors, &node.successors))
    }

    #[inline]
    pub fn sole_predecessor(&self, block: Block) -> Option<Block> {
        <[Block; 1]>::try_from(self.predecessors(block)).ok().map(|[only]| only)
    }
}

#[inline]
fn part<'a, T>(all: &'a [T], range: &Range<u32>) -> &'a [T] {
    &all[range.start as usize..range.end as usize]
}
