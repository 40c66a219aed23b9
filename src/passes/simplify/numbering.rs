//! Value numbering: finds an earlier instruction that computes the same thing.
//!
//! The walk is in dominator preorder, so an entry that does not dominate the current block will
//! never dominate another, and is simply overwritten. No scopes are needed.

use std::hash::Hasher;

use hashbrown::HashTable;

use crate::analysis::Dominators;
use crate::hash::{MixedFx, spread};
use crate::ir::{Block, Draft, Editor, Local, View};

/// What must be equal besides the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Circumstance {
    Anywhere,
    /// For a load: the latest write that it may see.
    Version(u32),
    /// A stretch of one block in which the active invocations stay the same.
    Stretch(u32),
    InBlock(Block),
}

struct Entry {
    hash: u32,
    inst: Local,
    circumstance: Circumstance,
}

pub struct Numbering(HashTable<Entry>);

impl Numbering {
    pub fn new(expected: usize) -> Self {
        Self(HashTable::with_capacity(expected))
    }

    /// An equal instruction that dominates `block`.
    pub fn find(
        &self,
        ed: &Editor,
        dominators: &Dominators,
        block: Block,
        draft: &Draft,
        circumstance: Circumstance,
    ) -> Option<Local> {
        let hash = hash_of(draft, circumstance);
        let entry = self.0.find(spread(hash), |entry| entry.is(ed, hash, draft, circumstance))?;
        ed.block_of(entry.inst)
            .filter(|&home| dominators.dominates(home, block))
            .map(|_| entry.inst)
    }

    /// Like `find`, but if there is none, `inst` is from now on the one to be found.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        ed: &Editor,
        dominators: &Dominators,
        block: Block,
        inst: Local,
        draft: &Draft,
        circumstance: Circumstance,
    ) -> Option<Local> {
        let hash = hash_of(draft, circumstance);
        let is_equal =
            |entry: &Entry| entry.hash == hash && entry.is(ed, hash, draft, circumstance);
        let entry = self.0.entry(spread(hash), is_equal, |entry| spread(entry.hash));
        let earlier = &mut entry.or_insert(Entry { hash, inst, circumstance }).into_mut().inst;
        if *earlier != inst
            && ed.block_of(*earlier).is_some_and(|home| dominators.dominates(home, block))
        {
            return Some(*earlier);
        }
        *earlier = inst;
        None
    }
}

impl Entry {
    #[inline(never)]
    fn is(&self, ed: &Editor, hash: u32, draft: &Draft, circumstance: Circumstance) -> bool {
        if self.hash != hash
            || self.circumstance != circumstance
            || ed.type_of(self.inst) != draft.ty
        {
            return false;
        }
        let own = ed.inst(self.inst);
        own.matches(draft)
            || matches!(*draft.args, [a, b] if draft.op.is_commutative() && own.matches(&Draft { args: &[b, a], ..*draft }))
    }
}

#[inline(always)]
fn hash_of(draft: &Draft, circumstance: Circumstance) -> u32 {
    let mut hasher = MixedFx::default();
    let extra = match circumstance {
        Circumstance::Anywhere => 0,
        Circumstance::Version(number) | Circumstance::Stretch(number) => number,
        Circumstance::InBlock(block) => block.number(),
    };
    hasher.write_u64(u64::from(extra) << 32 | u64::from(draft.ty.bits() << 10 ^ draft.op as u32));
    match *draft.args {
        // In either order, for the opcodes that commute.
        [a, b] => hasher.write_u64(u64::from(a.min(b).bits()) << 32 | u64::from(a.max(b).bits())),
        _ => draft.args.iter().for_each(|arg| hasher.write_u32(arg.bits())),
    }
    draft.literals.iter().for_each(|&word| hasher.write_u32(word));
    hasher.finish() as u32
}
