//! Value numbering: finds an earlier instruction that computes the same thing.
//!
//! The walk is in dominator preorder, so an entry that does not dominate the current block will
//! never dominate another, and is simply overwritten. No scopes are needed.

use std::hash::Hasher;

use crate::analysis::Dominators;
use crate::hash::{MixedFx, RoomyTable};
use crate::ir::{Block, Draft, Editor, Local, View};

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
        if self.circumstance != circumstance || ed.local_type(self.inst) != ed.local_type(inst) {
            return false;
        }
        let (own, other) = (ed.local(self.inst), ed.local(inst));
        let is_same = (own.op == other.op)
            & (own.decorations == other.decorations)
            & (own.few_args() == other.few_args())
            & (own.few_literals() == other.few_literals());
        if is_same & own.is_brief() & other.is_brief() {
            return true;
        }
        let draft = ed.draft(inst);
        let is_swapped = |a, b| own.matches(&Draft { args: &[b, a], ..draft });
        own.matches(&draft)
            || matches!(*draft.args, [a, b] if draft.op.is_commutative() && is_swapped(a, b))
    }
}

#[inline(always)]
fn hash_of(ed: &Editor, inst: Local, circumstance: Circumstance) -> u32 {
    let (it, mut hasher) = (ed.local(inst), MixedFx::default());
    let extra = match circumstance {
        Circumstance::Anywhere | Circumstance::Converged => 0,
        Circumstance::Version(number) | Circumstance::Stretch(number) => number,
        Circumstance::InBlock(block) => block.number(),
    };
    let mut write = |high: u32, low: u32| hasher.write_u64(u64::from(high) << 32 | u64::from(low));
    let [a, b, c, d] = it.few_args().map(|arg| arg.bits()).padded;
    let [w, x, y, z] = it.few_literals().padded;
    write(extra, ed.local_type(inst).bits() << 10 ^ it.op as u32);
    // In either order, for the opcodes that commute.
    write(a.min(b), a.max(b));
    // These are mostly small or absent, so they can share a word.
    write(c ^ d.rotate_left(16), w ^ x.rotate_left(8) ^ y.rotate_left(16) ^ z.rotate_left(24));
    if !it.is_brief() {
        it.args().iter().for_each(|arg| hasher.write_u32(arg.bits()));
        it.literals().iter().for_each(|&word| hasher.write_u32(word));
    }
    hasher.finish() as u32
}
