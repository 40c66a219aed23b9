//! Operations across the invocations of a subgroup that reach them together.

use super::invocation::Invocation;
use crate::eval::{Lane, Shape, from_f64};
use crate::grammar::Op;
use crate::grammar::spirv::{GlslStd450Op as Glsl, GroupOperation};
use crate::interpret::program::{Cell, Function, Operand, Slot, Subgroup};

pub const SUBGROUP_SIZE: u32 = 32;

pub fn is_subgroup_op(op: Op) -> bool {
    let core = Op::GroupNonUniformElect.code()..=Op::GroupNonUniformQuadSwap.code();
    core.contains(&op.code()) || op == Op::GroupNonUniformRotateKHR
}

/// `members` are the active invocations, in order. One that runs alone stands for neighbours with
/// the same inputs.
pub fn execute(step: &Subgroup, result: Slot, members: &mut [&mut Invocation], is_alone: bool) {
    for member in 0..members.len() {
        for (lane, at) in result.range().enumerate() {
            let value = Group { step, members, is_alone }.value(members[member], lane);
            members[member].cells[at] = value;
        }
    }
}

struct Group<'a, 'i> {
    step: &'a Subgroup,
    members: &'a [&'i mut Invocation],
    is_alone: bool,
}

fn id(invocation: &Invocation) -> u64 {
    (invocation.index % SUBGROUP_SIZE).into()
}

impl Group<'_, '_> {
    fn arg(&self, invocation: &Invocation, index: usize, lane: usize) -> Cell {
        *invocation.cells[self.step.args.get(index)?.slot.range()].get(lane)?
    }

    fn ballot(&self) -> Cell {
        self.members.iter().try_fold(0, |bits, it| Some(bits | self.arg(it, 0, 0)? << id(it)))
    }

    fn read(&self, from: u64, lane: usize) -> Cell {
        self.arg(self.members.iter().find(|it| self.is_alone || id(it) == from)?, 0, lane)
    }

    /// Whether the operation takes in invocation `other` for the result of `me`.
    fn covers(&self, me: &Invocation, other: u64) -> Option<bool> {
        Some(match self.step.operation {
            GroupOperation::Reduce => true,
            GroupOperation::InclusiveScan => other <= id(me),
            GroupOperation::ExclusiveScan => other < id(me),
            GroupOperation::ClusteredReduce => {
                let size = self.arg(me, 1, 0)?;
                other.checked_div(size)? == id(me) / size
            }
            _ => return None,
        })
    }

    fn value(&self, me: &Invocation, lane: usize) -> Cell {
        let (first, second) = (|| self.arg(me, 0, 0), || self.arg(me, 1, 0));
        match self.step.op {
            Op::GroupNonUniformElect => Some((id(me) == id(self.members[0])).into()),
            Op::GroupNonUniformAll => {
                Some((self.ballot()?.count_ones() as usize == self.members.len()).into())
            }
            Op::GroupNonUniformAny => Some((self.ballot()? != 0).into()),
            Op::GroupNonUniformAllEqual => self.all_equal(me),
            Op::GroupNonUniformBallot if lane == 0 => self.ballot(),
            Op::GroupNonUniformBallot => Some(0),
            Op::GroupNonUniformInverseBallot => Some(first()? >> id(me) & 1),
            Op::GroupNonUniformBallotBitExtract => {
                Some(first()? >> second().filter(|&bit| bit < SUBGROUP_SIZE.into())? & 1)
            }
            Op::GroupNonUniformBallotBitCount => (0..SUBGROUP_SIZE.into())
                .try_fold(0, |sum, bit| {
                    Some(sum + (first()? >> bit & u64::from(self.covers(me, bit)?)))
                }),
            Op::GroupNonUniformBallotFindLSB => {
                first().filter(|&bits| bits != 0).map(|bits| bits.trailing_zeros().into())
            }
            Op::GroupNonUniformBallotFindMSB => first()?.checked_ilog2().map(u64::from),
            Op::GroupNonUniformBroadcastFirst => self.arg(self.members[0], 0, lane),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => self.read(second()?, lane),
            Op::GroupNonUniformShuffleXor => self.read(id(me) ^ second()?, lane),
            Op::GroupNonUniformShuffleUp => self.read(id(me).wrapping_sub(second()?), lane),
            Op::GroupNonUniformShuffleDown => self.read(id(me).saturating_add(second()?), lane),
            Op::GroupNonUniformQuadBroadcast => self.read(id(me) & !3 | second()? & 3, lane),
            Op::GroupNonUniformQuadSwap => self.read(id(me) ^ ((second()? & 3) + 1), lane),
            Op::GroupNonUniformRotateKHR => {
                let size = self.arg(me, 2, 0).unwrap_or(SUBGROUP_SIZE.into());
                let within = id(me).wrapping_add(second()?).checked_rem(size)?;
                self.read(id(me) / size * size + within, lane)
            }
            _ => self.reduce(me, lane),
        }
    }

    fn all_equal(&self, me: &Invocation) -> Cell {
        let &Operand { slot, shape: Shape { scalar, .. } } = self.step.args.first()?;
        let mut are_equal = true;
        for other in self.members {
            for at in slot.range() {
                let [x, y] = [me.cells[at]?, other.cells[at]?].map(|bits| Lane { scalar, bits });
                are_equal &= if scalar.is_float() { x.float() == y.float() } else { x == y };
            }
        }
        Some(are_equal.into())
    }

    fn reduce(&self, me: &Invocation, lane: usize) -> Cell {
        use Function::Core;
        let scalar = self.step.args.first()?.shape.scalar;
        let (ones, float) = (scalar.mask(), |x| from_f64(x, scalar.width()));
        let (function, identity) = match self.step.op {
            Op::GroupNonUniformIAdd => (Core(Op::IAdd), 0),
            Op::GroupNonUniformFAdd => (Core(Op::FAdd), 0),
            Op::GroupNonUniformIMul => (Core(Op::IMul), 1),
            Op::GroupNonUniformFMul => (Core(Op::FMul), float(1.0)),
            Op::GroupNonUniformSMin => (Function::Glsl(Glsl::SMin), ones >> 1),
            Op::GroupNonUniformUMin => (Function::Glsl(Glsl::UMin), ones),
            Op::GroupNonUniformFMin => (Function::Glsl(Glsl::NMin), float(f64::INFINITY)),
            Op::GroupNonUniformSMax => (Function::Glsl(Glsl::SMax), scalar.sign_bit()),
            Op::GroupNonUniformUMax => (Function::Glsl(Glsl::UMax), 0),
            Op::GroupNonUniformFMax => (Function::Glsl(Glsl::NMax), float(f64::NEG_INFINITY)),
            Op::GroupNonUniformBitwiseAnd => (Core(Op::BitwiseAnd), ones),
            Op::GroupNonUniformBitwiseOr => (Core(Op::BitwiseOr), 0),
            Op::GroupNonUniformBitwiseXor => (Core(Op::BitwiseXor), 0),
            Op::GroupNonUniformLogicalAnd => (Core(Op::LogicalAnd), 1),
            Op::GroupNonUniformLogicalOr => (Core(Op::LogicalOr), 0),
            Op::GroupNonUniformLogicalXor => (Core(Op::LogicalNotEqual), 0),
            _ => return None,
        };
        self.members.iter().try_fold(identity, |total, other| {
            if !self.covers(me, id(other))? {
                return Some(total);
            }
            let args = [total, self.arg(other, 0, lane)?].map(|bits| Lane { scalar, bits });
            function.lane(scalar, &args).ok()
        })
    }
}
