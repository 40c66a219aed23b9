//! Lists of operands, and ways to handle an instruction's without looping over them.
//!
//! A loop over one to four operands ends in a branch that the processor cannot predict, which costs
//! more than the loop's work. So a list is four words with padding, and only the rare one that is
//! longer lies in an overflow list.

use std::ops::Range;

use super::Ref;

/// How many operands lie in the instruction's row.
pub const INLINE: usize = 4;

/// An id operand or a literal.
pub trait Word: Copy + Eq {
    /// Fills the unused places of a list. All of its bits are set.
    const PADDING: Self;

    fn from_bits(bits: u32) -> Self;

    fn bits(self) -> u32;
}

impl Word for u32 {
    const PADDING: Self = u32::MAX;

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        bits
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self
    }
}

impl Word for Ref {
    const PADDING: Self = Ref::NONE;

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        Ref::from_bits(bits)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        Ref::bits(self)
    }
}

/// For each length of a list, a mask that is all ones in the unused places.
static PAST: [[u32; INLINE]; INLINE + 1] =
    [[!0, !0, !0, !0], [0, !0, !0, !0], [0, 0, !0, !0], [0, 0, 0, !0], [0, 0, 0, 0]];

/// Up to four operands, padded to four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Padded<T> {
    pub padded: [T; INLINE],
    pub len: u32,
}

impl<T: Word> Padded<T> {
    /// The first `len` of the words, or all four.
    #[inline(always)]
    pub fn new(words: [T; INLINE], len: u32) -> Self {
        let len = len.min(INLINE as u32);
        let past = &PAST[len as usize];
        Self { padded: std::array::from_fn(|at| T::from_bits(words[at].bits() | past[at])), len }
    }

    /// `map` sees the padding too.
    #[inline(always)]
    pub fn map<U>(self, mut map: impl FnMut(T) -> U) -> Padded<U> {
        let [a, b, c, d] = self.padded;
        Padded { padded: [map(a), map(b), map(c), map(d)], len: self.len }
    }

    /// Counts the operands that pass `test`, which must be false for the padding.
    #[inline(always)]
    pub fn count(self, test: impl Fn(T) -> bool) -> u32 {
        let [a, b, c, d] = self.map(|word| u32::from(test(word))).padded;
        a + b + c + d
    }
}

/// An instruction's arguments or its literals.
#[derive(Clone, Copy, Debug)]
pub struct List<T> {
    /// Up to four operands. A longer list has its start in the overflow here, with the bits
    /// inverted so that, like padding, it names nothing.
    pub words: [T; INLINE],
    len: u32,
}

impl<T: Word> List<T> {
    pub const EMPTY: Self = Self { words: [T::PADDING; INLINE], len: 0 };

    fn pooled(range: Range<usize>) -> Self {
        let mut words = [T::PADDING; INLINE];
        words[0] = T::from_bits(!(range.start as u32));
        Self { words, len: range.len() as u32 }
    }

    #[inline(always)]
    pub fn is_inline(&self) -> bool {
        self.len as usize <= INLINE
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    fn range(&self) -> Range<usize> {
        let start = !self.words[0].bits() as usize;
        start..start + self.len()
    }
}

impl<T> From<Padded<T>> for List<T> {
    #[inline(always)]
    fn from(Padded { padded, len }: Padded<T>) -> Self {
        Self { words: padded, len }
    }
}

/// The lists of more than four operands, end to end. A word that belongs to no list is padding.
#[derive(Clone, Debug, Default)]
pub struct Overflow<T> {
    pub words: Vec<T>,
}

impl<T: Word> Overflow<T> {
    #[inline(always)]
    pub fn get<'a>(&'a self, list: &'a List<T>) -> &'a [T] {
        list.words.get(..list.len()).unwrap_or_else(|| self.long(list))
    }

    #[cold]
    fn long(&self, list: &List<T>) -> &[T] {
        self.words.get(list.range()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn get_mut<'a>(&'a mut self, list: &'a mut List<T>) -> &'a mut [T] {
        let len = list.len();
        if list.is_inline() { &mut list.words[..len] } else { &mut self.words[list.range()] }
    }

    /// Returns the first four operands of the list.
    #[inline(always)]
    pub fn padded(&self, list: &List<T>) -> Padded<T> {
        let words = if list.is_inline() { None } else { self.long(list).first_chunk() };
        Padded { padded: *words.unwrap_or(&list.words), len: list.len.min(INLINE as u32) }
    }

    #[inline(always)]
    pub fn store(&mut self, words: &[T]) -> List<T> {
        let padding = T::PADDING;
        let padded = match *words {
            [] => [padding; INLINE],
            [a] => [a, padding, padding, padding],
            [a, b] => [a, b, padding, padding],
            [a, b, c] => [a, b, c, padding],
            [a, b, c, d] => [a, b, c, d],
            _ => return self.store_long(words),
        };
        List { words: padded, len: words.len() as u32 }
    }

    #[inline(never)]
    fn store_long(&mut self, words: &[T]) -> List<T> {
        let start = self.words.len();
        self.words.extend_from_slice(words);
        List::pooled(start..self.words.len())
    }

    #[inline(always)]
    pub fn clear(&mut self, list: &mut List<T>) {
        if !list.is_inline() {
            self.release(list);
        }
        *list = List::EMPTY;
    }

    #[cold]
    fn release(&mut self, list: &List<T>) {
        self.words[list.range()].fill(T::PADDING);
    }

    /// Reuses the old place when the new words fit.
    pub fn assign(&mut self, list: &mut List<T>, words: &[T]) {
        let mut old = *list;
        self.clear(list);
        if (INLINE + 1..=old.len()).contains(&words.len()) {
            old.len = words.len() as u32;
            self.words[old.range()].copy_from_slice(words);
            *list = old;
        } else {
            *list = self.store(words);
        }
    }

    /// Appends to a list. If it is the last in the overflow, its old words are not copied.
    pub fn extend(&mut self, list: &mut List<T>, more: &[T]) {
        if !list.is_inline() && list.range().end == self.words.len() {
            self.words.extend_from_slice(more);
            list.len += more.len() as u32;
        } else if !more.is_empty() {
            let words = [self.get(list), more].concat();
            self.assign(list, &words);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_holds_its_long_lists_and_otherwise_only_padding() {
        let mut rng = fastrand::Rng::with_seed(7);
        let (mut overflow, mut lists) =
            (Overflow::<u32>::default(), Vec::<(List<u32>, Vec<u32>)>::new());
        for _ in 0..500 {
            let words: Vec<u32> = (0..rng.usize(..8)).map(|_| rng.u32(..100)).collect();
            let at = rng.usize(..=lists.len());
            match (rng.u8(..4), lists.get_mut(at)) {
                (0, Some((list, model))) => {
                    overflow.assign(list, &words);
                    *model = words;
                }
                (1, Some((list, model))) => {
                    overflow.extend(list, &words);
                    model.extend(words);
                }
                (2, Some(_)) => overflow.clear(&mut lists.swap_remove(at).0),
                _ => lists.push((overflow.store(&words), words)),
            }
            for (list, model) in &lists {
                let padded = std::array::from_fn(|at| model.get(at).copied().unwrap_or(u32::MAX));
                assert_eq!(
                    (overflow.get(list), overflow.padded(list).padded),
                    (&model[..], padded)
                );
            }
            let held = overflow.words.iter().filter(|&&word| word != u32::MAX).count();
            let lengths = lists.iter().map(|(_, model)| model.len());
            assert_eq!(held, lengths.filter(|&len| len > INLINE).sum::<usize>());
        }
    }
}
