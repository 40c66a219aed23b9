//! Decorations: one interned set per instruction, so equal sets have equal handles.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use smallvec::SmallVec;

use super::{Global, Ref};
use crate::grammar::Op;
use crate::grammar::spirv::Decoration as Kind;
use crate::hash::{HandleTable, Hashing};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decorations(u32);

impl Decorations {
    pub const NONE: Self = Self(0);
    /// Every module has these sets, so that a function pass can use them.
    pub const RELAXED: Self = Self(1);
    pub const NON_UNIFORM: Self = Self(2);
    const RELAXED_AND_NON_UNIFORM: Self = Self(3);

    /// Returns the set with whichever of `RelaxedPrecision` and `NonUniform` the traits have. A phi
    /// or a copy that stands for a value keeps these two; the value's other decorations may be
    /// illegal on it.
    pub fn marks(traits: Traits) -> Self {
        match (traits.contains(Traits::RELAXED), traits.contains(Traits::NON_UNIFORM)) {
            (false, false) => Self::NONE,
            (true, false) => Self::RELAXED,
            (false, true) => Self::NON_UNIFORM,
            (true, true) => Self::RELAXED_AND_NON_UNIFORM,
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn bits(self) -> u32 {
        self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoration {
    /// The instruction that applies it, which tells how to read `parameters`.
    pub op: Op,
    pub member: Option<u32>,
    pub kind: u32,
    /// Literal words; for the `Id` forms, the bits of [`Ref`]s.
    pub parameters: SmallVec<[u32; 2]>,
    pub group: Option<Membership>,
}

/// Leaves out the opcode and the lengths, which seldom tell two apart.
impl Hash for Decoration {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.member.unwrap_or(0)) << 32 | u64::from(self.kind));
        self.parameters.iter().for_each(|&word| state.write_u32(word));
        self.group.inspect(|membership| membership.hash(state));
    }
}

/// How a decoration came through a decoration group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Membership {
    /// The instruction that listed the target, by its place in the input, and the place in that list.
    pub listing: (u32, u32),
    pub group: Global,
}

impl Decoration {
    pub fn new(kind: Kind, parameters: &[u32]) -> Self {
        let parameters = parameters.into();
        Self { op: Op::Decorate, member: None, kind: kind as u32, parameters, group: None }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind as u32
    }

    pub fn takes_ids(&self) -> bool {
        matches!(self.op, Op::DecorateId | Op::MemberDecorateIdEXT)
    }

    /// The globals that it names.
    pub fn refs(&self) -> impl Iterator<Item = Ref> {
        let ids = if self.takes_ids() { &self.parameters[..] } else { &[] };
        ids.iter()
            .map(|&bits| Ref::from_bits(bits))
            .chain(self.group.map(|membership| membership.group.into()))
    }
}

bitflags::bitflags! {
    /// A summary of a set, members included, for the questions that passes ask often.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        const RELAXED = 1;
        const NO_CONTRACTION = 1 << 1;
        const FAST_MATH = 1 << 2;
        const NON_UNIFORM = 1 << 3;
        const VOLATILE = 1 << 4;
        const COHERENT = 1 << 5;
        const RESTRICT = 1 << 6;
        const INVARIANT = 1 << 7;
        const BUILT_IN = 1 << 8;
        const BLOCK = 1 << 9;
        const BUFFER_BLOCK = 1 << 10;
        const NO_WRAP = 1 << 11;
        const NAMES_GLOBALS = 1 << 12;
        /// `Uniform` or `UniformId`: a promise that holds only where the instruction stands.
        const UNIFORM = 1 << 13;
        const OTHER = 1 << 14;
    }
}

