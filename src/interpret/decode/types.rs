//! Types, with their two layouts: in cells, and in the bytes of a buffer.

use std::rc::Rc;

use super::{Decoder, malformed};
use crate::binary::RawInst;
use crate::eval::{MAX_LANES, Scalar, Shape};
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::grammar::{Flags, Op};
use crate::interpret::place::ELEMENT;
use crate::interpret::program::{Leaf, Stop, unmodelled};

/// Types are walked by recursion. The specification's limit for structs is 255.
const MAX_DEPTH: u32 = 300;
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
    align: u64,
    depth: u32,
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
    stride: Option<u32>,
    is_row_major: bool,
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

impl Decoder<'_> {
    pub(super) fn declare_type(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let id = inst.result;
        let integer = |width: u32, signed| Scalar::Int { width: width.min(128) as u8, signed };
        let kind = match (inst.op, inst.inputs) {
            (Op::TypeVoid, _) => Kind::Struct(Vec::new()),
            (Op::TypeBool, _) => Kind::Scalar(Scalar::Bool),
            (Op::TypeInt, &[width, signed]) => Kind::Scalar(integer(width, signed != 0)),
            (Op::TypeFloat, &[width]) => {
                Kind::Scalar(Scalar::Float { width: width.min(128) as u8 })
            }
            // Another encoding than IEEE's is mere bits, on which arithmetic is opaque.
            (Op::TypeFloat, &[width, _]) => Kind::Scalar(integer(width.max(8), false)),
            (Op::TypeVector, &[element, count]) => {
                self.sequence(id, Role::Vector, element, count)?
            }
            (Op::TypeMatrix, &[column, count]) => self.sequence(id, Role::Matrix, column, count)?,
            (Op::TypeArray | Op::TypeVectorIdEXT, &[element, length]) => {
                let role = if inst.op == Op::TypeArray { Role::Array } else { Role::Vector };
                let count = self.constant(length)?.min(u32::MAX.into());
                self.sequence(id, role, element, count as u32)?
            }
            (Op::TypeRuntimeArray, &[element]) => self.sequence(id, Role::Array, element, 0)?,
            (op, &[element, ..]) if op.has(Flags::COOPERATIVE_MATRIX) => {
                self.sequence(id, Role::Cooperative, element, COOPERATIVE_LANES)?
            }
            (Op::TypeStruct, members) => self.structure(id, members)?,
            (Op::TypeSampledImage, &[image]) => self.structure(id, &[image, image])?,
            (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ref pointee @ ..]) => {
                Kind::Pointer {
                    class: StorageClass::from_u32(class),
                    pointee: pointee.first().copied(),
                    stride: self.source.decoration(id, Decoration::ArrayStride),
                }
            }
            _ => Kind::Handle,
        };
        let (cells, size, depth) = match &kind {
            Kind::Scalar(scalar) if !scalar.is_supported() => return unmodelled("an odd width"),
            Kind::Scalar(scalar) if self.entry.is_kernel() => {
                (1, scalar.width().div_ceil(8).into(), 0)
            }
            Kind::Scalar(_) | Kind::Pointer { .. } => (1, 8, 0),
            Kind::Handle => (1, ELEMENT, 0),
            Kind::Sequence { element, count, stride, .. } => {
                let size = stride.wrapping_mul((*count).into());
                (element.cells.saturating_mul(*count), size, element.depth + 1)
            }
            Kind::Struct(members) => {
                let last = members.last();
                let cells = last.map_or(0, |last| last.cell.saturating_add(last.ty.cells));
                let size = last.map_or(0, |last| last.byte.wrapping_add(last.ty.size));
                let is_block = [Decoration::Block, Decoration::BufferBlock]
                    .iter()
                    .any(|&block| self.source.decoration(id, block).is_some());
                // Empty members make a walk longer, as depth does.
                let empty = members.iter().filter(|member| member.ty.cells == 0).count() as u32;
                let depth = members.iter().map(|member| member.ty.depth).max().unwrap_or(0);
                (cells, if is_block { ELEMENT } else { size }, depth + 1 + empty / 8)
            }
        };
        if depth > MAX_DEPTH {
            return unmodelled(format!("types nest more than {MAX_DEPTH} deep"));
        }
        let align = self.alignment(id, &kind, size);
        let size = size.checked_next_multiple_of(align).unwrap_or(size);
        let has_relaxed_member = match &kind {
            Kind::Sequence { element, .. } => element.has_relaxed_member,
            Kind::Struct(members) => {
                members.iter().any(|it| it.is_relaxed || it.ty.has_relaxed_member)
            }
            _ => false,
        };
        self.types
            .insert(id, Rc::new(Type { id, kind, cells, size, align, depth, has_relaxed_member }));
        Ok(())
    }

    fn alignment(&self, id: u32, kind: &Kind, size: u64) -> u64 {
        match kind {
            _ if !self.entry.is_kernel() || self.is_packed(id) => 1,
            Kind::Sequence { role: Role::Array, element, .. } => element.align,
            Kind::Struct(members) => members.iter().map(|it| it.ty.align).max().unwrap_or(1),
            _ => size.checked_next_power_of_two().unwrap_or(1),
        }
    }

    fn is_packed(&self, id: u32) -> bool {
        self.source.decoration(id, Decoration::CPacked).is_some()
    }

    /// Lets a struct hold a pointer whose pointee comes later.
    pub(super) fn declare_pointers(&mut self) -> Result<(), Stop> {
        let mut pointers = self.source.globals().iter().filter(|inst| inst.op == Op::TypePointer);
        pointers.try_for_each(|inst| self.declare_type(inst))
    }

    fn sequence(&self, id: u32, role: Role, element: u32, count: u32) -> Result<Kind, Stop> {
        let element = self.ty(element)?;
        let stride = self.source.decoration(id, Decoration::ArrayStride);
        Ok(Kind::Sequence { role, count, stride: stride.map_or(element.size, u64::from), element })
    }

    fn structure(&self, id: u32, member_types: &[u32]) -> Result<Kind, Stop> {
        let (mut cell, mut end) = (0u32, 0u64);
        let mut members = Vec::new();
        for (index, &ty) in member_types.iter().enumerate() {
            let ty = self.ty(ty)?;
            let decoration = |kind| self.source.member_decoration(id, index, kind);
            let aligned = end.checked_next_multiple_of(ty.align).filter(|_| !self.is_packed(id));
            let byte = decoration(Decoration::Offset).map_or(aligned.unwrap_or(end), u64::from);
            let stride = decoration(Decoration::MatrixStride);
            let is_row_major = stride.is_some() && decoration(Decoration::RowMajor).is_some();
            let is_relaxed = decoration(Decoration::RelaxedPrecision).is_some();
            let matrix = MatrixLayout { stride, is_row_major };
            let member = Part { ty, cell, byte, matrix, is_relaxed };
            (cell, end) = (cell.saturating_add(member.ty.cells), byte.wrapping_add(member.ty.size));
            members.push(member);
        }
        Ok(Kind::Struct(members))
    }

    pub(super) fn ty(&self, id: u32) -> Result<Rc<Type>, Stop> {
        self.types.get(&id).cloned().ok_or_else(|| self.missing(id))
    }

    /// The cells that literal indices select in a composite, as an offset and a type.
    pub(super) fn select_part(ty: &Rc<Type>, indices: &[u32]) -> Result<(u32, Rc<Type>), Stop> {
        indices.iter().try_fold((0u32, ty.clone()), |(cell, ty), &index| {
            let part = ty.part(index, MatrixLayout::default()).filter(|_| index < ty.count());
            part.map(|part| (cell.saturating_add(part.cell), part.ty)).ok_or_else(malformed)
        })
    }
}
