//! A queue that takes each local once, and passes over other operands, all without a branch.

use bumpalo::Bump;

use crate::ir::{Function, Local, OperandTable, Ref};

pub struct Worklist<'s> {
    is_seen: OperandTable<Local, bool>,
    /// Each item is written at the tail, which moves on only if it was new.
    queue: &'s mut [Ref],
    head: usize,
    tail: usize,
}

impl<'s> Worklist<'s> {
    /// For the locals that there are by now.
    pub fn new(f: &Function, scratch: &'s Bump) -> Self {
        let mut is_seen = f.operand_table(false);
        is_seen[Ref::NONE] = true;
        let queue = scratch.alloc_slice_fill_copy(f.local_bound() + 1, Ref::NONE);
        Self { is_seen, queue, head: 0, tail: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, operand: impl Into<Ref>) {
        let operand = operand.into();
        self.queue[self.tail] = operand;
        self.tail += usize::from(!std::mem::replace(&mut self.is_seen[operand], true));
    }

    /// The oldest, so that the work on several can overlap. But while many wait it is the newest,
    /// whose neighbours are still in the cache.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Local> {
        const MANY: usize = 256;
        let place = match self.tail - self.head {
            0 => return None,
            1..MANY => {
                self.head += 1;
                self.head - 1
            }
            _ => {
                self.tail -= 1;
                self.tail
            }
        };
        self.queue[place].local()
    }

    #[inline(always)]
    pub fn has_seen(&self, inst: Local) -> bool {
        self.is_seen[inst]
    }
}

impl Extend<Local> for Worklist<'_> {
    #[inline(always)]
    fn extend<I: IntoIterator<Item = Local>>(&mut self, insts: I) {
        insts.into_iter().for_each(|inst| self.push(inst));
    }
}
