//! Pools of operands, and ways to handle an instruction's without looping over them.
//!
//! A loop over one to four operands ends in a branch that the processor cannot predict, which costs
//! more than the loop's work. So the first four are read as one padded array, and only the rare
//! instruction with more has a loop.

use std::ops::Range;

use super::Ref;

/// How many operands are handled at once.
pub const FEW: usize = 4;

/// An id operand or a literal.
pub trait Word: Copy + Eq {
    /// All ones.
    const PADDING: Self;

    fn or(self, bits: u32) -> Self;
}

impl Word for u32 {
    const PADDING: Self = u32::MAX;

    #[inline(always)]
    fn or(self, bits: u32) -> Self {
        self | bits
    }
}

impl Word for Ref {
    const PADDING: Self = Ref::NONE;

    #[inline(always)]
    fn or(self, bits: u32) -> Self {
        Ref::from_bits(self.bits() | bits)
    }
}

/// For each length, all ones in the places past it.
static PAST: [[u32; FEW]; FEW + 1] =
    [[!0, !0, !0, !0], [0, !0, !0, !0], [0, 0, !0, !0], [0, 0, 0, !0], [0, 0, 0, 0]];

/// Up to four operands, padded to four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Few<T> {
    pub padded: [T; FEW],
    pub len: u32,
}

impl<T: Word> Few<T> {
    pub const EMPTY: Self = Self { padded: [T::PADDING; FEW], len: 0 };

    /// The first `len` of the words, or all four.
    #[inline(always)]
    pub fn new(words: [T; FEW], len: u32) -> Self {
        let len = len.min(FEW as u32);
        let past = &PAST[len as usize];
        Self { padded: std::array::from_fn(|place| words[place].or(past[place])), len }
    }

    /// `map` sees the padding too.
    #[inline(always)]
    pub fn map<U>(self, mut map: impl FnMut(T) -> U) -> Few<U> {
        let [a, b, c, d] = self.padded;
        Few { padded: [map(a), map(b), map(c), map(d)], len: self.len }
    }

