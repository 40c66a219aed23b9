//! A one-word summary of an instruction's arguments, by which most rules need not be asked at all.

use std::hint::select_unpredictable;

use crate::grammar::Op;
use crate::ir::{Few, Function, Inst, Ref};

/// A set of things that arguments can be. Opcodes share bits, so a cue may show more than is there.
#[derive(Clone, Copy)]
pub struct Cue(u64);

impl Cue {
    pub const NONE: Self = Self(0);
    pub const ALWAYS: Self = Self(u64::MAX);
    /// A constant, or any other global.
    pub const GLOBAL: Self = Self(1 << 63);
    /// Both arguments are one value.
    pub const TWINS: Self = Self(1 << 62);
    /// There is one argument and no literal.
    pub const BARE: Self = Self(1 << 61);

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

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn of(f: &Function, inst: Inst) -> Self {
        let Few { padded: [a, b, ..], len } = inst.few_args();
        let of_one = |arg: Ref| {
            let of_others = u64::from(!arg.is_none()) * Self::GLOBAL.0;
            select_unpredictable(
                arg.local().is_some(),
                BITS[f.op_if_local(arg) as usize],
                of_others,
            )
        };
        let is_bare = (len == 1) & (inst.few_literals().len == 0);
        let shape = (u64::from(a == b) * Self::TWINS.0) | (u64::from(is_bare) * Self::BARE.0);
        // Looking at more than two would cost more than it saves.
        Self(select_unpredictable(len > 2, u64::MAX, of_one(a) | of_one(b) | shape))
    }
}

const fn bit(op: Op) -> u64 {
    1 << (op as u32 % 61)
}

static BITS: [u64; Op::ALL.len()] = {
    let (mut bits, mut index) = ([0; Op::ALL.len()], 0);
    while index < bits.len() {
        bits[index] = bit(Op::ALL[index]);
        index += 1;
    }
    bits
};
