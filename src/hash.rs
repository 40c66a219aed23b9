//! The crate's one hasher.
//!
//! The low bits of fxhash ignore the high bits of the last word fed, and `HashMap` picks buckets by
//! the low bits. A final multiply, with its halves XORed, spreads them.

use std::hash::{BuildHasherDefault, Hasher};

use hashbrown::hash_table::{Entry, HashTable};

pub type Hashing = BuildHasherDefault<MixedFx>;
pub type HashMap<K, V> = std::collections::HashMap<K, V, Hashing>;
pub type HashSet<K> = std::collections::HashSet<K, Hashing>;

#[derive(Clone, Default)]
pub struct MixedFx(fxhash::FxHasher64);

impl Hasher for MixedFx {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline]
    fn write_u16(&mut self, half: u16) {
        self.0.write_u16(half);
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.0.write_u32(word);
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0.write_u64(word);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.0.write_usize(word);
    }

    #[inline]
    fn finish(&self) -> u64 {
        let product = u128::from(self.0.finish()) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    }
}

/// A table whose entries name things that lie elsewhere, so the caller hashes and compares them.
/// Each entry keeps its hash, because what it names may have changed when the table grows.
#[derive(Clone, Debug)]
pub struct HandleTable<T>(HashTable<(u32, T)>);

impl<T> Default for HandleTable<T> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<T> HandleTable<T> {
    pub fn with_capacity(expected: usize) -> Self {
        Self(HashTable::with_capacity(expected))
    }

    #[inline]
    pub fn find(&self, hash: u32, test: impl Fn(&T) -> bool) -> Option<&T> {
        let found = self.0.find(widen(hash), |(other, entry)| *other == hash && test(entry));
        found.map(|(_, entry)| entry)
    }

    /// As `find`, but if there is no such entry, `new` is added.
    #[inline(always)]
    pub fn find_or_add(&mut self, hash: u32, new: T, test: impl Fn(&T) -> bool) -> Option<&mut T> {
        let is_it = |(other, entry): &(u32, T)| *other == hash && test(entry);
        match self.0.entry(widen(hash), is_it, |&(other, _)| widen(other)) {
            Entry::Occupied(found) => Some(&mut found.into_mut().1),
            Entry::Vacant(slot) => {
                slot.insert((hash, new));
                None
            }
        }
    }
}

/// hashbrown picks a bucket by the low bits, and tags the entry with the top ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::*;

    #[test]
    fn keys_that_differ_only_in_high_bits_spread_over_the_buckets() {
        let hasher = Hashing::default();
        let bucket = |n: u32| hasher.hash_one((7u32, f64::from(n).to_bits())) % 8192;
        assert!((0..4096).map(bucket).collect::<HashSet<_>>().len() > 3000);
    }
}
