//! A function as a whole, whatever its control flow: tables over its handles, and flat scans.

use super::function::{NO_BLOCK, Place};
use super::refs::Handle;
use super::{Block, Function, Head, Inst, Local, OperandTable, Renaming, Table};

impl Function {
    /// One more than the highest number that a local has had.
    pub fn local_bound(&self) -> usize {
        self.places.len()
    }

    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    pub fn local_table<V: Clone>(&self, value: V) -> Table<Local, V> {
        Table::filled(self.places.len(), value)
    }

    pub fn block_table<V: Clone>(&self, value: V) -> Table<Block, V> {
        Table::filled(self.blocks.len(), value)
    }

    pub fn operand_table<V: Clone>(&self, value: V) -> OperandTable<Local, V> {
        OperandTable::filled(self.places.len(), value)
    }

    /// In which each local stands for itself.
    pub fn identity_renaming(&self) -> Renaming<Local> {
        Renaming::identity(self.places.len())
    }

    /// In which nothing stands for any local.
    pub fn empty_renaming(&self) -> Renaming<Local> {
        Renaming::empty(self.places.len())
    }

    /// Adds how often code names each key as an argument. Uses must have been resolved.
    pub fn count_uses<K: Handle>(&self, counts: &mut OperandTable<K, u32>) {
        self.arena.all_args().iter().for_each(|&arg| counts[arg] += 1);
        for &arg in self.notes().flat_map(|note| self.local(note).args()) {
            counts[arg] -= 1;
        }
    }

    /// How often code names each local. Uses must have been resolved.
    pub fn use_counts(&self) -> OperandTable<Local, u32> {
        let mut counts = self.operand_table(0);
        self.count_uses(&mut counts);
        counts
    }

    /// The heads of all instructions and notes, among those of deleted ones.
    #[inline]
    pub fn all_heads(&self) -> impl Iterator<Item = &Head> {
        self.arena.heads()
    }

    /// The instructions whose head passes a test that `OpNop` fails, in order of creation.
    #[inline]
    pub fn locals_where(&self, test: impl Fn(&Head) -> bool) -> impl Iterator<Item = Local> {
        (0..).zip(self.arena.heads()).filter(move |(_, head)| test(head)).map(|(i, _)| Local(i))
    }

    /// Every instruction and note, in no particular order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst<'_>> {
        self.arena.live()
    }

    /// Every instruction but notes, in order of creation.
    #[inline]
    pub fn locals(&self) -> impl Iterator<Item = Local> {
        let is_code = |place: &Place| place.block != NO_BLOCK && !place.is_note;
        (0..).zip(&self.places).filter(move |(_, place)| is_code(place)).map(|(i, _)| Local(i))
    }

    /// Those of `locals` that pass a test. Deleted ones are put to it too, which saves a branch.
    #[inline(always)]
    pub fn locals_if(&self, test: impl Fn(Local) -> bool) -> Vec<Local> {
        let (mut passed, mut count) = (vec![Local(0); self.arena.live_count() + 1], 0);
        for (local, place) in (0..).map(Local).zip(&self.places) {
            passed[count] = local;
            count += usize::from(test(local) & (place.block != NO_BLOCK) & !place.is_note);
        }
        passed.truncate(count);
        passed
    }

    /// Every note, in order of creation.
    pub fn notes(&self) -> impl Iterator<Item = Local> {
        let places = if self.has_notes() { &self.places[..] } else { &[] };
        let is_note = |place: &Place| place.block != NO_BLOCK && place.is_note;
        (0..).zip(places).filter(move |(_, place)| is_note(place)).map(|(i, _)| Local(i))
    }
}
