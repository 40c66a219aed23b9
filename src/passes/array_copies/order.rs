//! What can run between two instructions.
//!
//! Instructions are numbered in block order, in which every loop is one run. If one instruction
//! dominates another, all that runs between them lies between their numbers, or in a loop that is
//! around the second and not around the first.

use std::cell::OnceCell;
use std::ops::Range;

use crate::analysis::{Cfg, Constructs, Dominators, Loop, Region, Snapshot, root_of};
use crate::grammar::Effect;
use crate::hash::HashMap;
use crate::ir::{Block, Editor, Local, Ref, Table, View};
use crate::passes::Context;

pub struct Order {
    pub cfg: Snapshot<Cfg>,
    pub dominators: Snapshot<Dominators>,
    constructs: Snapshot<Constructs>,
    loops: HashMap<Block, Loop>,
    positions: Table<Local, u32>,
    /// The positions of the writes to each place, in order.
    writes: OnceCell<HashMap<Place, Vec<u32>>>,
}

/// A region, with its root if it is one variable.
type Place = (u8, Ref);
const ANYWHERE: Place = (Region::Unknown as u8, Ref::NONE);

fn place_of(ed: &Editor, cx: &Context, root: Ref) -> Place {
    let region = Region::of(ed, cx.features, root);
    (region as u8, if region == Region::Variable { root } else { Ref::NONE })
}

impl Order {
    pub fn of(ed: &Editor, cx: &Context) -> Self {
        let cfg = cx.cfg(ed).snapshot();
        let mut positions = ed.local_table(0);
        let insts = cfg.order().iter().flat_map(|&block| ed.insts(block));
        insts.zip(1..).for_each(|(inst, at)| positions[inst] = at);
        Self {
            cfg,
            dominators: cx.dominators(ed).snapshot(),
            constructs: cx.constructs(ed).snapshot(),
            loops: cx.loops(ed).iter().map(|found| (found.header, *found)).collect(),
            positions,
            writes: OnceCell::new(),
        }
    }

    /// `None` for an instruction that is newer than the order.
    pub fn position(&self, inst: Local) -> Option<u32> {
        self.positions.get(inst).copied()
    }

    /// Whether every way to `second` leads through `first`, which may be the same instruction.
    pub fn dominates(&self, ed: &Editor, first: Local, second: Local) -> bool {
        let blocks = ed.block_of(first).zip(ed.block_of(second));
        blocks.is_some_and(|(a, b)| self.dominators.dominates(a, b))
            && self.position(first).zip(self.position(second)).is_some_and(|(a, b)| a <= b)
    }

    /// The loops that a block is in or heads, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = &Loop> {
        let around = |block| self.loops.get(&self.constructs.nesting(block).inner_loop?);
        let innermost = self.loops.get(&block).or_else(|| around(block));
        std::iter::successors(innermost, move |inner| around(inner.header))
    }

    /// The positions of all that can run between `first` and any of the `later` ones, which it
    /// dominates.
    pub fn span(&self, ed: &Editor, first: Local, later: &[Local]) -> Option<Range<u32>> {
        let (start, home) = (self.position(first)?, ed.block_of(first)?);
        let mut end = start;
        for &inst in later {
            let around = self.loops_around(ed.block_of(inst)?);
            let outermost = around.take_while(|it| !it.contains(&self.cfg, home)).last();
            let last_block = outermost.and_then(|it| it.blocks(&self.cfg).last());
            end = end.max(self.position(last_block.map_or(inst, |&it| ed.terminator(it)))?);
        }
        Some(start..end)
    }

    /// Whether anything in the span may change the memory behind a root. Barriers and atomics may,
    /// since they let in the writes of other invocations.
    pub fn may_write(&self, ed: &Editor, cx: &Context, span: &Range<u32>, root: Ref) -> bool {
        let writes = self.writes.get_or_init(|| self.find_writes(ed, cx));
        let is_written = |place| {
            let positions = writes.get(&place).map_or(&[][..], Vec::as_slice);
            let next = positions.get(positions.partition_point(|&at| at < span.start));
            next.is_some_and(|at| span.contains(at))
        };
        is_written(ANYWHERE) || is_written(place_of(ed, cx, root))
    }

    fn find_writes(&self, ed: &Editor, cx: &Context) -> HashMap<Place, Vec<u32>> {
        let mut writes: HashMap<Place, Vec<u32>> = HashMap::default();
        for inst in self.cfg.order().iter().flat_map(|&block| ed.insts(block)) {
            let place = match ed.local_head(inst).effect {
                Effect::Writes => place_of(ed, cx, root_of(ed, ed.arg(inst, 0))),
                Effect::Anything => ANYWHERE,
                _ => continue,
            };
            writes.entry(place).or_default().extend(self.position(inst));
        }
        writes
    }
}
