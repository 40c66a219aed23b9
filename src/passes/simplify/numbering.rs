//! Value numbering: finds an earlier instruction that computes the same thing.
//!
//! The walk is in dominator preorder, so an entry that does not dominate the current block will
//! never dominate another, and is simply overwritten. No scopes are needed.

use crate::analysis::Dominators;
use crate::hash::RoomyTable;
use crate::ir::{Block, Editor, Local};

/// What must be equal besides the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Circumstance {
    Anywhere,
    /// For a load: the latest write that it may see.
    Version(u32),
    /// The same invocations must have come to both together. Past the end of a construct they may
    /// not have: they leave a loop on different trips.
    Converged,
    /// A stretch of one block in which the active invocations stay the same.
    Stretch(u32),
    InBlock(Block),
}

struct Entry {
    inst: Local,
    circumstance: Circumstance,
}

pub struct Numbering(RoomyTable<Entry>);

impl Numbering {
    pub fn new(expected: usize) -> Self {
        Self(RoomyTable::with_capacity(expected))
    }

    /// An instruction like `inst`, or itself, that dominates `block`.
    pub fn find(
        &self,
        ed: &Editor,
        dominators: &Dominators,
        block: Block,
        inst: Local,
        circumstance: Circumstance,
    ) -> Option<Local> {
        let hash = hash_of(ed, inst, circumstance);
        let earlier = self.0.find(hash, |entry| entry.is(ed, inst, circumstance))?.inst;
        ed.block_of(earlier).filter(|&home| dominators.dominates(home, block)).map(|_| earlier)
    }

    /// An equal instruction in a block that `is_usable`. If there is none, `inst` is from now on the
    /// one to be found.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        ed: &Editor,
        inst: Local,
        circumstance: Circumstance,
        is_usable: impl FnOnce(Block) -> bool,
    ) -> Option<Local> {
        let hash = hash_of(ed, inst, circumstance);
        let is_equal = |entry: &Entry| entry.is(ed, inst, circumstance);
        let earlier = &mut self.0.find_or_add(hash, Entry { inst, circumstance }, is_equal)?.inst;
        if *earlier != inst && ed.block_of(*earlier).is_some_and(is_usable) {
            return Some(*earlier);
        }
        *earlier = inst;
        None
    }
}

impl Entry {
    #[inline(never)]
    fn is(&self, ed: &Editor, inst: Local, circumstance: Circumstance) -> bool {
        self.circumstance == circumstance && ed.is_same_operation(self.inst, inst)
    }
}

#[inline(always)]
fn hash_of(ed: &Editor, inst: Local, circumstance: Circumstance) -> u32 {
    let salt = match circumstance {
        Circumstance::Anywhere | Circumstance::Converged => 0,
        Circumstance::Version(number) | Circumstance::Stretch(number) => number,
        Circumstance::InBlock(block) => block.number(),
    };
    ed.operation_hash(inst, salt)
}
