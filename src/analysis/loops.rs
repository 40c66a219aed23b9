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
}

impl Loop {
    /// The header first, and the continue construct last.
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
            let found = Loop { header, merge, continue_target, latch, entry, control };
            found.contains(cfg, latch).then_some(found)
        };
        Self(cfg.order().iter().filter_map(loop_at).collect())
    }

    /// The loops nested in `outer`, at any depth.
    pub fn inside<'a>(&'a self, cfg: &'a Cfg, outer: &'a Loop) -> impl Iterator<Item = &'a Loop> {
        let first =
            self.0.partition_point(|other| cfg.rank(other.header) <= cfg.rank(outer.header));
        self.0[first..].iter().take_while(|other| outer.contains(cfg, other.header))
    }

    /// `outer`, and the loops in it that hold `inner`, from the outside in.
    pub fn around<'a>(
        &'a self,
        cfg: &'a Cfg,
        outer: &'a Loop,
        inner: &'a Loop,
    ) -> impl Iterator<Item = &'a Loop> {
        let between = self.inside(cfg, outer).take_while(move |other| *other != inner);
        [outer].into_iter().chain(between.filter(|other| other.contains(cfg, inner.header)))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Loop> {
        self.0.iter()
    }
}
