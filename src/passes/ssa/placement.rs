//! Decides which blocks need a phi for which parts.
//!
//! Two cheap facts prune most of them. A part that every block stores before loading needs none.
//! A part whose first store dominates all its accesses needs none outside that store's subtree.

use super::parts::{Fate, PartId, Parts, Use};
use crate::analysis::{Dominators, Joins, Lists};
use crate::ir::{Block, Editor, View};
use crate::passes::Context;

#[derive(Clone, Copy, Default)]
struct Life {
    /// The block of the latest store.
    stored_in: Option<Block>,
    /// Whether some load sees a value from before its block.
    is_exposed: bool,
    is_accessed: bool,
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
        if life.stored_in == Some(block) {
            return;
        }
        if !std::mem::replace(&mut life.is_accessed, true) && !loads {
            life.scope = Some(block);
        }
        life.scope = life.scope.filter(|&scope| self.dominators.dominates(scope, block));
        life.is_exposed |= loads;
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

    let (mut joins, mut phis, stores) = (None, Vec::new(), Lists::group(&lives.stores));
    for (part, life) in (0..).zip(&lives.of_parts) {
        let stores = stores.get(part);
        let has_one_value = stores.is_empty() || (stores.len() == 1 && life.scope.is_some());
        if parts.get(part).fate != Fate::Promoted || !life.is_exposed || has_one_value {
            continue;
        }
        let before = phis.len();
        joins.get_or_insert_with(|| Joins::new(ed, &cfg, &dominators)).of(stores, |join| {
            let is_needed =
                life.scope.is_none_or(|scope| scope != join && dominators.dominates(scope, join));
            phis.extend(is_needed.then_some((join.number(), part)));
            is_needed
        });
        if phis.len() > before && !cx.features.can_choose(ed, parts.get(part).ty) {
            phis.truncate(before);
            parts.pin(part);
        }
    }
    Lists::group(&phis)
}
