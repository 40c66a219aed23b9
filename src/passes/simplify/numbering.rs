//! Dominator-based value numbering, after Briggs, Cooper and Simpson: finds an earlier instruction
//! that computes the same thing.
//!
//! The walk is in dominator preorder, so an entry that does not dominate the current block will
//! never dominate another, and is simply overwritten. No scopes are needed.

use crate::analysis::Dominators;
use crate::hash::HandleTable;
use crate::ir::{Block, Editor, Local};

/// Where an earlier result can stand in for a later one. Two instructions match only if their
/// availabilities are equal, as well as their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    Anywhere,
    /// For a load: the latest write that it may see.
    Version(u32),
    /// Available only where the same invocations have reached both instructions together. Past the
    /// end of a construct they may not have, since they leave a loop on different trips.
    Converged,
    /// A stretch of one block in which the active invocations stay the same.
    Stretch(u32),
    InBlock(Block),
}

struct Entry {
    inst: Local,
    availability: Availability,
}

pub struct Numbering(HandleTable<Entry>);

impl Numbering {
    pub fn new(expected: usize) -> Self {
        Self(HandleTable::with_capacity(expected))
    }

    /// An instruction like `inst`, or itself, that dominates `block`.
    pub fn find(
        &self,
        ed: &Editor,
        dominators: &Dominators,
        block: Block,
        inst: Local,
        availability: Availability,
    ) -> Option<Local> {
        let hash = hash_of(ed, inst, availability);
        let earlier = self.0.find(hash, |entry| entry.is(ed, inst, availability))?.inst;
        ed.block_of(earlier).filter(|&home| dominators.dominates(home, block)).map(|_| earlier)
    }

    /// Returns an equal instruction in a block that `is_usable`. If there is none, `inst` is
    /// recorded for later lookups.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        ed: &Editor,
        inst: Local,
        availability: Availability,
        is_usable: impl FnOnce(Block) -> bool,
    ) -> Option<Local> {
        let hash = hash_of(ed, inst, availability);
        let is_equal = |entry: &Entry| entry.is(ed, inst, availability);
        let earlier = &mut self.0.find_or_add(hash, Entry { inst, availability }, is_equal)?.inst;
        if *earlier != inst && ed.block_of(*earlier).is_some_and(is_usable) {
            return Some(*earlier);
        }
        *earlier = inst;
        None
    }
}

impl Entry {
    #[inline(never)]
    fn is(&self, ed: &Editor, inst: Local, availability: Availability) -> bool {
        self.availability == availability && ed.is_same_operation(self.inst, inst)
    }
}

#[inline(always)]
fn hash_of(ed: &Editor, inst: Local, availability: Availability) -> u32 {
    let salt = match availability {
        Availability::Anywhere | Availability::Converged => 0,
        Availability::Version(number) | Availability::Stretch(number) => number,
        Availability::InBlock(block) => block.number(),
    };
    ed.operation_hash(inst, salt)
}
