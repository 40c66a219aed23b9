//! How selections, switches and loops nest. Constructs are known by their headers.

use super::Cfg;
use crate::grammar::Op;
use crate::ir::{Block, Function, Table};

/// What encloses a block. A header is not inside its own construct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    pub parent: Option<Block>,
    pub inner_loop: Option<Block>,
    /// The innermost loop or switch.
    pub breakable: Option<Block>,
    /// Whether it is in the continue construct of any loop.
    pub in_continue: bool,
    pub depth: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Constructs {
    nesting: Table<Block, Nesting>,
    /// The header that names each block as its merge, or as its continue target.
    merge_of: Table<Block, Option<Block>>,
    continue_of: Table<Block, Option<Block>>,
}

impl Constructs {
    pub fn of(f: &Function, cfg: &Cfg) -> Self {
        let mut nesting = f.block_table(Nesting::default());
        let (mut merge_of, mut continue_of) = (f.block_table(None), f.block_table(None));
        // For each open construct: the rank at which it ends, and the nesting inside it.
        let mut open: Vec<(u32, Nesting)> = Vec::new();
        for (rank, &block) in (0..).zip(cfg.order()) {
            while open.pop_if(|(end, _)| *end <= rank).is_some() {}
            if let (Some(_), Some((_, inside))) = (continue_of[block], open.last_mut()) {
                inside.in_continue = true;
            }
            let here = open.last().map_or(Nesting::default(), |&(_, inside)| inside);
            nesting[block] = here;
            let Some(merge) = f.merge(block) else { continue };
            let mut inside = Nesting { parent: Some(block), depth: here.depth + 1, ..here };
            merge_of[merge.block] = Some(block);
            if let Some(target) = merge.continue_target {
                continue_of[target] = Some(block);
                inside.inner_loop = Some(block);
                inside.in_continue |= target == block;
            }
            if merge.is_loop() || f.local_head(f.terminator(block)).op == Op::Switch {
                inside.breakable = Some(block);
            }
            open.push((cfg.rank(merge.block), inside));
        }
        Self { nesting, merge_of, continue_of }
    }

    #[inline]
    pub fn nesting(&self, block: Block) -> Nesting {
        self.nesting[block]
    }

    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nesting[block].parent
    }

    /// The header whose merge block this is.
    #[inline]
    pub fn merge_of(&self, block: Block) -> Option<Block> {
        self.merge_of[block]
    }

    /// The header whose continue target this is.
    #[inline]
    pub fn continue_of(&self, block: Block) -> Option<Block> {
        self.continue_of[block]
    }

    /// Whether a header names the block, which must then stay even when it is unreachable.
    #[inline]
    pub fn is_named(&self, block: Block) -> bool {
        self.merge_of[block].is_some() || self.continue_of[block].is_some()
    }
}
