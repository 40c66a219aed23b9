//! Types as small summaries, copied into every value so that most rules need one look-up.

use std::fmt;

use bitflags::bitflags;

use crate::grammar::spirv::StorageClass;

pub type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// What has no type: a label, a string, an undefined id.
    None,
    Void,
    Scalar,
    Vector,
    Matrix,
    Array,
    RuntimeArray,
    Struct,
    Pointer,
    Function,
    Image,
    Sampler,
    SampledImage,
    /// A cooperative matrix, a long vector or a tensor. Only full mode checks arithmetic on these.
    Cooperative,
    Opaque,
}

bitflags! {
    /// The kind of a scalar, or a set of kinds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Scalar: u8 {
        const BOOL = 1;
        const SIGNED = 2;
        const UNSIGNED = 4;
        const FLOAT = 8;
        const INT = 2 | 4;
        const NUMBER = 2 | 4 | 8;
    }

    /// What a type is or contains, not looking through pointers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Holds: u8 {
        /// An 8-bit number that the module's capabilities allow only in storage.
        const STORAGE_8 = 1;
        const STORAGE_16 = 2;
        const STORAGE_ONLY = 1 | 2;
        const BOOL = 4;
        const RUNTIME_ARRAY = 8;
        const LOGICAL_POINTER = 16;
        /// An image or a sampler.
        const HANDLE = 32;
        /// A float that is not IEEE 754's. Only in full mode.
        const ENCODED = 64;
        /// Only in full mode.
        const ACCELERATION_STRUCTURE = 128;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ty {
    pub id: Id,
    /// The component, column, element, pointee, sampled or returned type. Zero if untyped.
    pub inner: Id,
    /// A pointer's storage class.
    pub storage: u16,
    pub form: Form,
    /// Empty unless this is a scalar or a vector.
    pub scalar: Scalar,
    /// The bits of a scalar or of a vector's component.
    pub width: u8,
    /// One for a scalar, the components of a vector, the columns of a matrix.
    pub lanes: u8,
    pub holds: Holds,
    /// How many structs are nested directly in each other.
    pub struct_depth: u8,
}

impl Ty {
    pub const NONE: Self = Self {
        id: 0,
        inner: 0,
        storage: 0,
        form: Form::None,
        scalar: Scalar::empty(),
        width: 0,
        lanes: 0,
        holds: Holds::empty(),
        struct_depth: 0,
    };

    pub fn is_pointer(&self) -> bool {
        self.form == Form::Pointer
    }

    pub fn is_logical_pointer(&self) -> bool {
        self.is_pointer() && self.holds.contains(Holds::LOGICAL_POINTER)
    }

    pub fn is_array(&self) -> bool {
        matches!(self.form, Form::Array | Form::RuntimeArray)
    }

    pub fn is_handle(&self) -> bool {
        matches!(self.form, Form::Image | Form::Sampler | Form::SampledImage)
    }

    pub fn is_storage_only(&self) -> bool {
        self.holds.intersects(Holds::STORAGE_ONLY)
    }

    #[inline]
    pub fn points_into(&self, class: StorageClass) -> bool {
        self.is_pointer() && u32::from(self.storage) == class as u32
    }

    pub fn storage_class(&self) -> Option<StorageClass> {
        StorageClass::from_u32(self.storage.into()).filter(|_| self.is_pointer())
    }

    /// A vector's component type, or the type itself.
    pub fn component(&self) -> Id {
        if self.form == Form::Vector { self.inner } else { self.id }
    }

    #[inline]
    pub fn is(&self, pattern: Pattern) -> bool {
        pattern.scalar.intersects(self.scalar)
            && (pattern.lanes.0..=pattern.lanes.1).contains(&self.lanes)
            && (pattern.width.0..=pattern.width.1).contains(&self.width)
    }
}

/// A set of scalar and vector types, which can describe itself in a message.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    scalar: Scalar,
    lanes: (u8, u8),
    width: (u8, u8),
}

pub const BOOL: Pattern = Pattern::of(Scalar::BOOL);
pub const INT: Pattern = Pattern::of(Scalar::INT);
pub const UINT: Pattern = Pattern::of(Scalar::UNSIGNED);
pub const FLOAT: Pattern = Pattern::of(Scalar::FLOAT);
pub const NUMBER: Pattern = Pattern::of(Scalar::NUMBER);
pub const ANY: Pattern = Pattern::of(Scalar::all());
pub const BOOL_OR_INT: Pattern = Pattern::of(Scalar::BOOL.union(Scalar::INT));
pub const INT32: Pattern = INT.bits(32).scalar();

impl Pattern {
    const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: (1, u8::MAX), width: (0, u8::MAX) }
    }

    pub fn takes_vectors(self) -> bool {
        self.lanes.1 > 1
    }

    pub fn fewest_lanes(self) -> u8 {
        self.lanes.0
    }

    pub const fn scalar(self) -> Self {
        self.lanes(1)
    }

    pub const fn vector(self) -> Self {
        self.at_least(2)
    }

    pub const fn lanes(self, lanes: u8) -> Self {
        Self { lanes: (lanes, lanes), ..self }
    }

    pub const fn at_least(self, lanes: u8) -> Self {
        Self { lanes: (lanes, u8::MAX), ..self }
    }

    pub const fn at_most(self, lanes: u8) -> Self {
        Self { lanes: (self.lanes.0, lanes), ..self }
    }

    pub const fn bits(self, width: u8) -> Self {
        Self { width: (width, width), ..self }
    }

    pub const fn at_least_bits(self, width: u8) -> Self {
        Self { width: (width, u8::MAX), ..self }
    }

    pub const fn at_most_bits(self, width: u8) -> Self {
        Self { width: (0, width), ..self }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.scalar {
            Scalar::BOOL => "a boolean ",
            Scalar::INT => "an integer ",
            Scalar::UNSIGNED => "an unsigned integer ",
            Scalar::FLOAT => "a float ",
            Scalar::NUMBER => "a numeric ",
            kinds if kinds.is_all() => "a ",
            _ => "a boolean or integer ",
        })?;
        match self.lanes {
            (1, 1) => write!(f, "scalar"),
            (..=1, u8::MAX) => write!(f, "scalar or vector"),
            (2, u8::MAX) => write!(f, "vector"),
            (least, u8::MAX) => write!(f, "vector of at least {least} components"),
            (least, most) if least == most => write!(f, "vector of {most} components"),
            (least, most) => write!(f, "value of {least} to {most} components"),
        }?;
        match self.width {
            (0, u8::MAX) => Ok(()),
            (0, most) => write!(f, ", at most {most} bits wide"),
            (least, u8::MAX) => write!(f, ", at least {least} bits wide"),
            (width, _) => write!(f, ", {width} bits wide"),
        }
    }
}
