//! Dominator-based value numbering, after Briggs, Cooper and Simpson: finds an earlier instruction
//! that computes the same thing.
//!
//! The walk is in dominator preorder, so an entry that does not dominate the current block will
//! never dominate another, and is simply overwritten. No scopes are needed.
//!
//! Equal instructions have the same latest operand, and few instructions share theirs. So one is
//! hashed only when another with that operand turns up.

use crate::grammar::Op;
use crate::hash::HandleTable;
use crate::ir::{Block, Editor, Inst, Local, OperandTable, Ref};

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

#[derive(Clone, Copy)]
struct Entry {
    inst: Local,
    availability: Availability,
}

/// The instructions so far whose latest operand is one value.
#[derive(Clone, Copy)]
enum Candidates {
    None,
    One(Entry),
    /// They are in the hash table.
    Several,
}

pub struct Numbering {
    by_latest_operand: OperandTable<Local, Candidates>,
    by_hash: HandleTable<Entry>,
}

impl Numbering {
    pub fn new(ed: &Editor) -> Self {
        let mut by_latest_operand = ed.operand_table(Candidates::None);
        by_latest_operand[Ref::NONE] = Candidates::Several;
        Self { by_latest_operand, by_hash: HandleTable::with_capacity(ed.size() / 2) }
    }

    /// Whether `inst` has been recorded with this availability, and nothing has taken its place.
    pub fn holds(&self, ed: &Editor, inst: Local, availability: Availability) -> bool {
        let is_it = |entry: &Entry| entry.inst == inst && entry.availability == availability;
        match &self.by_latest_operand[key_of(ed.local(inst))] {
            Candidates::None => false,
            Candidates::One(entry) => is_it(entry),
            Candidates::Several => {
                self.by_hash.find(hash_of(ed, inst, availability), is_it).is_some()
            }
        }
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
        let entry = Entry { inst, availability };
        let candidates = &mut self.by_latest_operand[key_of(ed.local(inst))];
        if let Candidates::None = candidates {
            *candidates = Candidates::One(entry);
            return None;
        }
        if let Candidates::One(first) = std::mem::replace(candidates, Candidates::Several) {
            self.hashed(ed, first);
        }
        let earlier = self.hashed(ed, entry)?;
        if *earlier != inst && ed.block_of(*earlier).is_some_and(is_usable) {
            return Some(*earlier);
        }
        *earlier = inst;
        None
    }

    /// Finds an equal instruction in the hash table, or else adds this one.
    #[inline(never)]
    fn hashed(&mut self, ed: &Editor, new: Entry) -> Option<&mut Local> {
        let Entry { inst, availability } = new;
        let is_equal = |entry: &Entry| entry.is(ed, inst, availability);
        let found = self.by_hash.find_or_add(hash_of(ed, inst, availability), new, is_equal);
        found.map(|entry| &mut entry.inst)
    }
}

/// A phi is hashed at once, since the walk may yet replace its operands.
#[inline(always)]
fn key_of(inst: Inst) -> Ref {
    if inst.op == Op::Phi { Ref::NONE } else { inst.latest_operand() }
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
