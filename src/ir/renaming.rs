//! Tables that any operand can index, whatever its kind, without a branch.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::operands::INLINE;
use super::refs::Handle;
use super::{Inst, Ref};

/// One value for each handle that existed when it was made, and a spare one that all other operands
/// share.
#[derive(Clone, Debug)]
pub struct OperandTable<K, V>(Vec<V>, PhantomData<fn(K)>);

impl<K: Handle, V: Clone> OperandTable<K, V> {
    pub(super) fn filled(handles: usize, value: V) -> Self {
        // `count` borrows a few more entries.
        let mut values = vec![value; handles + INLINE];
        values.truncate(handles + 1);
        Self(values, PhantomData)
    }

    /// Sets the entry of each of the instruction's arguments. The spare entry may be set as well.
    #[inline(always)]
    pub fn set_for_args(&mut self, inst: Inst, value: V) {
        inst.for_each_padded(|arg| self[arg] = value.clone());
    }

    /// Counts the instruction's arguments whose entries pass a test that the spare entry fails.
    #[inline(always)]
    pub fn count_args(&self, inst: Inst, test: impl Fn(&V) -> bool) -> u32 {
        let mut count = 0;
        inst.for_each_padded(|arg| count += u32::from(test(&self[arg])));
        count
    }
}

/// Counts operands. Each place in a list has a spare entry of its own, since additions to a single
/// one would all wait for each other.
pub(super) struct Counters<'t, K>(&'t mut [u32], PhantomData<fn(K)>);

impl<K: Handle> Counters<'_, K> {
    #[inline(always)]
    pub fn add(&mut self, operands: [Ref; INLINE]) {
        for (position, operand) in operands.into_iter().enumerate() {
            let spare = self.0.len().wrapping_sub(1 + position);
            self.0[operand.offset_from(K::FIRST).min(spare)] += 1;
        }
    }
}

impl<K: Handle> OperandTable<K, u32> {
    #[inline(always)]
    pub(super) fn count(&mut self, count: impl FnOnce(&mut Counters<K>)) {
        let len = self.0.len();
        self.0.resize(len + INLINE - 1, 0);
        count(&mut Counters(&mut self.0, PhantomData));
        self.0[len - 1] += self.0.drain(len..).sum::<u32>();
    }
}

impl<K: Handle, V, R: Into<Ref>> Index<R> for OperandTable<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, operand: R) -> &V {
        &self.0[place::<K>(operand.into(), self.0.len())]
    }
}

impl<K: Handle, V, R: Into<Ref>> IndexMut<R> for OperandTable<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, operand: R) -> &mut V {
        let place = place::<K>(operand.into(), self.0.len());
        &mut self.0[place]
    }
}

#[inline(always)]
pub(super) fn place<K: Handle>(operand: Ref, len: usize) -> usize {
    operand.offset_from(K::FIRST).min(len.wrapping_sub(1))
}

/// Maps each handle of one kind to an operand. An operand of another kind maps to itself.
#[derive(Clone, Debug, Default)]
pub struct Renaming<K> {
    /// For each handle, its bits XOR those of the operand that it maps to. The last entry serves
    /// all other operands, and stays zero.
    differences: Vec<u32>,
    keys: PhantomData<fn(K)>,
}

impl<K: Handle> Renaming<K> {
    pub(super) const NONE: Self = Self { differences: Vec::new(), keys: PhantomData };

    /// Grows the table if it lacks `key`. `handles` is the number of handles so far.
    #[inline]
    pub(super) fn reserve(&mut self, key: K, handles: usize) {
        if key.index() + 1 >= self.differences.len() {
            self.differences.resize(handles + handles / 4 + 1, 0);
        }
    }

    /// Makes a renaming that maps each handle to itself.
    pub(super) fn identity(handles: usize) -> Self {
        Self { differences: vec![0; handles + 1], keys: PhantomData }
    }

    /// Makes a renaming that maps each handle to [`Ref::NONE`].
    pub(super) fn empty(handles: usize) -> Self {
        let mut renaming = Self::NONE;
        renaming.reset(handles);
        renaming
    }

    /// Lets each of so many handles map to [`Ref::NONE`].
    pub(super) fn reset(&mut self, handles: usize) {
        let first = K::FIRST.into().bits();
        self.differences.clear();
        self.differences.extend((first..first + handles as u32 + 1).map(|it| !it));
        self.differences[handles] = 0;
    }

    #[inline(always)]
    pub(super) fn difference(&self, operand: Ref) -> u32 {
        self.differences.get(place::<K>(operand, self.differences.len())).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn of(&self, operand: impl Into<Ref>) -> Ref {
        let operand = operand.into();
        Ref::from_bits(operand.bits() ^ self.difference(operand))
    }

    /// Returns `of` as a closure that needs no bounds checks, or `None` if the table is empty.
    #[inline(always)]
    pub(super) fn as_map(&self) -> Option<impl Fn(Ref) -> Ref> {
        let differences @ [_, ..] = &self.differences[..] else { return None };
        Some(move |operand: Ref| {
            Ref::from_bits(operand.bits() ^ differences[place::<K>(operand, differences.len())])
        })
    }

    #[inline(always)]
    pub fn set(&mut self, key: K, stand_in: impl Into<Ref>) {
        let spare = self.differences.len() - 1;
        self.differences[..spare][key.index()] = key.into().bits() ^ stand_in.into().bits();
    }
}
