//! Types, with their two layouts: in cells, and in the bytes of a buffer.

use std::rc::Rc;

use crate::eval::{MAX_LANES, Scalar, Shape};
use crate::grammar::spirv::StorageClass;
use crate::interpret::place::ELEMENT;
use crate::interpret::program::Leaf;

/// How many elements of a cooperative matrix each invocation holds.
pub const COOPERATIVE_LANES: u32 = 2;

pub struct Type {
    pub id: u32,
    pub kind: Kind,
    /// Saturates; such a type can lie in a buffer, but is never loaded whole.
    pub cells: u32,
    /// The bytes that it takes where no decoration says.
    pub size: u64,
    /// One, except in kernels, whose types are laid out as in C.
    pub align: u64,
    pub depth: u32,
    pub has_relaxed_member: bool,
}

pub enum Kind {
    Scalar(Scalar),
    Handle,
    Pointer {
        class: Option<StorageClass>,
        /// `None` for an untyped pointer.
        pointee: Option<u32>,
        stride: Option<u32>,
    },
    /// A runtime array has a count of zero.
    Sequence {
        role: Role,
        element: Rc<Type>,
        count: u32,
        stride: u64,
    },
    /// Also void, and a sampled image as its image and its sampler.
    Struct(Vec<Part>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Vector,
    Matrix,
    Array,
    Cooperative,
}

/// A member's decorations, which hold for the matrices and their columns within it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    pub stride: Option<u32>,
    pub is_row_major: bool,
}

/// A member or an element, and where it starts in its parent.
#[derive(Clone)]
pub struct Part {
    pub ty: Rc<Type>,
    pub cell: u32,
    pub byte: u64,
    pub matrix: MatrixLayout,
    pub is_relaxed: bool,
}

impl Type {
    pub fn shape(&self) -> Option<Shape> {
        match &self.kind {
            &Kind::Scalar(scalar) => Some(Shape { scalar, rows: 1, columns: 1 }),
            Kind::Sequence { role, element, count, .. } if *role != Role::Array => {
                let count = u8::try_from(*count).ok().filter(|&count| count > 0)?;
                let inner = element.shape().filter(|inner| inner.columns == 1)?;
                match inner.rows {
                    1 => Some(Shape { rows: count, ..inner }),
                    _ => Some(Shape { columns: count, ..inner }),
                }
            }
            _ => None,
        }
    }

    pub fn count(&self) -> u32 {
        match &self.kind {
            Kind::Sequence { count, .. } => *count,
            Kind::Struct(members) => members.len() as u32,
            _ => 0,
        }
    }

    /// A member, or any element: one past the end too, which gives the strides.
    pub fn part(&self, index: u32, matrix: MatrixLayout) -> Option<Part> {
        let (role, element, stride) = match &self.kind {
            Kind::Struct(members) => return members.get(index as usize).cloned(),
            Kind::Sequence { role, element, stride, .. } => (*role, element, *stride),
            _ => return None,
        };
        let scalar_size = || element.shape().map(|shape| shape.scalar.width().div_ceil(8).into());
        let stride = match (role, matrix.is_row_major) {
            (Role::Matrix, false) | (Role::Vector, true) => matrix.stride.map(u64::from),
            (Role::Matrix, true) | (Role::Vector, false) => scalar_size(),
            _ => None,
        }
        .unwrap_or(stride);
        let (cell, byte) = (element.cells.saturating_mul(index), stride.wrapping_mul(index.into()));
        Some(Part { ty: element.clone(), cell, byte, matrix, is_relaxed: false })
    }

    /// Calls `visit` with the indices, the byte offset and the content of each cell.
    pub fn walk(
        &self,
        (byte, matrix): (u64, MatrixLayout),
        path: &mut Vec<u64>,
        visit: &mut impl FnMut(&[u64], u64, Leaf),
    ) {
        match self.kind {
            Kind::Scalar(scalar) => visit(path, byte, Leaf::Number(scalar)),
            Kind::Handle => visit(path, byte, Leaf::Handle),
            Kind::Pointer { .. } => visit(path, byte, Leaf::Pointer),
            _ if self.cells == 0 => {}
            _ => {
                for index in 0..self.count() {
                    let Some(part) = self.part(index, matrix) else { continue };
                    path.push(index.into());
                    part.ty.walk((byte.wrapping_add(part.byte), part.matrix), path, visit);
                    path.pop();
                }
            }
        }
    }

    /// A bound on the work of [`Self::walk`].
    pub fn walk_cost(&self) -> u64 {
        u64::from(self.cells) * u64::from(1 + self.depth / 4)
    }

    pub fn is_long_vector(&self) -> bool {
        matches!(self.kind, Kind::Sequence { role: Role::Vector, count, .. } if count as usize > MAX_LANES)
    }

    /// The type of a pointer that an instruction gives a pointee.
    pub fn pointing_to(&self, pointee: u32) -> Option<Self> {
        let Kind::Pointer { class, stride, .. } = self.kind else { return None };
        Some(Self { kind: Kind::Pointer { class, pointee: Some(pointee), stride }, ..*self })
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::Sequence { role: Role::Array, .. })
    }

    /// Whether each element is a buffer, an image or a sampler of its own.
    pub fn is_descriptor_array(&self) -> bool {
        matches!(&self.kind, Kind::Sequence { element, .. } if element.size >= ELEMENT || element.is_descriptor_array())
    }

    pub fn holds_handles(&self) -> bool {
        match &self.kind {
            Kind::Sequence { element, .. } => element.holds_handles(),
            Kind::Struct(members) => members.first().is_some_and(|first| first.ty.holds_handles()),
            kind => matches!(kind, Kind::Handle),
        }
    }
}
