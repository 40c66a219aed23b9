//! A function as a whole, whatever its control flow: tables over its handles, and flat scans.

use super::refs::Handle;
use super::{Block, Function, Head, Inst, Local, OperandTable, Ref, Renaming, Table};
use crate::grammar::Effect;

impl Function {
    /// One more than the highest number that a local has had.
    pub fn local_bound(&self) -> usize {
        self.arena.bound()
    }

    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    pub fn local_table<V: Clone>(&self, value: V) -> Table<Local, V> {
        Table::filled(self.arena.bound(), value)
    }

    pub fn block_table<V: Clone>(&self, value: V) -> Table<Block, V> {
        Table::filled(self.blocks.len(), value)
    }

    pub fn operand_table<V: Clone>(&self, value: V) -> OperandTable<Local, V> {
        OperandTable::filled(self.arena.bound(), value)
    }

    /// Makes a renaming that maps each local to itself.
    pub fn identity_renaming(&self) -> Renaming<Local> {
        Renaming::identity(self.arena.bound())
    }

    /// Makes a renaming that maps each local to [`Ref::NONE`].
    pub fn empty_renaming(&self) -> Renaming<Local> {
        Renaming::empty(self.arena.bound())
    }

    /// As `empty_renaming` and `block_table`, in memory that has served before.
    pub fn reset_tables<V: Clone>(
        &self,
        renaming: &mut Renaming<Local>,
        blocks: &mut Table<Block, V>,
        value: V,
    ) {
        renaming.reset(self.arena.bound());
        blocks.refill(self.blocks.len(), value);
    }

    /// Returns the heads of all instructions, including debug instructions and deleted ones.
    #[inline]
    pub fn all_heads(&self) -> impl Iterator<Item = &Head> {
        self.arena.heads()
    }

    /// The instructions whose head passes the test, in order of creation.
    #[inline]
    pub fn locals_where(&self, test: impl Fn(&Head) -> bool) -> impl Iterator<Item = Local> {
        let rows = (0..).map(Local).zip(self.arena.heads());
        rows.filter(move |(_, head)| test(head) && head.is_live()).map(|(local, _)| local)
    }

    /// Returns all instructions, including debug instructions and deleted ones.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst<'_>> {
        self.arena.insts()
    }

    /// Every instruction but debug instructions, in order of creation.
    #[inline]
    pub fn locals(&self) -> impl Iterator<Item = Local> {
        self.locals_where(|head| head.effect != Effect::Debug)
    }

    /// Every debug instruction, in order of creation.
    pub fn debug_insts(&self) -> impl Iterator<Item = Local> {
        let debug_insts =
            self.has_debug_insts().then(|| self.locals_where(|it| it.effect == Effect::Debug));
        debug_insts.into_iter().flatten()
    }
}

/// A function in which no instruction names an alias. Only there do counts of uses mean anything.
#[derive(Clone, Copy)]
pub struct Resolved<'f>(pub(super) &'f Function);

impl Resolved<'_> {
    /// Adds how often code names each key as an argument.
    pub fn count_uses<K: Handle>(&self, counts: &mut OperandTable<K, u32>) {
        counts.count(|tally| self.0.arena.for_all_args(|args| tally.add(args)));
        for &arg in self.0.debug_insts().flat_map(|debug_inst| self.0.local(debug_inst).args()) {
            counts[arg] -= 1;
        }
    }

    /// Reports each use, by code or by a debug instruction, of the `count` handles from `first` on,
    /// as an offset from it. It is quick if they are few.
    #[inline]
    pub fn find_uses(&self, first: impl Into<Ref>, count: usize, mut report: impl FnMut(usize)) {
        let (first, count) = (first.into().bits(), count as u32);
        self.0.arena.for_all_args(|args| {
            let offsets = args.map(|arg| arg.bits().wrapping_sub(first));
            if offsets.iter().fold(false, |any, &offset| any | (offset < count)) {
                let found = offsets.into_iter().filter(|&offset| offset < count);
                found.for_each(|offset| report(offset as usize));
            }
        });
    }

    /// How often code names each local.
    pub fn use_counts(&self) -> OperandTable<Local, u32> {
        let mut counts = self.0.operand_table(0);
        self.count_uses(&mut counts);
        counts
    }
}
