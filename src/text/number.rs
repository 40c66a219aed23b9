//! Numeric literals, whose spelling and size depend on their type.

use std::fmt;

use smallvec::SmallVec;

use super::float::FloatFormat;
use crate::grammar::Op;

/// A literal's words, lowest first.
pub type Literal = SmallVec<[u32; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Int { width: u32, is_signed: bool },
    Float(FloatFormat),
}

impl NumberType {
    pub const WORD: Self = Self::Int { width: 32, is_signed: false };
    pub const SIGNED_WORD: Self = Self::Int { width: 32, is_signed: true };
    pub const SINGLE: Self = Self::Float(FloatFormat::SINGLE);

    /// The type that an instruction declares, if literals can be written in it.
    pub fn declared_by(op: Op, inputs: &[u32]) -> Option<Self> {
        match (op, inputs) {
            (Op::TypeInt, &[width @ 1..=64, sign]) => {
                Some(Self::Int { width, is_signed: sign != 0 })
            }
            (Op::TypeFloat, _) => FloatFormat::of_type(inputs).map(Self::Float),
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Int { width, .. } => width,
            Self::Float(format) => format.width(),
        }
    }

    /// `None` if the text is no number of this type.
    pub fn parse(self, text: &str) -> Option<Literal> {
        let bits = match self {
            Self::Int { width, is_signed } => parse_integer(text, width, is_signed)?,
            Self::Float(format) => format.parse(text)?,
        };
        let words = [bits as u32, (bits >> 32) as u32];
        Some(Literal::from_slice(&words[..self.width().div_ceil(32) as usize]))
    }

    /// `None` if no literal stands for these words, as when the unused bits are wrong.
    pub fn print(self, words: &[u32]) -> Option<String> {
        let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        let text = match self {
            Self::Int { width, is_signed: true } => sign_extend(bits, width).to_string(),
            Self::Int { .. } => bits.to_string(),
            Self::Float(format) => format.print(bits),
        };
        (self.parse(&text)?.as_slice() == words).then_some(text)
    }

    /// The friendly name, after OpenCL C.
    pub fn name(self) -> String {
        match self {
            Self::Float(format) => format.type_name().to_owned(),
            Self::Int { width, is_signed } => {
                let prefix = if is_signed { "" } else { "u" };
                match width {
                    8 => format!("{prefix}char"),
                    16 => format!("{prefix}short"),
                    32 => format!("{prefix}int"),
                    64 => format!("{prefix}long"),
                    _ if is_signed => format!("i{width}"),
                    _ => format!("u{width}"),
                }
            }
        }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Int { is_signed: true, .. } => "signed integer",
            Self::Int { .. } => "unsigned integer",
            Self::Float(_) => "float",
        };
        write!(f, "{}-bit {kind}", self.width())
    }
}

fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// Reads C's decimal, hexadecimal and octal. Hexadecimal may also spell a negative number's bits.
fn parse_integer(text: &str, width: u32, is_signed: bool) -> Option<u64> {
    let is_negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let sign_bit = 1 << (width - 1);
    if is_negative {
        (is_signed && magnitude <= sign_bit).then_some(magnitude.wrapping_neg())
    } else if is_signed && radix != 16 {
        (magnitude < sign_bit).then_some(magnitude)
    } else {
        let bits = if is_signed { sign_extend(magnitude, width) as u64 } else { magnitude };
        (magnitude.unbounded_shr(width) == 0).then_some(bits)
    }
}
