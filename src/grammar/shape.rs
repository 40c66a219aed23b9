//! A digest of an opcode's operands, which spares the common instructions a walk of the grammar.

use super::opcodes::Facts;
use super::{Class, Count, Effect, Kind, Op, Operand};

/// Inputs are *plain* when they are some ids and then some numbers, with no enumerant or string.
/// Their length alone then shows that they are well formed.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub has_type: bool,
    pub has_result: bool,
    /// Every well-formed instruction is plain.
    is_always_plain: bool,
    /// The lengths of plain inputs. There are none if the least is more than the most.
    min_inputs: u8,
    max_inputs: u16,
    max_ids: u16,
}

const UNLIMITED: u16 = u16::MAX;

impl Shape {
    pub(super) const fn of(mut operands: &[Operand]) -> Self {
        let (mut has_type, mut has_result, mut ids, mut inputs) = (false, false, 0, 0);
        while let [Operand { kind, count: Count::One }, rest @ ..] = operands {
            match kind {
                Kind::ResultType => has_type = true,
                Kind::Result => has_result = true,
                Kind::Id if ids == inputs => (ids, inputs) = (ids + 1, inputs + 1),
                Kind::Integer => inputs += 1,
                _ => break,
            }
            operands = rest;
        }
        let (min, max_inputs, max_ids) = match operands {
            [Operand { kind: Kind::Id, count: Count::Any }] if ids == inputs => {
                (inputs, UNLIMITED, UNLIMITED)
            }
            [Operand { kind: Kind::Integer, count: Count::Any }] => (inputs, UNLIMITED, ids),
            [Operand { kind: Kind::Number, count: Count::One }] => (inputs + 1, UNLIMITED, ids),
            [Operand { count: Count::One, .. }, ..] => (1, 0, 0),
            _ => (inputs, inputs, ids),
        };
        let is_always_plain = operands.is_empty() || max_inputs == UNLIMITED;
        Self { has_type, has_result, is_always_plain, min_inputs: min as u8, max_inputs, max_ids }
    }

    /// Splits the inputs into ids and literals, if they are plain.
    #[inline]
    pub fn split(self, inputs: &[u32]) -> Option<(&[u32], &[u32])> {
        let is_plain = (self.min_inputs.into()..=self.max_inputs.into()).contains(&inputs.len());
        is_plain.then(|| inputs.split_at(inputs.len().min(self.max_ids.into())))
    }
}

impl Op {
    /// As [`Shape::split`], for a caller that does not check a variable's storage class.
    #[inline]
    pub fn split_plain(self, inputs: &[u32]) -> Option<(&[u32], &[u32])> {
        let is_bare_variable = || self == Op::Variable && inputs.len() == 1;
        self.shape().split(inputs).or_else(|| is_bare_variable().then_some((&[], inputs)))
    }

    /// Whether all of its ids always come before all of its literals.
    #[inline]
    pub fn takes_literals_last(self) -> bool {
        self.shape().is_always_plain
    }
}

/// What the reader's fast path takes of an opcode that only computes, loads, stores or declares a
/// variable: its shape, cut down to four ids and four literals.
#[derive(Clone, Copy)]
pub struct FastPath {
    pub op: Op,
    pub effect: Effect,
    /// It then has a result type too.
    pub has_result: bool,
    min_inputs: u8,
    max_inputs: u8,
    max_ids: u8,
}

/// By the opcode's number in the binary. The common ones are all low.
static FAST_PATHS: [Option<FastPath>; 256] = {
    let (mut paths, mut index) = ([None; 256], 0);
    while let code @ ..256 = Facts::of(Op::ALL[index]).code {
        paths[code as usize] = FastPath::derive(Op::ALL[index]);
        index += 1;
    }
    paths
};

impl FastPath {
    const fn derive(op: Op) -> Option<Self> {
        let Facts { class, effect, shape, .. } = Facts::of(op);
        let (min, ids) = (shape.min_inputs, shape.max_ids as u8);
        let (min_inputs, max_inputs, max_ids) = match (op, shape.max_inputs, shape.max_ids) {
            (Op::Variable, ..) => (1, 1, 0),
            // Its number stands among the ids, and the reader takes it out.
            (Op::ExtInst, ..) => (3, 5, 4),
            (Op::Nop, ..) => return None,
            _ if !matches!(class, Class::Code | Class::Undef) => return None,
            _ if effect as u8 > Effect::Writes as u8 => return None,
            (_, _, UNLIMITED) => (min, 4, 4),
            (_, max, ..=4) if max > ids as u16 + 4 => (min, ids + 4, ids),
            (_, max, ..=4) => (min, max as u8, ids),
            _ => return None,
        };
        Some(Self { op, effect, has_result: shape.has_result, min_inputs, max_inputs, max_ids })
    }

    #[inline]
    pub fn of(code: u32) -> Option<Self> {
        *FAST_PATHS.get(code as usize)?
    }

    /// The numbers of ids and of literals, if an instruction of `length` words fits.
    #[inline]
    pub fn split(self, length: u32) -> Option<(u32, u32)> {
        let inputs = length.wrapping_sub(1 + 2 * u32::from(self.has_result));
        let ids = inputs.min(self.max_ids.into());
        let fits = (self.min_inputs.into()..=self.max_inputs.into()).contains(&inputs);
        fits.then_some((ids, inputs - ids))
    }
}
