//! The two halves of SSA construction, for variables and for memory versions alike: where
//! definitions meet, and what each name holds during a walk down the dominator tree.

use super::{Cfg, Dominators, Lists};
use crate::ir::{Block, Function, Table};

/// Finds iterated dominance frontiers, as Cytron et al. place phis. The frontiers themselves come
/// from Cooper, Harvey and Kennedy's walk up the tree from each predecessor of a join.
pub struct Frontiers {
    frontiers: Lists<Block>,
    /// The latest query that reported each block.
    stamps: Table<Block, u32>,
    query: u32,
    pending: Vec<Block>,
}

impl Frontiers {
    pub fn new(f: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut entries = Vec::with_capacity(2 * cfg.order().len());
        let mut latest_join = f.block_table(None);
        for &join in dominators.preorder() {
            for &from in cfg.predecessors(join).iter().filter(|&&from| cfg.is_reachable(from)) {
                let mut runner = Some(from);
                while let Some(block) = runner.filter(|_| runner != dominators.parent(join)) {
                    if latest_join[block].replace(join) == Some(join) {
                        break;
                    }
                    entries.push((block.number(), join));
                    runner = dominators.parent(block);
                }
            }
        }
        let frontiers = Lists::group(&entries);
        Self { frontiers, stamps: f.block_table(0), query: 0, pending: Vec::with_capacity(16) }
    }

    /// Reports each block of the iterated dominance frontier of `sources` once. If `report` returns
    /// false, that block's own frontier is not followed.
    pub fn of(&mut self, sources: &[Block], mut report: impl FnMut(Block) -> bool) {
        self.query += 1;
        sources.iter().for_each(|&source| self.pending.push(source));
        while let Some(block) = self.pending.pop() {
            for &join in self.frontiers.get(block.number()) {
                let is_new = std::mem::replace(&mut self.stamps[join], self.query) != self.query;
                if is_new && report(join) {
                    self.pending.push(join);
                }
            }
        }
    }
}

/// Numbered values whose assignments are undone on leaving the block's dominator subtree.
pub struct Scoped<V> {
    values: Vec<V>,
    undo: Vec<(u32, V)>,
    /// The length of `undo` on entering each block of the current dominator path.
    marks: Vec<usize>,
}

impl<V: Copy + Default> Scoped<V> {
    pub fn new(names: usize) -> Self {
        Self {
            values: vec![V::default(); names],
            undo: Vec::with_capacity(64),
            marks: Vec::with_capacity(16),
        }
    }

    /// Call with the depth of each block of the preorder.
    pub fn enter(&mut self, depth: u32) {
        if let Some(&mark) = self.marks.get(depth as usize) {
            for (name, value) in self.undo.drain(mark..).rev() {
                self.values[name as usize] = value;
            }
        }
        self.marks.resize(depth as usize, self.undo.len());
        self.marks.push(self.undo.len());
    }

    #[inline]
    pub fn get(&self, name: u32) -> V {
        self.values.get(name as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, name: u32, value: V) {
        if name as usize >= self.values.len() {
            self.values.resize(name as usize + 1, V::default());
        }
        self.undo.push((name, std::mem::replace(&mut self.values[name as usize], value)));
    }
}
