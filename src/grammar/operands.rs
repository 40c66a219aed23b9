//! Splits an instruction's words into operands.

use super::{Count, Enumeration, ExtSet, Kind, Op, Operand};

/// What an instruction's own words do not say about its layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Context {
    #[default]
    None,
    /// An `OpSwitch` on a 64-bit selector.
    WideSwitch,
    /// An extended instruction of this set.
    Set(ExtSet),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OperandError {
    #[error("an operand is missing")]
    Missing,
    #[error("it has more operands than it takes")]
    Surplus,
    #[error("a string has no terminating zero")]
    UnterminatedString,
    #[error("opcode {0} is not allowed in OpSpecConstantOp")]
    BadSpecOp(u32),
    #[error("{0:?} {1} is unknown")]
    UnknownEnumerant(Enumeration, u32),
    #[error("extended instruction {0} is unknown")]
    UnknownExtInst(u32),
}

impl OperandError {
    /// Whether the module may be right and merely newer than the grammar.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::UnknownEnumerant(..) | Self::UnknownExtInst(_))
    }
}

/// Calls `visit` with each operand in `inputs`, the words after the result type and the result.
///
/// Pairs arrive as their halves, and an enumerant's parameters follow it. An unknown enumerant is
/// an error only where it might have parameters.
#[inline]
pub fn walk_operands<'w>(
    op: Op,
    inputs: &'w [u32],
    context: Context,
    visit: impl FnMut(Kind, &'w [u32]),
) -> Result<(), OperandError> {
    let mut walk = Walk { rest: inputs, context, visit };
    walk.list(op.inputs())?;
    if walk.rest.is_empty() { Ok(()) } else { Err(OperandError::Surplus) }
}

struct Walk<'w, V> {
    rest: &'w [u32],
    context: Context,
    visit: V,
}

impl<'w, V: FnMut(Kind, &'w [u32])> Walk<'w, V> {
    fn list(&mut self, operands: &[Operand]) -> Result<(), OperandError> {
        for &Operand { kind, count } in operands {
            if count == Count::One || !self.rest.is_empty() {
                self.one(kind)?;
            }
            while count == Count::Any && !self.rest.is_empty() {
                self.one(kind)?;
            }
            if kind == Kind::ExtInst {
                break;
            }
        }
        Ok(())
    }

    /// Visits the next `len` words and returns the first.
    #[inline]
    fn take(&mut self, kind: Kind, len: usize) -> Result<u32, OperandError> {
        let (words, rest) = self.rest.split_at_checked(len).ok_or(OperandError::Missing)?;
        self.rest = rest;
        (self.visit)(kind, words);
        Ok(words[0])
    }

    #[inline]
    fn one(&mut self, kind: Kind) -> Result<(), OperandError> {
        match kind {
            Kind::Id | Kind::Integer | Kind::Float => self.take(kind, 1).map(drop),
            _ => self.compound(kind),
        }
    }

    fn compound(&mut self, kind: Kind) -> Result<(), OperandError> {
        match kind {
            Kind::String => {
                let last = self.rest.iter().position(|&word| has_zero_byte(word));
                self.take(kind, last.ok_or(OperandError::UnterminatedString)? + 1).map(drop)
            }
            Kind::Number => self.take(kind, self.rest.len().max(1)).map(drop),
            Kind::Case => {
                self.take(Kind::Number, 1 + usize::from(self.context == Context::WideSwitch))?;
                self.one(Kind::Id)
            }
            Kind::IdAndInteger => self.one(Kind::Id).and_then(|()| self.one(Kind::Integer)),
            Kind::IdAndId => self.one(Kind::Id).and_then(|()| self.one(Kind::Id)),
            Kind::ExtInst => self.extended_instruction(),
            Kind::SpecOp => self.spec_op(),
            Kind::Enum(enumeration) => self.enumerant(enumeration),
            _ => self.take(kind, 1).map(drop),
        }
    }

    fn extended_instruction(&mut self) -> Result<(), OperandError> {
        let number = self.take(Kind::ExtInst, 1)?;
        let Context::Set(set) = self.context else {
            return Err(OperandError::UnknownExtInst(number));
        };
        if set.is_non_semantic() {
            return self.list(&[Operand { kind: Kind::Id, count: Count::Any }]);
        }
        self.list(set.find(number).ok_or(OperandError::UnknownExtInst(number))?.operands)
    }

    fn spec_op(&mut self) -> Result<(), OperandError> {
        let code = self.take(Kind::SpecOp, 1)?;
        let is_plain = |operand: &Operand| matches!(operand.kind, Kind::Id | Kind::Integer);
        let op = Op::from_code(code).filter(|op| op.has_type() && op.inputs().iter().all(is_plain));
        self.list(op.ok_or(OperandError::BadSpecOp(code))?.inputs())
    }

    fn enumerant(&mut self, enumeration: Enumeration) -> Result<(), OperandError> {
        let mut value = self.take(Kind::Enum(enumeration), 1)?;
        if !enumeration.enumerants().has_parameters {
            return Ok(());
        }
        if !enumeration.is_mask() {
            return self.parameters(enumeration, value);
        }
        while value != 0 {
            self.parameters(enumeration, 1 << value.trailing_zeros())?;
            value &= value - 1;
        }
        Ok(())
    }

    fn parameters(&mut self, enumeration: Enumeration, value: u32) -> Result<(), OperandError> {
        let entry = enumeration.find(value);
        self.list(entry.ok_or(OperandError::UnknownEnumerant(enumeration, value))?.operands)
    }
}

/// The bytes of the string that starts `words`. They need not be UTF-8.
pub fn decode_string(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

/// The words of a string, with its terminating zero and padding.
pub fn encode_string(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(4).map(word).chain(bytes.len().is_multiple_of(4).then_some(0))
}

/// One test for all four bytes, since embedded source makes strings long. Subtracting one sets a
/// byte's top bit anew only if that byte, or one below it, was zero.
fn has_zero_byte(word: u32) -> bool {
    word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0
}
