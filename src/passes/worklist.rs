//! A stack that takes each item once.

use bumpalo::Bump;
use bumpalo::collections::Vec;

use crate::ir::{Function, Local, Table};

pub struct Worklist<'s> {
    seen: Table<Local, bool>,
    pending: Vec<'s, Local>,
}

impl<'s> Worklist<'s> {
    pub fn new(f: &Function, scratch: &'s Bump) -> Self {
        Self { seen: f.local_table(false), pending: Vec::with_capacity_in(64, scratch) }
    }

    #[inline]
    pub fn push(&mut self, inst: Local) {
        if self.seen.get(inst) == Some(&false) {
            self.seen[inst] = true;
            self.pending.push(inst);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Local> {
        self.pending.pop()
    }

    #[inline]
    pub fn has_seen(&self, inst: Local) -> bool {
        self.seen[inst]
    }
}

impl Extend<Local> for Worklist<'_> {
    #[inline]
    fn extend<I: IntoIterator<Item = Local>>(&mut self, insts: I) {
        insts.into_iter().for_each(|inst| self.push(inst));
    }
}
