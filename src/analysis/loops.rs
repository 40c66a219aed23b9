//! The structured loops of a function.

use super::Cfg;
use crate::ir::{Block, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: Block,
    pub merge: Block,
    pub continue_target: Block,
    /// The block with the back edge.
    pub latch: Block,
    /// The predecessor from outside, if there is only one.
    pub entry: Option<Block>,
    pub control: u32,
    /// How many loops it is in.
    pub depth: u32,
    parent: Option<u32>,
}

impl Loop {
    /// Returns the loop's blocks, with the header first and the continue construct last.
    pub fn blocks<'c>(&self, cfg: &'c Cfg) -> &'c [Block] {
        cfg.run(self.header, self.merge)
    }

    #[inline]
    pub fn contains(&self, cfg: &Cfg, block: Block) -> bool {
        (cfg.rank(self.header)..cfg.rank(self.merge)).contains(&cfg.rank(block))
    }
}

/// Outer loops come before the loops in them.
#[derive(Debug, PartialEq, Eq)]
pub struct Loops(Vec<Loop>);

impl Loops {
    pub fn of(f: &Function, cfg: &Cfg) -> Self {
        let loop_at = |&header: &Block| {
            let merge = f.merge(header)?;
            let continue_target = merge.continue_target?;
            let (&latch, entries) = cfg.predecessors(header).split_last()?;
            let entry = <[Block; 1]>::try_from(entries).ok().map(|[only]| only);
            let (merge, control) = (merge.block, merge.control);
            let found = Loop {
                header,
                merge,
                continue_target,
                latch,
                entry,
                control,
                depth: 0,
                parent: None,
            };
            found.contains(cfg, latch).then_some(found)
        };
        let mut loops: Vec<Loop> = cfg.order().iter().filter_map(loop_at).collect();
        let mut open: Vec<u32> = Vec::new();
        for index in 0..loops.len() {
            let header = loops[index].header;
            while open.pop_if(|outer| !loops[*outer as usize].contains(cfg, header)).is_some() {}
            (loops[index].depth, loops[index].parent) = (open.len() as u32, open.last().copied());
            open.push(index as u32);
        }
        Self(loops)
    }

    /// The loops nested in `outer`, at any depth.
    pub fn inside<'a>(&'a self, cfg: &'a Cfg, outer: &'a Loop) -> impl Iterator<Item = &'a Loop> {
        let first =
            self.0.partition_point(|other| cfg.rank(other.header) <= cfg.rank(outer.header));
        self.0[first..].iter().take_while(|other| outer.contains(cfg, other.header))
    }

    /// `outer`, and the loops in it that hold `inner`, from the outside in.
    pub fn around(&self, outer: &Loop, inner: &Loop) -> impl Iterator<Item = &Loop> {
        let parent = |of: &Loop| of.parent.map(|index| &self.0[index as usize]);
        let chain = std::iter::successors(parent(inner), |&of| parent(of));
        chain.take_while(|of| of.depth >= outer.depth).collect::<Vec<_>>().into_iter().rev()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Loop> {
        self.0.iter()
    }
}
