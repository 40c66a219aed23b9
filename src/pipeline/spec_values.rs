//! Specialization constants and their values, as the library's users see them.

use std::fmt;

use super::{Error, ErrorKind};
use crate::eval;
use crate::passes::specialize::ValueType;
use crate::text::NumberType;

/// A specialization constant of a module. It displays as `NAME (id 3)`, or as `3` without a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its `OpName`.
    pub name: Option<String>,
    /// Its type.
    pub ty: SpecType,
    /// The bits of its default, extended with zeros. A boolean's are 0 or 1.
    pub default_bits: u64,
    pub(crate) value_type: ValueType,
}

/// The type of a [`SpecConstant`]. Widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecType {
    /// A boolean.
    Bool,
    /// A signed integer of this width.
    Int(u32),
    /// An unsigned integer of this width.
    Uint(u32),
    /// A float of this width.
    Float(u32),
}

/// Which constant a value is for. Made from a `u32` or a string.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecKey {
    /// Its `SpecId`.
    Id(u32),
    /// Its `OpName`.
    Name(String),
}

/// A value for a constant. Made from a `bool`, any integer or any float.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a boolean.
    Bool(bool),
    /// For any integer type that holds it.
    Int(i128),
    /// For any float type. It is rounded, and must not overflow.
    Float(f64),
    /// For any type: `true`, `false`, a number as in assembly text, or raw bits as `!0x3f800000`.
    Text(String),
    /// For any type of this size, in the host's byte order. A boolean takes four bytes.
    Bytes(Vec<u8>),
}

/// Where a constant's value is in a block of data. Laid out as `VkSpecializationMapEntry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct SpecMapEntry {
    /// The constant's `SpecId`.
    pub constant_id: u32,
    /// In bytes.
    pub offset: u32,
    /// In bytes.
    pub size: usize,
}

/// The values of one variant. They are checked against the module when the variant is made.
///
/// ```
/// let values = spvopt::SpecValues::new().set("USE_FOG", true).set(3, 0.5).freeze(true);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpecValues {
    /// Values from map entries, whose ids the module need not have.
    pub(super) offered: Vec<(u32, SpecValue)>,
    pub(super) given: Vec<(SpecKey, SpecValue)>,
    pub(super) freezes: bool,
}

impl SpecValues {
    /// No values: every constant stays open.
    pub fn new() -> Self {
        Self::default()
    }

    /// Values in the shape of `VkSpecializationInfo`. As in Vulkan, ids that the module lacks are
    /// ignored.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] for an entry that lies outside `data`.
    pub fn from_map_entries(entries: &[SpecMapEntry], data: &[u8]) -> Result<Self, Error> {
        let read = |&SpecMapEntry { constant_id, offset, size }: &SpecMapEntry| {
            let bytes = data.get(offset as usize..).and_then(|rest| rest.get(..size));
            let outside = || {
                let place = format!("{size} bytes at offset {offset}");
                let cause = format!("{place} are outside the {} bytes of data", data.len());
                Error::new(ErrorKind::Usage, format!("constant {constant_id}: {cause}"))
            };
            Ok((constant_id, SpecValue::Bytes(bytes.ok_or_else(outside)?.to_vec())))
        };
        Ok(Self { offered: entries.iter().map(read).collect::<Result<_, _>>()?, ..Self::new() })
    }

    /// Gives a constant, named by its id or its name, a value. The last one given counts.
    #[must_use]
    pub fn set(mut self, key: impl Into<SpecKey>, value: impl Into<SpecValue>) -> Self {
        self.given.push((key.into(), value.into()));
        self
    }

    /// Whether the constants without a value are fixed at their defaults, or stay open.
    #[must_use]
    pub fn freeze(self, freezes: bool) -> Self {
        Self { freezes, ..self }
    }
}

impl SpecConstant {
    pub(super) fn new(id: u32, name: Option<String>, value_type: ValueType, bits: u64) -> Self {
        let ty = match value_type {
            ValueType::Bool => SpecType::Bool,
            ValueType::Number(NumberType::Int { width, is_signed: true }) => SpecType::Int(width),
            ValueType::Number(NumberType::Int { width, .. }) => SpecType::Uint(width),
            ValueType::Number(float) => SpecType::Float(float.width()),
        };
        Self { id, name, ty, default_bits: value_type.truncate(bits), value_type }
    }

    /// The default as text, which [`SpecValue::Text`] takes back.
    pub fn default_text(&self) -> String {
        self.value_type.print(self.default_bits)
    }

    /// The bits that a value has in this constant's type.
    pub(super) fn encode(&self, value: &SpecValue) -> Result<u64, Error> {
        let ty = self.value_type;
        let bits = match (value, self.ty) {
            (&SpecValue::Bool(value), SpecType::Bool) => Some(value.into()),
            (&SpecValue::Int(value), SpecType::Int(width)) => {
                matches!(value >> (width - 1), 0 | -1).then_some(ty.truncate(value as u64))
            }
            (&SpecValue::Int(value), SpecType::Uint(width)) => {
                (value >> width == 0).then_some(value as u64)
            }
            (&SpecValue::Float(value), SpecType::Float(_)) => encode_float(ty, value),
            (SpecValue::Text(text), _) => ty.parse(text),
            (SpecValue::Bytes(bytes), _) if bytes.len() == ty.width().div_ceil(8) as usize => {
                let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
                Some(match cfg!(target_endian = "big") {
                    true => bytes.iter().fold(0, append),
                    false => bytes.iter().rev().fold(0, append),
                })
            }
            _ => None,
        };
        let bits = bits.map(|bits| if ty == ValueType::Bool { bits.min(1) } else { bits });
        bits.ok_or_else(|| {
            let cause = format!("constant {self} is of type {ty}, and {value} does not fit it");
            Error::new(ErrorKind::Usage, cause)
        })
    }
}

fn encode_float(ty: ValueType, value: f64) -> Option<u64> {
    let width = ty.width();
    let ieee = NumberType::declared_by(crate::grammar::Op::TypeFloat, &[width]);
    if ieee.map(ValueType::Number) != Some(ty) {
        return ty.parse(&value.to_string());
    }
    let bits = eval::from_f64(value, width as u8);
    (eval::to_f64(bits, width as u8).is_finite() == value.is_finite()).then_some(bits)
}

impl fmt::Display for SpecConstant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{} (id {})", name.escape_debug(), self.id),
            None => self.id.fmt(f),
        }
    }
}

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => write!(f, "the integer {value}"),
            Self::Float(value) => write!(f, "the float {value:?}"),
            Self::Text(text) => write!(f, "`{text}`"),
            Self::Bytes(bytes) => write!(f, "a value of {} bytes", bytes.len()),
        }
    }
}

macro_rules! conversions {
    ($target:ident::$variant:ident from $($source:ty),+) => {$(
        impl From<$source> for $target {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

conversions!(SpecKey::Id from u32);
conversions!(SpecKey::Name from &str, String);
conversions!(SpecValue::Bool from bool);
conversions!(SpecValue::Int from i8, i16, i32, i64, u8, u16, u32, u64);
conversions!(SpecValue::Float from f32, f64);
