//! Tables that any operand can index, whatever its kind, without a branch.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::Ref;
use super::refs::Handle;

/// One value for each handle that existed when it was made, and a spare one that all other operands
/// share.
#[derive(Clone, Debug)]
pub struct OperandTable<K, V>(Vec<V>, PhantomData<fn(K)>);

impl<K: Handle, V: Clone> OperandTable<K, V> {
    pub(super) fn filled(handles: usize, value: V) -> Self {
        Self(vec![value; handles + 1], PhantomData)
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

/// What stands for each handle. Any other operand stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Renaming<K> {
    /// The bits in which each differs from its stand-in. The last is spare, and stays zero.
    differences: Vec<u32>,
    keys: PhantomData<fn(K)>,
}

impl<K: Handle> Renaming<K> {
    /// At first, each handle stands for itself.
    pub(super) fn identity(handles: usize) -> Self {
        Self { differences: vec![0; handles + 1], keys: PhantomData }
    }

    /// At first, nothing stands for any handle.
    pub(super) fn empty(handles: usize) -> Self {
        let first = K::FIRST.into().bits();
        let mut differences: Vec<u32> = (first..first + handles as u32 + 1).map(|it| !it).collect();
        differences[handles] = 0;
        Self { differences, keys: PhantomData }
    }

    #[inline(always)]
    fn difference(&self, operand: Ref) -> u32 {
        self.differences.get(place::<K>(operand, self.differences.len())).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn of(&self, operand: impl Into<Ref>) -> Ref {
        let operand = operand.into();
        Ref::from_bits(operand.bits() ^ self.difference(operand))
    }

    /// `of` for many operands, which then need no bounds checks.
    #[inline(always)]
    pub fn as_map(&self) -> Option<impl Fn(Ref) -> Ref> {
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

/// The heirs of replaced values or blocks. An heir may be replaced in its turn.
#[derive(Clone, Debug, Default)]
pub(super) struct Forwarding<K> {
    heirs: Renaming<K>,
    /// Those that may still have uses.
    replaced: Vec<K>,
}

impl<K: Handle> Forwarding<K> {
    #[inline(always)]
    pub fn has_unresolved_uses(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// `heir` must be resolved. `handles` is how many there are by now.
    #[inline]
    pub fn add(&mut self, key: K, heir: Ref, handles: usize) {
        if key.index() + 1 >= self.heirs.differences.len() {
            self.grow(handles);
        }
        self.heirs.set(key, heir);
        self.replaced.push(key);
    }

    #[cold]
    fn grow(&mut self, handles: usize) {
        self.heirs.differences.resize(handles + handles / 4 + 1, 0);
        self.replaced.reserve(handles / 2);
    }

    #[inline(always)]
    pub fn resolve(&self, operand: Ref) -> Ref {
        // Most chains have one link or none, and that one is taken without asking.
        let mut heir = self.heirs.of(operand);
        while self.heirs.difference(heir) != 0 {
            heir = self.heirs.of(heir);
        }
        heir
    }

    pub fn resolve_each(&self, operands: &mut [Ref]) {
        operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
    }

    #[inline(always)]
    pub fn resolve_few(&self, operands: &mut [Ref; 4]) {
        let Some(step) = self.heirs.as_map() else { return };
        loop {
            let [a, b, c, d] = *operands;
            let heirs = [step(a), step(b), step(c), step(d)];
            let change = |place: usize| heirs[place].bits() ^ operands[place].bits();
            if change(0) | change(1) | change(2) | change(3) == 0 {
                return;
            }
            *operands = heirs;
        }
    }

    /// A map that the caller must apply to all uses, unless none can be left.
    #[inline]
    pub fn settle(&mut self) -> Option<impl Fn(Ref) -> Ref> {
        self.has_unresolved_uses().then_some(())?;
        // An heir is replaced only after those that it stands for, so this shortens every chain.
        while let Some(key) = self.replaced.pop() {
            self.heirs.set(key, self.heirs.of(self.heirs.of(key)));
        }
        self.heirs.as_map()
    }
}
