//! Reads the declarations of types, and lays the types out.

use std::rc::Rc;

use super::decoder::{Decoder, malformed};
use super::types::{COOPERATIVE_LANES, Kind, MatrixLayout, Part, Role, Type};
use crate::binary::RawInst;
use crate::eval::Scalar;
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::grammar::{Flags, Op};
use crate::interpret::place::ELEMENT;
use crate::interpret::program::{Stop, unmodelled};

/// Types are walked by recursion. The specification's limit for structs is 255.
const MAX_DEPTH: u32 = 300;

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

    /// The cells that literal indices select in a composite, as an offset and a type.
    pub(super) fn select_part(ty: &Rc<Type>, indices: &[u32]) -> Result<(u32, Rc<Type>), Stop> {
        indices.iter().try_fold((0u32, ty.clone()), |(cell, ty), &index| {
            let part = ty.part(index, MatrixLayout::default()).filter(|_| index < ty.count());
            part.map(|part| (cell.saturating_add(part.cell), part.ty)).ok_or_else(malformed)
        })
    }
}
