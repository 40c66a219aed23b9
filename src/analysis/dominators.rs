//! The dominator tree of the reachable blocks, by Cooper, Harvey and Kennedy's iteration over
//! reverse postorder.

use super::Cfg;
use crate::ir::{Block, Function, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Node {
    parent: Option<Block>,
    depth: u32,
    /// The subtree is `preorder[start..start + size]`. The size is zero when unreachable.
    start: u32,
    size: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Dominators {
    nodes: Table<Block, Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn of(f: &Function, cfg: &Cfg) -> Self {
        let mut nodes = f.block_table(Node::default());
        find_parents(cfg, &mut nodes);
        let tree = Self::number(f, cfg, nodes);
        // One round settles a reducible graph, whose back edges all lead to dominators.
        let is_reducible = cfg.order().iter().all(|&block| {
            let sources = cfg.predecessors(block).iter().rev();
            let mut latches = sources.take_while(|&&from| cfg.rank(from) >= cfg.rank(block));
            latches.all(|&from| !cfg.is_reachable(from) || tree.dominates(block, from))
        });
        if is_reducible {
            return tree;
        }
        let mut nodes = f.block_table(Node::default());
        while find_parents(cfg, &mut nodes) {}
        Self::number(f, cfg, nodes)
    }

    /// Lays out the tree that the nodes' parents form.
    fn number(f: &Function, cfg: &Cfg, mut nodes: Table<Block, Node>) -> Self {
        let reachable = || cfg.order().iter().copied().filter(|&block| cfg.is_reachable(block));
        for block in reachable().rev() {
            nodes[block].size += 1;
            if let Some(parent) = nodes[block].parent {
                nodes[parent].size += nodes[block].size;
            }
        }
        let mut preorder = vec![Block::ENTRY; reachable().count()];
        let mut next_child = f.block_table(1);
        for block in reachable() {
            if let Some(parent) = nodes[block].parent {
                let start = next_child[parent];
                next_child[parent] += nodes[block].size;
                next_child[block] = start + 1;
                nodes[block] = Node { start, depth: nodes[parent].depth + 1, ..nodes[block] };
                preorder[start as usize] = block;
            }
        }
        Self { nodes, preorder }
    }

    /// The reachable blocks, each after its dominators and after all its forward predecessors.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// A reachable block dominates itself. An unreachable one takes no part.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        let (upper, lower) = (self.nodes[upper], self.nodes[lower]);
        lower.size > 0 && lower.start.wrapping_sub(upper.start) < upper.size
    }
}

/// One round of meeting each block's predecessors. Returns whether any parent moved.
fn find_parents(cfg: &Cfg, nodes: &mut Table<Block, Node>) -> bool {
    let mut moved = false;
    for &block in cfg.order().iter().skip(1).filter(|&&block| cfg.is_reachable(block)) {
        // Taking the latest predecessor first means that the common dominator only moves up the
        // tree, so many breaks cost one climb in all.
        let mut parent = None;
        for &from in cfg.predecessors(block).iter().rev().filter(|&&from| cfg.is_reachable(from)) {
            if from == Block::ENTRY || nodes[from].parent.is_some() {
                parent = Some(parent.map_or(from, |other| meet(cfg, nodes, from, other)));
            }
        }
        moved |= std::mem::replace(&mut nodes[block].parent, parent) != parent;
    }
    moved
}

fn meet(cfg: &Cfg, nodes: &Table<Block, Node>, mut a: Block, mut b: Block) -> Block {
    while a != b {
        let later = if cfg.rank(a) > cfg.rank(b) { &mut a } else { &mut b };
        *later = nodes[*later].parent.unwrap_or(Block::ENTRY);
    }
    a
}
