//! Closes the gaps that deleted instructions leave, since every flat scan and every table pays for
//! each row that a function has ever had.
//!
//! This renumbers the locals, so it is for the driver alone, between passes. Their order stays, and
//! so no pass can tell that it has happened.

use super::function::Place;
use super::{Function, Local, Renaming};

/// Fewer gaps cost less than closing them.
const LEAST_GAPS: usize = 64;

impl Function {
    /// A function with debug instructions keeps its gaps, which those may still name.
    pub fn compact_if_sparse(&mut self) {
        let live = self.arena.live_count();
        if self.arena.bound() - live > LEAST_GAPS.max(live / 3) && !self.has_debug_insts() {
            self.compact();
        }
    }

    fn compact(&mut self) {
        self.resolve_uses();
        self.aliases.values = Default::default();
        self.variables = self.variables().collect();
        let mut renaming = self.empty_renaming();
        for (old, new) in self.locals().zip(0..) {
            renaming.set(old, Local(new));
        }
        let rename = Renaming::as_map(&renaming).expect("it has the spare entry");
        let renumber = |local: &mut Local| *local = Local(rename((*local).into()).bits());
        self.arena.retain_live(&rename, |Place { previous, next, .. }| {
            renumber(previous);
            renumber(next);
        });
        let ends = self.blocks.iter_mut().flat_map(|block| [&mut block.first, &mut block.last]);
        ends.chain(&mut self.parameters).chain(&mut self.variables).for_each(renumber);
        self.compactions += 1;
    }
}
