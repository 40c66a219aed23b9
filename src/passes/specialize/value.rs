//! The types that a specialization constant can have, and how values are spelled in them.

use std::fmt;

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{Type, View};
use crate::text::NumberType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Bool,
    Number(NumberType),
}

impl ValueType {
    pub fn of(view: &impl View, ty: Type) -> Option<Self> {
        match view.op(ty) {
            Op::TypeBool => Some(Self::Bool),
            op => NumberType::declared_by(op, view.literals(ty)).map(Self::Number),
        }
    }

    /// A boolean is as wide as a `VkBool32`.
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 32,
            Self::Number(number) => number.width(),
        }
    }

    /// Clears the bits past the type's width.
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.width())
    }

    /// Fills the bits past the type's width as the binary form wants them.
    pub fn extend(self, bits: u64) -> u64 {
        let spare = 64 - self.width();
        match self {
            Self::Number(NumberType::Int { is_signed: true, .. }) => {
                ((bits << spare) as i64 >> spare) as u64
            }
            _ => self.truncate(bits),
        }
    }

    /// The operand words of a constant with these low bits.
    pub fn literal(self, bits: u64) -> SmallVec<[u32; 2]> {
        let bits = self.extend(bits);
        let count = if self == Self::Bool { 0 } else { self.width().div_ceil(32) };
        SmallVec::from_slice(&[bits as u32, (bits >> 32) as u32][..count as usize])
    }

    /// Reads `true`, `false`, a number as the assembler does, or raw bits as `!0x3f800000`.
    pub fn parse(self, text: &str) -> Option<u64> {
        if let Some(digits) = text.strip_prefix("!0x") {
            // A narrow integer may come extended to a word.
            let bits = u64::from_str_radix(digits, 16).ok()?;
            let fits = bits == self.truncate(bits) || bits == self.extend(bits) & 0xffff_ffff;
            return fits.then(|| self.truncate(bits));
        }
        match (self, text.to_ascii_lowercase().as_str()) {
            (Self::Bool, "true" | "1") => Some(1),
            (Self::Bool, "false" | "0") => Some(0),
            (Self::Bool, _) => None,
            (Self::Number(number), _) => {
                let words = number.parse(text)?;
                let high = words.get(1).copied().unwrap_or(0);
                Some(self.truncate(u64::from(high) << 32 | u64::from(words[0])))
            }
        }
    }

    /// Text that [`Self::parse`] reads as these bits.
    pub fn print(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::Number(number) => {
                number.print(&self.literal(bits)).unwrap_or_else(|| format!("!{bits:#x}"))
            }
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Number(number) => f.write_str(&number.name()),
        }
    }
}
