//! Decides which blocks need a phi for which parts. The candidates are the iterated dominance
//! frontier of a part's stores.
//!
//! Three cheap facts prune most of them. A part that every block stores before loading needs none,
//! as in Briggs et al.'s semi-pruned SSA. A part whose first store dominates all its accesses needs
//! none outside that store's subtree. No part needs one where control cannot get back to its last
//! load.
//!
//! Where many variables meet many predecessors, the rest is still quadratic. Such a function keeps
//! in memory the parts whose phis would cost more than their loads and stores do.

use super::parts::{Fate, PartId, Parts, Pin, Use};
use crate::analysis::{Cfg, Dominators, Frontiers, Lists};
use crate::grammar::limits::MAX_PHI_ENTRIES;
use crate::ir::{Block, Editor, Function, Table, View};
use crate::passes::Context;

/// In a function that is over its allowance, the phi entries that one load or store pays for.
const ENTRIES_PER_ACCESS: usize = 4;

/// How many phi entries one transformation may add to the function.
pub fn phi_allowance(f: &Function) -> usize {
    (1 << 16) + 2 * f.size()
}

#[derive(Clone, Copy, Default)]
struct Life {
    /// The block of the latest store.
    stored_in: Option<Block>,
    /// The latest block in which a load sees a value from before the block.
    exposed_in: Option<Block>,
    accesses: u32,
    /// The block of a first store that dominates every access so far.
    scope: Option<Block>,
}

struct Lives<'a> {
    dominators: &'a Dominators,
    of_parts: Vec<Life>,
    /// Each part with each block that stores it.
    stores: Vec<(PartId, Block)>,
}

impl Lives<'_> {
    #[inline(always)]
    fn record(&mut self, part: PartId, block: Block, loads: bool, stores: bool) {
        let life = &mut self.of_parts[part as usize];
        life.accesses += 1;
        if life.stored_in == Some(block) {
            return;
        }
        if life.accesses == 1 && !loads {
            life.scope = Some(block);
        }
        life.scope = life.scope.filter(|&scope| self.dominators.dominates(scope, block));
        life.exposed_in = if loads { Some(block) } else { life.exposed_in };
        if stores {
            life.stored_in = Some(block);
            self.stores.push((part, block));
        }
    }
}

/// For each block, the parts that need a phi there. Pins the parts that cannot have one.
pub fn place_phis(ed: &Editor, cx: &Context, parts: &mut Parts) -> Lists<PartId> {
    if ed.is_one_block() {
        return Lists::default();
    }
    let (cfg, dominators) = (cx.cfg(ed), cx.dominators(ed));
    let mut lives = Lives {
        dominators: &dominators,
        of_parts: vec![Life::default(); parts.all.len()],
        stores: Vec::with_capacity(parts.accesses.len() / 2),
    };
    for variable in 0..parts.variable_count as PartId {
        if !ed.args(parts.get(variable).variable).is_empty() {
            for leaf in parts.leaves(variable) {
                lives.record(leaf, Block::ENTRY, false, true);
            }
        }
    }
    for access in
        parts.accesses.iter().filter(|access| matches!(access.kind, Use::Load | Use::Store))
    {
        let stores = access.kind == Use::Store;
        let loads = !stores || !access.target.lane.is_none();
        if parts.get(access.target.part).fate == Fate::Split {
            let leaves = parts.leaves(access.target.part);
            leaves.for_each(|leaf| lives.record(leaf, access.block, loads, stores));
        } else {
            lives.record(access.target.part, access.block, loads, stores);
        }
    }

    let stores = Lists::group(&lives.stores);
    let may_need_phis = |&(part, life): &(PartId, &Life)| {
        let stores = stores.get(part);
        let has_one_value = stores.is_empty() || (stores.len() == 1 && life.scope.is_some());
        parts.get(part).fate == Fate::Promoted && life.exposed_in.is_some() && !has_one_value
    };
    let candidates: Vec<_> = (0..).zip(&lives.of_parts).filter(may_need_phis).collect();
    if candidates.is_empty() {
        return Lists::default();
    }
    let mut placer = Placer {
        joins: Frontiers::new(ed, &cfg, &dominators),
        horizons: Horizons::of(ed, &cfg, &dominators),
        cfg: &cfg,
        dominators: &dominators,
        phis: Vec::new(),
    };
    let mut allowance = phi_allowance(ed);
    let is_in_proportion = candidates.iter().all(|&(part, life)| {
        let entries = placer.place(part, life, stores.get(part), allowance);
        entries.map(|entries| allowance -= entries).is_some()
    });
    if !is_in_proportion {
        placer.phis.clear();
        for &(part, life) in &candidates {
            let worth = ENTRIES_PER_ACCESS * life.accesses as usize;
            if placer.place(part, life, stores.get(part), worth).is_none() {
                parts.pin(part, Pin::TooManyPhis);
            }
        }
    }
    let mut phis = placer.phis;
    for of_part in phis.chunk_by(|a, b| a.1 == b.1) {
        if !cx.features.can_choose(ed, parts.get(of_part[0].1).ty) {
            parts.pin(of_part[0].1, Pin::NoPhi);
        }
    }
    phis.retain(|&(_, part)| parts.get(part).fate == Fate::Promoted);
    Lists::group(&phis)
}

struct Placer<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    joins: Frontiers,
    horizons: Horizons,
    /// Each block's number with a part that needs a phi there.
    phis: Vec<(u32, PartId)>,
}

impl Placer<'_> {
    /// Adds the part's phis and counts their entries, unless those are more than `most`, or more
    /// than one instruction can hold.
    fn place(&mut self, part: PartId, life: &Life, stores: &[Block], most: usize) -> Option<usize> {
        let Self { cfg, dominators, joins, horizons, phis } = self;
        let (before, mut total, mut fits) = (phis.len(), 0, true);
        joins.of(stores, |join| {
            let is_needed = fits
                && life.scope.is_none_or(|it| it != join && dominators.dominates(it, join))
                && life.exposed_in.is_some_and(|load| horizons.may_reach(join, load));
            if is_needed {
                let entries = cfg.predecessors(join).len();
                total += entries;
                fits = total <= most && entries <= MAX_PHI_ENTRIES;
                phis.push((join.number(), part));
            }
            is_needed
        });
        if !fits {
            phis.truncate(before);
        }
        fits.then_some(total)
    }
}

/// How far back in the dominator tree's preorder control can get from each block.
struct Horizons {
    positions: Table<Block, u32>,
    /// For each position, the earliest that can be reached from it or from a later one.
    earliest: Vec<u32>,
}

impl Horizons {
    fn of(f: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        let (order, mut positions) = (dominators.preorder(), f.block_table(0));
        order.iter().zip(0..).for_each(|(&block, position)| positions[block] = position);
        let (mut earliest, mut least) = (vec![0; order.len()], u32::MAX);
        for &block in order.iter().rev() {
            let targets = cfg.successors(block).iter().map(|&(target, _)| positions[target]);
            least = targets.fold(least.min(positions[block]), u32::min);
            earliest[positions[block] as usize] = least;
        }
        // One back edge may lead to another.
        (0..order.len()).for_each(|at| earliest[at] = earliest[earliest[at] as usize]);
        Self { positions, earliest }
    }

    /// False only if no path leads from `start` to `last` or to a block before it.
    fn may_reach(&self, start: Block, last: Block) -> bool {
        self.earliest[self.positions[start] as usize] <= self.positions[last]
    }
}
