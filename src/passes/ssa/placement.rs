//! Decides which blocks need a phi for which parts.
//!
//! Two cheap facts prune most of them. A part that every block stores before loading needs none.
//! A part whose first store dominates all its accesses needs none outside that store's subtree.

use smallvec::SmallVec;

use super::parts::{Fate, PartId, Parts, Use};
use crate::analysis::{Dominators, Joins, Lists};
use crate::ir::{Block, Editor, View};
use crate::passes::Context;

#[derive(Clone, Default)]
struct Life {
    stores: SmallVec<[Block; 2]>,
    /// Whether some load sees a value from before its block.
    is_exposed: bool,
    is_accessed: bool,
    /// The block of a first store that dominates every access so far.
    scope: Option<Block>,
}

impl Life {
    #[inline]
    fn record(&mut self, dominators: &Dominators, block: Block, loads: bool, stores: bool) {
        if !std::mem::replace(&mut self.is_accessed, true) && !loads {
            self.scope = Some(block);
        }
        self.scope = self.scope.filter(|&scope| dominators.dominates(scope, block));
        let is_stored_here = self.stores.last() == Some(&block);
        self.is_exposed |= loads && !is_stored_here;
        if stores && !is_stored_here {
            self.stores.push(block);
        }
    }
}

/// For each block, the parts that need a phi there. Pins the parts that cannot have one.
pub fn place_phis(ed: &Editor, cx: &Context, parts: &mut Parts) -> Lists<PartId> {
    let (cfg, dominators) = (cx.cfg(ed), cx.dominators(ed));
    let mut lives = vec![Life::default(); parts.all.len()];
    for variable in 0..parts.variable_count as PartId {
        if !ed.args(parts.get(variable).variable).is_empty() {
            for leaf in parts.leaves(variable) {
                lives[leaf as usize].record(&dominators, Block::ENTRY, false, true);
            }
        }
    }
    for access in
        parts.accesses.iter().filter(|access| matches!(access.kind, Use::Load | Use::Store))
    {
        let stores = access.kind == Use::Store;
        let loads = !stores || !access.target.lane.is_none();
        let mut record =
            |leaf: PartId| lives[leaf as usize].record(&dominators, access.block, loads, stores);
        match parts.get(access.target.part).fate {
            Fate::Split => parts.leaves(access.target.part).for_each(record),
            _ => record(access.target.part),
        }
    }

    let mut joins = None;
    let mut phis = Vec::new();
    for (part, life) in (0..).zip(&lives) {
        let has_one_value =
            life.stores.is_empty() || (life.stores.len() == 1 && life.scope.is_some());
        if parts.get(part).fate != Fate::Promoted || !life.is_exposed || has_one_value {
            continue;
        }
        let before = phis.len();
        joins.get_or_insert_with(|| Joins::new(ed, &cfg, &dominators)).of(&life.stores, |join| {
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
