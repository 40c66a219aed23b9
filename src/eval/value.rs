//! Scalars, vectors and matrices as raw bits.

use super::{Evaluated, require, to_f64};

/// The lanes of a 4 x 4 matrix.
pub const MAX_LANES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Int {
        width: u8,
        signed: bool,
    },
    /// IEEE 754, of 16, 32 or 64 bits.
    Float {
        width: u8,
    },
}

impl Scalar {
    #[inline]
    pub fn width(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Int { width, .. } | Self::Float { width } => width,
        }
    }

    /// The bits that a value of this type occupies.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width().clamp(1, 64))
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int { .. })
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float { .. })
    }

    pub fn is_supported(self) -> bool {
        matches!(
            self,
            Self::Bool
                | Self::Int { width: 8 | 16 | 32 | 64, .. }
                | Self::Float { width: 16 | 32 | 64 }
        )
    }
}

/// A scalar is 1 x 1, and a vector has one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
}

impl Shape {
    #[inline]
    pub fn lanes(self) -> usize {
        usize::from(self.rows) * usize::from(self.columns)
    }

    pub fn is_supported(self) -> bool {
        self.scalar.is_supported() && (1..=MAX_LANES).contains(&self.lanes())
    }
}

/// Lanes are column-major and zero-extended; a boolean is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub shape: Shape,
    pub lanes: [u64; MAX_LANES],
}

impl Value {
    /// A value from exactly as many lanes as `shape` has.
    pub(super) fn collect(shape: Shape, bits: impl IntoIterator<Item = u64>) -> Evaluated<Self> {
        let mut bits = bits.into_iter();
        let mut lanes = [0; MAX_LANES];
        let filled = lanes.iter_mut().zip(&mut bits).map(|(lane, bits)| *lane = bits).count();
        require(filled == shape.lanes() && bits.next().is_none())?;
        Ok(Self { shape, lanes })
    }

    pub(super) fn bits(&self) -> &[u64] {
        &self.lanes[..self.shape.lanes()]
    }

    pub(super) fn lane(&self, index: usize) -> Lane {
        Lane { scalar: self.shape.scalar, bits: self.lanes[index] }
    }
}

/// One scalar of a supported type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Lane {
    /// The bits read as a signed integer, whatever the type's own signedness.
    #[inline]
    pub fn signed(self) -> i64 {
        let spare = 64 - self.scalar.width().clamp(1, 64);
        (self.bits << spare) as i64 >> spare
    }

    #[inline]
    pub fn float(self) -> f64 {
        to_f64(self.bits, self.scalar.width())
    }
}