impl Traits {
    fn of(decoration: &Decoration) -> Self {
        let own = match Kind::from_u32(decoration.kind) {
            Some(Kind::RelaxedPrecision) => Self::RELAXED,
            Some(Kind::NoContraction) => Self::NO_CONTRACTION,
            Some(Kind::FPFastMathMode) => Self::FAST_MATH,
            Some(Kind::NonUniform) => Self::NON_UNIFORM,
            Some(Kind::Uniform | Kind::UniformId) => Self::UNIFORM,
            Some(Kind::Volatile) => Self::VOLATILE,
            Some(Kind::Coherent) => Self::COHERENT,
            Some(Kind::Restrict) if decoration.member.is_none() => Self::RESTRICT,
            Some(Kind::Invariant) => Self::INVARIANT,
            Some(Kind::BuiltIn) => Self::BUILT_IN,
            Some(Kind::Block) => Self::BLOCK,
            Some(Kind::BufferBlock) => Self::BUFFER_BLOCK,
            Some(Kind::NoSignedWrap | Kind::NoUnsignedWrap) => Self::NO_WRAP,
            _ => Self::OTHER,
        };
        let names_globals = decoration.takes_ids() || decoration.group.is_some();
        if names_globals { own | Self::NAMES_GLOBALS } else { own }
    }
}

#[derive(Clone, Debug)]
struct Set {
    range: Range<usize>,
    traits: Traits,
}

#[derive(Clone, Debug)]
pub struct DecorationSets {
    sets: Vec<Set>,
    decorations: Vec<Decoration>,
    by_content: HandleTable<Decorations>,
    all_traits: Traits,
}

impl Default for DecorationSets {
    fn default() -> Self {
        let mut sets = Self {
            sets: vec![Set { range: 0..0, traits: Traits::empty() }],
            decorations: Vec::with_capacity(64),
            by_content: HandleTable::with_capacity(40),
            all_traits: Traits::empty(),
        };
        for (set, kinds) in [
            (Decorations::RELAXED, &[Kind::RelaxedPrecision][..]),
            (Decorations::NON_UNIFORM, &[Kind::NonUniform]),
            (Decorations::RELAXED_AND_NON_UNIFORM, &[Kind::RelaxedPrecision, Kind::NonUniform]),
        ] {
            assert_eq!(sets.intern(kinds.iter().map(|&kind| Decoration::new(kind, &[]))), set);
        }
        Self { all_traits: Traits::empty(), ..sets }
    }
}

impl DecorationSets {
    pub fn get(&self, set: Decorations) -> &[Decoration] {
        &self.decorations[self.sets[set.0 as usize].range.clone()]
    }

    #[inline]
    pub fn traits(&self, set: Decorations) -> Traits {
        self.sets[set.0 as usize].traits
    }

    /// The union over every set that the module has had.
    pub fn all_traits(&self) -> Traits {
        self.all_traits
    }

    pub fn intern(&mut self, list: impl IntoIterator<Item = Decoration>) -> Decorations {
        let Self { sets, decorations, by_content, all_traits } = self;
        let start = decorations.len();
        decorations.extend(list);
        let new = &decorations[start..];
        if new.is_empty() {
            return Decorations::NONE;
        }
        let (hash, set) = (Hashing::default().hash_one(new) as u32, Decorations(sets.len() as u32));
        let is_equal = |set: &Decorations| decorations[sets[set.0 as usize].range.clone()] == *new;
        if let Some(&mut equal) = by_content.find_or_add(hash, set, is_equal) {
            decorations.truncate(start);
            *all_traits |= sets[equal.0 as usize].traits;
            return equal;
        }
        let traits = new.iter().map(Traits::of).collect();
        *all_traits |= traits;
        sets.push(Set { range: start..decorations.len(), traits });
        set
    }

    pub(super) fn map_refs(&mut self, map: impl Fn(Ref) -> Ref) {
        let by_id = self.decorations.iter_mut().filter(|decoration| decoration.takes_ids());
        for bits in by_id.flat_map(|decoration| &mut decoration.parameters) {
            *bits = map(Ref::from_bits(*bits)).bits();
        }
    }
}
