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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Roles {
    nesting: Nesting,
    /// The header that names the block as its merge, and the one that names it its continue target.
    merge_of: Option<Block>,
    continue_of: Option<Block>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Constructs(Table<Block, Roles>);

impl Constructs {
    pub fn of(f: &Function, cfg: &Cfg) -> Self {
        let mut roles = f.block_table(Roles::default());
        // For each open construct: the rank at which it ends, and the nesting inside it.
        let mut open: Vec<(u32, Nesting)> = Vec::with_capacity(8);
        for (rank, &block) in (0..).zip(cfg.order()) {
            while open.pop_if(|(end, _)| *end <= rank).is_some() {}
            if let (Some(_), Some((_, inside))) = (roles[block].continue_of, open.last_mut()) {
                inside.in_continue = true;
            }
            let here = open.last().map_or(Nesting::default(), |&(_, inside)| inside);
            roles[block].nesting = here;
            let Some(merge) = f.merge(block) else { continue };
            let mut inside = Nesting { parent: Some(block), depth: here.depth + 1, ..here };
            roles[merge.block].merge_of = Some(block);
            if let Some(target) = merge.continue_target {
                roles[target].continue_of = Some(block);
                inside.inner_loop = Some(block);
                inside.in_continue |= target == block;
            }
            if merge.is_loop() || f.local_head(f.terminator(block)).op == Op::Switch {
                inside.breakable = Some(block);
            }
            open.push((cfg.rank(merge.block), inside));
        }
        Self(roles)
    }

    #[inline]
    pub fn nesting(&self, block: Block) -> Nesting {
        self.0[block].nesting
    }

    /// The header of the innermost loop whose every trip may run the block.
    pub fn loop_around(&self, f: &Function, block: Block) -> Option<Block> {
        if f.is_loop_header(block) { Some(block) } else { self.nesting(block).inner_loop }
    }

    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0[block].nesting.parent
    }

    /// Whether `later`, which `earlier` dominates, is still in every construct that `earlier` is in.
    /// The invocations that run it together have then all run `earlier` together, on the same trip.
    pub fn stays_inside(&self, f: &Function, cfg: &Cfg, earlier: Block, later: Block) -> bool {
        let innermost =
            if f.is_loop_header(earlier) { Some(earlier) } else { self.parent(earlier) };
        let merge = innermost.and_then(|header| f.merge(header));
        merge.is_none_or(|merge| cfg.rank(later) < cfg.rank(merge.block))
    }

    /// The header whose merge block this is.
    #[inline]
    pub fn merge_of(&self, block: Block) -> Option<Block> {
        self.0[block].merge_of
    }

    /// The header whose continue target this is.
    #[inline]
    pub fn continue_of(&self, block: Block) -> Option<Block> {
        self.0[block].continue_of
    }

    /// Whether a header names the block, which must then stay even when it is unreachable.
    #[inline]
    pub fn is_named(&self, block: Block) -> bool {
        self.0[block].merge_of.is_some() || self.0[block].continue_of.is_some()
    }
}
