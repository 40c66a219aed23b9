//! Handles to instructions and blocks, and dense tables keyed by them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An operand: a [`Local`], a [`Global`], a [`Block`] or nothing, tagged in the top two bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ref(u32);

/// A reference to a type declaration.
pub type Type = Ref;

const TAG_SHIFT: u32 = 30;
const FIRST_PLACEHOLDER: u32 = 3 << TAG_SHIFT;

impl Ref {
    pub const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0
    }

    /// How far this is past `first`. Anything before it, or of another kind, comes out past the end
    /// of every table, so that one bounds check also checks the tag.
    #[inline(always)]
    pub(super) fn offset_from(self, first: impl Into<Ref>) -> usize {
        self.0.wrapping_sub(first.into().0) as usize
    }

    /// Returns the tag, which is below four, and the index among the handles with that tag.
    #[inline(always)]
    pub fn kind_and_index(self) -> (usize, usize) {
        ((self.0 >> TAG_SHIFT) as usize, (self.0 & ((1 << TAG_SHIFT) - 1)) as usize)
    }

    /// Arranges one value for each kind of operand, so that the tag can index them.
    pub const fn by_kind<T>(locals: T, globals: T, blocks: T, nothing: T) -> [T; 4] {
        [locals, globals, blocks, nothing]
    }

    /// Whether it is a local or a global.
    #[inline(always)]
    pub fn is_value(self) -> bool {
        self.0 >> TAG_SHIFT < 2
    }

    /// Stands for something that is not in the IR yet, and must not get there.
    #[inline(always)]
    pub fn placeholder(number: usize) -> Self {
        Self(FIRST_PLACEHOLDER + number as u32)
    }

    #[inline(always)]
    pub fn placeholder_number(self) -> Option<usize> {
        let number = self.0.wrapping_sub(FIRST_PLACEHOLDER);
        (number < 1 << (TAG_SHIFT - 1)).then_some(number as usize)
    }

    #[inline(always)]
    pub(crate) fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

impl Default for Ref {
    fn default() -> Self {
        Self::NONE
    }
}

impl fmt::Debug for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.local(), self.global(), self.block()) {
            (Some(local), ..) => local.fmt(f),
            (_, Some(global), _) => global.fmt(f),
            (.., Some(block)) => block.fmt(f),
            _ => f.write_str("None"),
        }
    }
}

pub trait Handle: Copy + Into<Ref> {
    const FIRST: Self;

    fn index(self) -> usize;
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $from_ref:ident, $tag:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
        pub struct $name(pub(super) u32);

        impl Handle for $name {
            const FIRST: Self = Self(0);

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<$name> for Ref {
            #[inline]
            fn from(handle: $name) -> Ref {
                Ref($tag << TAG_SHIFT | handle.0)
            }
        }

        impl PartialEq<$name> for Ref {
            #[inline]
            fn eq(&self, handle: &$name) -> bool {
                *self == Ref::from(*handle)
            }
        }

        impl Ref {
            #[inline]
            pub fn $from_ref(self) -> Option<$name> {
                let index = self.0 ^ $tag << TAG_SHIFT;
                (index >> TAG_SHIFT == 0).then_some($name(index))
            }
        }
    };
}

handle!(
    /// An instruction of one function.
    Local, local, 0
);
handle!(
    /// An instruction outside functions.
    Global, global, 1
);
handle!(
    /// A block of one function.
    Block, block, 2
);

impl Local {
    /// Returns the handle's index. Indices are dense, so they can key a list.
    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }
}

impl Block {
    pub const ENTRY: Self = Self(0);

    /// Returns the handle's index. Indices are dense, so they can key a list.
    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }
}

/// A component table: one value for each handle that existed when it was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<K, V>(Vec<V>, PhantomData<fn(K)>);

impl<K: Handle, V: Clone> Table<K, V> {
    #[inline]
    pub(super) fn filled(len: usize, value: V) -> Self {
        Self(vec![value; len], PhantomData)
    }

    pub(super) fn refill(&mut self, len: usize, value: V) {
        self.0.clear();
        self.0.resize(len, value);
    }

    /// `None` for a handle that is newer than the table.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.0.get(key.index())
    }

    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.0
    }

    /// Makes room for a handle that is newer than the table.
    pub fn grow_to(&mut self, key: K, filler: V) -> &mut V {
        if key.index() >= self.0.len() {
            self.0.resize(key.index() + 1, filler);
        }
        &mut self[key]
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Handle, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.0[key.index()]
    }
}

impl<K: Handle, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.0[key.index()]
    }
}
