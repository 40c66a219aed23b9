//! The types of random programs.

use std::rc::Rc;

use spvopt::rspirv::spirv::Decoration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int { width: u32, is_signed: bool },
    Float(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A vector, or with one lane a scalar.
    Lanes(Scalar, u32),
    /// Of 32-bit floats.
    Matrix {
        columns: u32,
        rows: u32,
    },
    Array(Rc<Type>, u32),
    /// An array of at least this length, which a specialization constant decides.
    OpenArray(Rc<Type>, u32),
    Struct(Rc<[Type]>),
    /// An array or struct as a buffer holds it, with strides and offsets.
    LaidOut(Rc<Type>),
    /// A struct around the content of a buffer, with the decoration that makes it a block.
    Block {
        content: Rc<Type>,
        decoration: Decoration,
        ends_in_runtime_array: bool,
    },
    Handle(Handle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Texture,
    Sampler,
    SampledImage,
    StorageImage,
}

pub const U32: Scalar = Scalar::Int { width: 32, is_signed: false };
pub const I32: Scalar = Scalar::Int { width: 32, is_signed: true };
pub const F32: Scalar = Scalar::Float(32);
pub const UINT: Type = Type::Lanes(U32, 1);
pub const FLOAT: Type = Type::Lanes(F32, 1);
pub const UVEC4: Type = Type::Lanes(U32, 4);
pub const VEC4: Type = Type::Lanes(F32, 4);
pub const BOOL: Type = Type::Lanes(Scalar::Bool, 1);

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { width, .. } | Self::Float(width) => width,
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int { .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// The integer of the same width.
    pub fn as_int(self, is_signed: bool) -> Self {
        Self::Int { width: self.width(), is_signed }
    }

    /// A number as a constant holds it: cut to the width, or for a float the bits of an `f64`.
    pub fn bits_of(self, number: i64) -> u64 {
        match self {
            Self::Float(_) => (number as f64).to_bits(),
            _ => number as u64 & u64::MAX >> (64 - self.width()),
        }
    }
}

impl Type {
    /// The scalar of a scalar, vector or matrix; anything else counts as one Boolean.
    pub fn scalar(&self) -> Scalar {
        match *self {
            Self::Lanes(scalar, _) => scalar,
            Self::Matrix { .. } => F32,
            _ => Scalar::Bool,
        }
    }

    pub fn is_lanes(&self) -> bool {
        matches!(self, Self::Lanes(..))
    }

    /// The scalar or vector with as many lanes of another scalar.
    pub fn with(&self, scalar: Scalar) -> Self {
        Self::Lanes(scalar, self.member_count().max(1))
    }

    pub fn member_count(&self) -> u32 {
        match self {
            Self::Void | Self::Handle(_) | Self::Lanes(_, 1) => 0,
            Self::Block { .. } => 1,
            Self::Lanes(_, count) | Self::Matrix { columns: count, .. } => *count,
            Self::Array(_, count) | Self::OpenArray(_, count) => *count,
            Self::Struct(members) => members.len() as u32,
            Self::LaidOut(plain) => plain.member_count(),
        }
    }

    pub fn member(&self, index: u32) -> Self {
        match self {
            Self::Void | Self::Handle(_) => Self::Void,
            Self::Block { content, .. } => Self::clone(content).laid_out(),
            Self::Lanes(scalar, _) => Self::Lanes(*scalar, 1),
            Self::Matrix { rows, .. } => Self::Lanes(F32, *rows),
            Self::Array(element, _) | Self::OpenArray(element, _) => Self::clone(element),
            Self::Struct(members) => members[index as usize].clone(),
            Self::LaidOut(plain) => plain.member(index).laid_out(),
        }
    }

    pub fn members(&self) -> impl Iterator<Item = Self> {
        (0..self.member_count()).map(|index| self.member(index))
    }

    pub fn contains(&self, part: &Self) -> bool {
        self == part
            || match self {
                Self::Struct(members) => members.iter().any(|member| member.contains(part)),
                _ => self.member_count() > 0 && self.member(0).contains(part),
            }
    }

    /// Its scalars, in order.
    pub fn leaves(&self) -> Vec<Scalar> {
        match *self {
            Self::Lanes(scalar, lanes) => vec![scalar; lanes as usize],
            _ => self.members().flat_map(|member| member.leaves()).collect(),
        }
    }

    pub fn has_floats(&self) -> bool {
        self.has_leaf(Scalar::is_float)
    }

    pub fn has_leaf(&self, test: impl Fn(Scalar) -> bool + Copy) -> bool {
        match *self {
            Self::Lanes(scalar, _) => test(scalar),
            _ => self.members().any(|member| member.has_leaf(test)),
        }
    }

    /// Whether a variable, parameter or result of this type can be kept within 16 bits.
    pub fn can_relax(&self) -> bool {
        match self {
            Self::Array(element, _) => element.scalar() == F32,
            _ => self.scalar().width() == 32,
        }
    }

    /// The matrix that it is, or is an array of.
    pub fn matrix(&self) -> Option<Self> {
        match self {
            Self::Matrix { .. } => Some(self.clone()),
            Self::Array(inner, _) | Self::LaidOut(inner) => inner.matrix(),
            _ => None,
        }
    }

    pub fn laid_out(self) -> Self {
        if matches!(self, Self::Array(..) | Self::Struct(_)) {
            Self::LaidOut(self.into())
        } else {
            self
        }
    }

    /// The bytes that it takes in a buffer. Each size is a power of two and its own alignment.
    pub fn stride(&self) -> u32 {
        let widest = self.members().map(|member| member.stride()).max();
        let bytes = widest.map_or(self.scalar().width() / 8, |it| it * self.member_count());
        bytes.next_power_of_two()
    }
}
