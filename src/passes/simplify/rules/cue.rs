//! A one-word summary of an instruction's arguments, by which most rules need not be asked at all.

use crate::grammar::Op;
use crate::ir::{Function, Inst};

/// A set of things that arguments can be. Opcodes share bits, so a cue may show more than is there.
#[derive(Clone, Copy)]
pub struct Cue(u64);

impl Cue {
    pub const NONE: Self = Self(0);
    pub const ALWAYS: Self = Self(u64::MAX);
    /// A constant, or any other global.
    pub const GLOBAL: Self = Self(1 << 63);
    /// Two of the first three arguments are one value.
    pub const TWINS: Self = Self(1 << 62);
    /// There is only one argument.
    pub const SINGLE: Self = Self(1 << 61);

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
        let args = inst.few_args();
        let of_each = args.map(|arg| {
            let of_local = BITS[f.op_if_local(arg) as usize];
            let of_others = u64::from(arg.global().is_some()) * Self::GLOBAL.0;
            std::hint::select_unpredictable(arg.local().is_some(), of_local, of_others)
        });
        let [a, b, c, _] = args.padded;
        let has_twins = (a == b) | (a == c) | ((b == c) & !b.is_none());
        let shape =
            u64::from(has_twins) * Self::TWINS.0 | u64::from(args.len == 1) * Self::SINGLE.0;
        let cue = Self(of_each.padded.into_iter().fold(shape, |all, one| all | one));
        if inst.is_brief() { cue } else { Self::ALWAYS }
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