    /// How many pass a test that the padding fails.
    #[inline(always)]
    pub fn count(self, test: impl Fn(T) -> bool) -> u32 {
        let [a, b, c, d] = self.map(|word| u32::from(test(word))).padded;
        a + b + c + d
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    len: u32,
}

impl Span {
    pub const EMPTY: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    pub fn is_few(self) -> bool {
        self.len as usize <= FEW
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Lists of operands, end to end. All that is in no list is padding, and there are always four
/// words from the start of any list on.
#[derive(Clone, Debug)]
pub struct Pool<T> {
    words: Vec<T>,
    used: usize,
}

impl<T> Pool<T> {
    pub const fn new() -> Self {
        Self { words: Vec::new(), used: 0 }
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Word> Pool<T> {
    pub fn with_capacity(words: usize) -> Self {
        Self { words: vec![T::PADDING; words + FEW], used: 0 }
    }

    /// Every list, with padding where one has gone.
    #[inline]
    pub fn all(&self) -> &[T] {
        &self.words[..self.used]
    }

    #[inline]
    pub fn all_mut(&mut self) -> &mut [T] {
        &mut self.words[..self.used]
    }

    #[inline(always)]
    pub fn get(&self, span: Span) -> &[T] {
        &self.words[span.range()]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, span: Span) -> &mut [T] {
        &mut self.words[span.range()]
    }

    /// The list's first four.
    #[inline(always)]
    pub fn few(&self, span: Span) -> Few<T> {
        match self.words.get(span.start as usize..span.start as usize + FEW) {
            Some(&[a, b, c, d]) => Few::new([a, b, c, d], span.len),
            _ => Few::EMPTY,
        }
    }

    /// The four words from the list's start, which may reach into the next lists.
    #[inline(always)]
    pub fn window_mut(&mut self, span: Span) -> Option<&mut [T; FEW]> {
        self.words.get_mut(span.start as usize..span.start as usize + FEW)?.try_into().ok()
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        self.words.resize((2 * self.words.len()).max(self.used + more + 8 * FEW), T::PADDING);
    }

    /// A new list of `len`, and at least `room` words from its start.
    #[inline(always)]
    fn allocate(&mut self, len: usize, room: usize) -> (Span, &mut [T]) {
        let start = self.used;
        if start + room > self.words.len() {
            self.grow(room);
        }
        self.used = start + len;
        (Span { start: start as u32, len: len as u32 }, &mut self.words[start..start + room])
    }

    #[inline(always)]
    pub fn append_few(&mut self, few: Few<T>) -> Span {
        let (span, room) = self.allocate(few.len as usize, FEW);
        room.copy_from_slice(&few.padded);
        span
    }

    #[inline(always)]
    pub fn append(&mut self, list: &[T]) -> Span {
        let (span, room) = self.allocate(list.len(), list.len() + FEW);
        copy(room, list);
        span
    }

    /// Turns a list into padding.
    #[inline(always)]
    pub fn release(&mut self, span: Span) {
        if !span.is_few() {
            self.get_mut(span).fill(T::PADDING);
        } else if let Some(window) = self.window_mut(span) {
            let past = &PAST[span.len as usize];
            *window = std::array::from_fn(|place| window[place].or(!past[place]));
        }
    }

    /// Reuses the old place when the new list fits.
    #[inline]
    pub fn assign(&mut self, span: &mut Span, list: &[T]) {
        self.release(*span);
        if list.len() <= span.len as usize {
            span.len = list.len() as u32;
            copy(self.get_mut(*span), list);
        } else {
            *span = self.append(list);
        }
    }

    /// Costs only the new words while the list is the last.
    pub fn extend(&mut self, span: &mut Span, more: &[T]) {
        if more.is_empty() {
            return;
        }
        if span.range().end != self.used {
            let old = *span;
            (*span, _) = self.allocate(old.len as usize, old.len as usize + FEW);
            self.words.copy_within(old.range(), span.start as usize);
            self.release(old);
        }
        span.len += self.append(more).len;
    }
}

/// A short list is copied without a call.
#[inline(always)]
fn copy<T: Copy>(room: &mut [T], list: &[T]) {
    match *list {
        [] => {}
        [a] => room[0] = a,
        [a, b] => room[..2].copy_from_slice(&[a, b]),
        [a, b, c] => room[..3].copy_from_slice(&[a, b, c]),
        [a, b, c, d] => room[..4].copy_from_slice(&[a, b, c, d]),
        _ => room[..list.len()].copy_from_slice(list),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_holds_its_lists_and_otherwise_only_padding() {
        let mut rng = fastrand::Rng::with_seed(7);
        let (mut pool, mut lists) = (Pool::<u32>::new(), Vec::<(Span, Vec<u32>)>::new());
        for _ in 0..500 {
            let words: Vec<u32> = (0..rng.usize(..7)).map(|_| rng.u32(..100)).collect();
            let at = rng.usize(..=lists.len());
            match (rng.u8(..4), lists.get_mut(at)) {
                (0, Some((span, list))) => {
                    pool.assign(span, &words);
                    *list = words;
                }
                (1, Some((span, list))) => {
                    pool.extend(span, &words);
                    list.extend(words);
                }
                (2, Some(_)) => pool.release(lists.swap_remove(at).0),
                _ => lists.push((pool.append(&words), words)),
            }
            for (span, list) in &lists {
                let padded = std::array::from_fn(|at| list.get(at).copied().unwrap_or(u32::MAX));
                assert_eq!((pool.get(*span), pool.few(*span).padded), (&list[..], padded));
            }
            let held = pool.all().iter().filter(|&&word| word != u32::MAX).count();
            assert_eq!(held, lists.iter().map(|(_, list)| list.len()).sum::<usize>());
        }
    }
}
