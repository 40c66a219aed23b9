//! A one-word summary of an instruction's arguments, by which most rules need not be asked at all.

use std::hint::select_unpredictable;

use crate::grammar::Op;
use crate::ir::{Editor, Function, Inst, Ref, View};

/// A set of things that arguments can be. Opcodes share bits, so a prefilter may show more than is
/// there.
#[derive(Clone, Copy)]
pub struct Prefilter(u64);

impl Prefilter {
    pub const NONE: Self = Self(0);
    pub const ALWAYS: Self = Self(u64::MAX);
    /// A constant, or any other global.
    pub const GLOBAL: Self = Self(1 << 63);
    /// A constant that is zero, one, minus one or all ones in every lane.
    pub const NEUTRAL: Self = Self(1 << 62);
    /// A global, beside a result that has a global for an argument too.
    pub const NESTED: Self = Self(1 << 61);
    /// The first of two arguments is a global.
    pub const GLOBAL_FIRST: Self = Self(1 << 60);
    /// Both arguments are one value.
    pub const TWINS: Self = Self(1 << 59);
    /// There is one argument and no literal.
    pub const BARE: Self = Self(1 << 58);

    /// What `of` takes for granted of any global, and `refined` looks into.
    const DETAILS: Self = Self::NEUTRAL.or(Self::NESTED).or(Self::GLOBAL_FIRST);

    /// An argument is the result of one of these.
    pub const fn from(mut ops: &[Op]) -> Self {
        let mut bits = 0;
        while let [op, others @ ..] = ops {
            (bits, ops) = (bits | bit(*op), others);
        }
        Self(bits)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn of(f: &Function, inst: Inst) -> Self {
        let ([a, b, c], len) = (inst.first_args(), inst.arg_count());
        let by_kind = |arg: Ref| BY_KIND[arg.kind_and_index().0];
        let of_one = |arg: Ref| BITS[f.op_of_local(arg) as usize] | by_kind(arg);
        let is_bare = (len == 1) & (inst.literal_count() == 0);
        let shape = (u64::from(a == b) * Self::TWINS.0) | (u64::from(is_bare) * Self::BARE.0);
        // Looking up more than two would cost more than it saves.
        let is_unknown = c.local().is_some() | (len > 3);
        let known = of_one(a) | of_one(b) | by_kind(c) | shape;
        Self(select_unpredictable(is_unknown, u64::MAX, known))
    }

    /// The prefilter after a closer look at a pair of arguments, if a rule that is `wanted` asks
    /// for one.
    #[inline]
    pub fn refined(self, wanted: Self, ed: &Editor, args: &[Ref]) -> Self {
        let (&[a, b], true) = (args, Self(self.0 & wanted.0).meets(Self::DETAILS)) else {
            return self;
        };
        let is_first = a.global().is_some();
        let (global, other) = select_unpredictable(is_first, (a, b), (b, a));
        let Some(other) = other.local() else { return self };
        let is_nested = ed.local(other).first_args().iter().any(|arg| arg.global().is_some());
        let details = (u64::from(ed.splat_bits(global).is_some_and(is_neutral)) * Self::NEUTRAL.0)
            | (u64::from(is_nested) * Self::NESTED.0)
            | (u64::from(is_first) * Self::GLOBAL_FIRST.0);
        Self(self.0 & !Self::DETAILS.0 | details)
    }
}

/// Whether the bits are neutral as a number of any type.
#[inline]
fn is_neutral(bits: u64) -> bool {
    const FLOAT_ONES: [u64; 3] = [0x3c00, 0x3f80_0000, 0x3ff0 << 48];
    const SIGNS: u64 = 1 << 15 | 1 << 31 | 1 << 63;
    let magnitude = bits & !SIGNS;
    let is_all_ones = bits & bits.wrapping_add(1) == 0;
    is_all_ones | (magnitude == 0) | FLOAT_ONES.contains(&magnitude)
}

const fn bit(op: Op) -> u64 {
    1 << (op as u32 % 58)
}

static BITS: [u64; Op::ALL.len()] = {
    let (mut bits, mut index) = ([0; Op::ALL.len()], 0);
    while index < bits.len() {
        bits[index] = bit(Op::ALL[index]);
        index += 1;
    }
    // This is what any operand but a local reads as.
    bits[Op::Nop as usize] = 0;
    bits
};

static BY_KIND: [u64; 4] = Ref::by_kind(0, Prefilter::GLOBAL.or(Prefilter::DETAILS).0, 0, 0);
