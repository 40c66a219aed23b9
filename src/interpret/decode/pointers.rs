//! Pointers, and the instructions that go through them.
//!
//! A pointer is the index of a cell or an address in a buffer; its storage class says which. A
//! storage image is a buffer of texels. Invocations never switch in the middle of an instruction,
//! so an atomic is a load, an operation and a store.

use std::rc::Rc;

use smallvec::SmallVec;

use super::decoder::{Decoder, Origin, Typed, ensure, malformed};
use super::types::{Kind, Type};
use crate::binary::RawInst;
use crate::eval::{Scalar, Shape};
use crate::grammar::Op;
use crate::grammar::spirv::ImageOperands;
use crate::grammar::spirv::{GlslStd450Op as Glsl, StorageClass};
use crate::interpret::program::{
    Access, Action, Function, Index, Layout, Leaf, Operand, Pure, Requirement, Slot, Stop,
    unmodelled,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atomicity {
    Plain,
    Atomic,
}

pub struct Pointer {
    pub class: StorageClass,
    pub pointee: Rc<Type>,
    stride: Option<u32>,
    pub is_in_buffer: bool,
}

impl Pointer {
    /// Seeded counts often exceed the arrays that they count. Where nothing can be written, reading
    /// on is harmless and keeps the run useful.
    fn checks_bounds(&self) -> bool {
        use StorageClass::*;
        !matches!(self.class, Uniform | UniformConstant | PushConstant)
    }
}

impl Decoder<'_> {
    /// Whether pointers of the class are addresses of bytes.
    pub(super) fn is_in_buffer(&self, class: StorageClass) -> bool {
        use StorageClass::*;
        match class {
            Function => self.entry.is_kernel(),
            Workgroup => self.entry.is_kernel() || self.has_workgroup_blocks,
            Private | Input | Output | RayPayloadKHR | CallableDataKHR => false,
            _ => true,
        }
    }

    pub(super) fn pointer(&self, value: &Typed) -> Result<Pointer, Stop> {
        match value.ty.kind {
            Kind::Pointer { class: Some(class), pointee: Some(pointee), stride } => {
                let is_in_buffer = self.is_in_buffer(class);
                Ok(Pointer { class, pointee: self.ty(pointee)?, stride, is_in_buffer })
            }
            _ => unmodelled("its pointer has no type or no known storage class"),
        }
    }

    /// A pointer, as an instruction sees it that names the type behind it.
    pub(super) fn pointer_to(&self, id: u32, pointee: u32) -> Result<Typed, Stop> {
        let value = self.value(id)?;
        match value.ty.kind {
            Kind::Pointer { pointee: Some(own), .. } if own == pointee => Ok(value),
            Kind::Pointer { class: Some(class), pointee: None, .. }
                if !self.is_in_buffer(class) =>
            {
                unmodelled("an untyped pointer to memory without a layout has no model")
            }
            _ => Ok(Typed {
                ty: Rc::new(value.ty.pointing_to(pointee).ok_or_else(malformed)?),
                ..value
            }),
        }
    }

    pub(super) fn variable_and_initializer(
        &self,
        inst: &RawInst,
    ) -> Result<(Typed, Option<Slot>), Stop> {
        let (variable, initializer) = match (inst.op, inst.inputs) {
            (Op::UntypedVariableKHR, [_, data_type, rest @ ..]) => {
                (self.pointer_to(inst.result, *data_type)?, rest.first())
            }
            (_, inputs) => (self.value(inst.result)?, inputs.get(1)),
        };
        Ok((variable, initializer.map(|&id| self.value(id)).transpose()?.map(|value| value.slot)))
    }

    pub(super) fn local_variable(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let (variable, initializer) = self.variable_and_initializer(inst)?;
        if self.entry.is_kernel() {
            self.kernel_variable(&variable)?;
        } else {
            let storage = self.allocate(self.pointer(&variable)?.pointee.cells, None)?;
            self.program.cells[variable.single()?] = Some(storage.start.into());
            self.emit(storage, Action::Pure(Pure::Fill(None)));
        }
        initializer.map_or(Ok(()), |value| self.store(&variable, value))
    }

    /// Where one pointer is untyped, the other says what is copied.
    pub(super) fn copy_memory(&mut self, target: u32, source: u32) -> Result<(), Stop> {
        let typed =
            self.pointer(&self.value(source)?).or_else(|_| self.pointer(&self.value(target)?))?;
        let value = self.load_temporary(&self.pointer_to(source, typed.pointee.id)?)?;
        self.store(&self.pointer_to(target, typed.pointee.id)?, value.slot)
    }

    pub(super) fn copy_bytes(&mut self, target: u32, source: u32, size: u32) -> Result<(), Stop> {
        let address = |id| match self.value(id)? {
            ref value @ Typed { ref ty, .. } if matches!(ty.kind, Kind::Pointer { class: Some(class), .. } if self.is_in_buffer(class)) => {
                value.single()
            }
            _ => unmodelled("memory without a layout has no bytes"),
        };
        let (target, source) = (address(target)?, address(source)?);
        let Ok(size) = self.constant(size) else {
            return unmodelled("a size that is not constant has no model");
        };
        let value = self.allocate(u32::try_from(size).unwrap_or(u32::MAX), None)?;
        let byte = Leaf::Number(Scalar::Int { width: 8, signed: false });
        let (layout, access) =
            (Some((0..size).map(|offset| (offset, byte)).collect()), Access::default());
        self.emit(value, Action::Load { pointer: source, layout: Option::clone(&layout), access });
        self.emit(Slot::default(), Action::Store { pointer: target, value, layout, access });
        Ok(())
    }

    /// How `len` cells lie behind a pointer, if it leads into a buffer, and how they are accessed.
    fn access(
        &mut self,
        pointer: &Typed,
        len: u32,
        atomicity: Atomicity,
    ) -> Result<(Option<Layout>, Access), Stop> {
        let (target, Origin { matrix, restrict, .. }) = (self.pointer(pointer)?, pointer.origin);
        ensure(target.pointee.cells == len)?;
        self.require_uniform_pointer(pointer, target.class);
        let layout = target.is_in_buffer.then(|| self.layout(&target.pointee, matrix));
        Ok((layout.transpose()?, Access { is_atomic: atomicity == Atomicity::Atomic, restrict }))
    }

    pub(super) fn load(&mut self, pointer: &Typed, result: Slot) -> Result<(), Stop> {
        self.load_as(pointer, result, Atomicity::Plain)
    }

    pub(super) fn load_as(
        &mut self,
        pointer: &Typed,
        result: Slot,
        atomicity: Atomicity,
    ) -> Result<(), Stop> {
        let (layout, access) = self.access(pointer, result.len, atomicity)?;
        self.emit(result, Action::Load { pointer: pointer.single()?, layout, access });
        if pointer.origin.is_relaxed {
            self.narrow(result, result, &self.pointer(pointer)?.pointee, true)?;
        }
        Ok(())
    }

    pub(super) fn load_temporary(&mut self, pointer: &Typed) -> Result<Typed, Stop> {
        let value = self.temporary(self.pointer(pointer)?.pointee)?;
        self.load(pointer, value.slot).map(|()| value)
    }

    pub(super) fn store(&mut self, pointer: &Typed, value: Slot) -> Result<(), Stop> {
        self.store_as(pointer, value, Atomicity::Plain)
    }

    pub(super) fn store_as(
        &mut self,
        pointer: &Typed,
        mut value: Slot,
        atomicity: Atomicity,
    ) -> Result<(), Stop> {
        let (layout, access) = self.access(pointer, value.len, atomicity)?;
        if pointer.origin.is_relaxed {
            let narrowed = self.temporary(self.pointer(pointer)?.pointee)?;
            self.narrow(narrowed.slot, value, &narrowed.ty, true)?;
            value = narrowed.slot;
        }
        self.emit(
            Slot::default(),
            Action::Store { pointer: pointer.single()?, value, layout, access },
        );
        Ok(())
    }

    pub(super) fn access_chain(
        &mut self,
        id: u32,
        base: &Typed,
        element: Option<u32>,
        index_ids: &[u32],
    ) -> Result<(), Stop> {
        let (result, pointer) = (self.value(id)?, self.pointer(base)?);
        let distance = |cells: u32, bytes| if pointer.is_in_buffer { bytes } else { cells.into() };
        let (mut ty, mut origin) = (pointer.pointee.clone(), base.origin);
        let (mut offset, mut indices) = (0u64, SmallVec::new());
        let is_kernel = self.entry.is_kernel();
        if let Some(id) = element {
            let stride = pointer.stride.map_or(if is_kernel { ty.size } else { 0 }, u64::from);
            indices.push(self.index(id, distance(ty.cells, stride), None)?);
            origin.is_uniform = false;
        }
        for &id in index_ids {
            let (constant, length) = (self.constant(id).ok(), u64::from(ty.count()));
            let part = if let Some(index) = constant.filter(|&index| index < length) {
                let part = ty.part(index as u32, origin.matrix).ok_or_else(malformed)?;
                offset = offset.wrapping_add(distance(part.cell, part.byte));
                part
            } else {
                ensure(!matches!(ty.kind, Kind::Struct(_)))?;
                let second = ty.part(1, origin.matrix).ok_or_else(malformed)?;
                let bound = if length > 0 && pointer.checks_bounds() { length } else { u64::MAX };
                // A kernel's indices are signed, and may leave their array.
                let bound = (!is_kernel).then_some(bound);
                let index = self.index(id, distance(second.cell, second.byte), bound)?;
                if length > 0 && !is_kernel {
                    self.require(Requirement::InBounds { index: index.at, length });
                }
                let is_pushed = pointer.class == StorageClass::PushConstant && ty.is_array();
                origin.is_uniform &= constant.is_some() || !(is_pushed || ty.is_descriptor_array());
                indices.push(index);
                second
            };
            origin.is_relaxed |= part.is_relaxed;
            (ty, origin.matrix) = (part.ty, part.matrix);
        }
        self.emit(result.slot, Action::Pure(Pure::Chain { base: base.single()?, offset, indices }));
        self.set_origin(id, origin);
        Ok(())
    }

    pub(super) fn index(&self, id: u32, stride: u64, bound: Option<u64>) -> Result<Index, Stop> {
        let value = self.value(id)?;
        Ok(Index { at: value.single()?, scalar: value.operand()?.shape.scalar, stride, bound })
    }

    pub(super) fn array_length(
        &mut self,
        result: Slot,
        block: &Typed,
        member: u32,
    ) -> Result<(), Stop> {
        let array =
            self.pointer(block)?.pointee.part(member, block.origin.matrix).ok_or_else(malformed)?;
        let stride = array.ty.part(1, array.matrix).ok_or_else(malformed)?.byte;
        let pointer = block.single()?;
        self.require_uniform_descriptor(block);
        self.emit(result, Action::ArrayLength { pointer, offset: array.byte, stride });
        Ok(())
    }

    pub(super) fn texel_address(
        &mut self,
        result: Slot,
        image: &Typed,
        coordinate_ids: &[u32],
    ) -> Result<(), Stop> {
        let mut coordinates = Vec::new();
        for &id in coordinate_ids {
            coordinates.extend(self.value(id)?.slot.range().take(4));
        }
        self.emit(result, Action::Pure(Pure::Texel { image: image.single()?, coordinates }));
        Ok(())
    }

    /// `OpImageRead` or `OpImageWrite`.
    pub(super) fn access_texel(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let (image, coordinate, texel, extras) = match (inst.op, inst.inputs) {
            (Op::ImageWrite, &[image, at, texel, ref extras @ ..]) => (image, at, texel, extras),
            (Op::ImageRead, &[image, at, ref extras @ ..]) => (image, at, inst.result, extras),
            _ => return Err(malformed()),
        };
        let (address, Operand { slot, shape }) =
            (self.allocate(1, None)?, self.value(texel)?.operand()?);
        ensure(shape.lanes() <= 4)?;
        // A mask comes before the level or the sample, and scopes after them.
        let (&mask, rest) = extras.split_first().unwrap_or((&0, &[]));
        let scoped = ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE;
        let scopes = (mask & scoped.bits()).count_ones() as usize;
        let ids = [&[coordinate], &rest[..rest.len().saturating_sub(scopes)]].concat();
        let image = self.value(image)?;
        self.require_uniform_descriptor(&image);
        self.texel_address(address, &image, &ids)?;
        let access = Access::default();
        let lanes = (0..shape.lanes() as u64).map(|lane| (lane * 8, Leaf::Number(shape.scalar)));
        let (pointer, layout) = (address.start as usize, Some(lanes.collect()));
        match inst.op {
            Op::ImageRead => self.emit(slot, Action::Load { pointer, layout, access }),
            _ => self.emit(Slot::default(), Action::Store { pointer, value: slot, layout, access }),
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: &RawInst, result: &Typed) -> Result<(), Stop> {
        let &[pointer, _scope, _semantics, ref rest @ ..] = inst.inputs else {
            return Err(malformed());
        };
        let (pointer, old) = (self.pointer_to(pointer, result.ty.id)?, result.operand()?);
        self.load_as(&pointer, old.slot, Atomicity::Atomic)?;
        let new = self.temporary(result.ty.clone())?.operand()?;
        let operand = |decoder: &Self, id| decoder.value(id)?.operand();
        match (inst.op, rest) {
            (Op::AtomicExchange, &[value]) => {
                self.gather(new.slot, [operand(self, value)?.slot])?
            }
            (Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak, &[_, value, expected]) => {
                let shape = Shape { scalar: Scalar::Bool, rows: 1, columns: 1 };
                let matches = Operand { slot: self.allocate(1, None)?, shape };
                self.exact(Op::IEqual, matches, &[old, operand(self, expected)?])?;
                self.exact(Op::Select, new, &[matches, operand(self, value)?, old])?;
            }
            (op, rest) => {
                let value = match rest {
                    &[value] => operand(self, value)?,
                    _ => Operand { slot: self.allocate(old.slot.len, Some(1))?, ..old },
                };
                let Some(function) = atomic_function(op) else {
                    return unmodelled("it has no model");
                };
                self.exact_function(function, new, &[old, value])?;
            }
        }
        self.store_as(&pointer, new.slot, Atomicity::Atomic)
    }
}

fn atomic_function(op: Op) -> Option<Function> {
    Some(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => Function::Core(Op::IAdd),
        Op::AtomicISub | Op::AtomicIDecrement => Function::Core(Op::ISub),
        Op::AtomicAnd => Function::Core(Op::BitwiseAnd),
        Op::AtomicOr => Function::Core(Op::BitwiseOr),
        Op::AtomicXor => Function::Core(Op::BitwiseXor),
        Op::AtomicFAddEXT => Function::Core(Op::FAdd),
        Op::AtomicSMin => Function::Glsl(Glsl::SMin),
        Op::AtomicUMin => Function::Glsl(Glsl::UMin),
        Op::AtomicSMax => Function::Glsl(Glsl::SMax),
        Op::AtomicUMax => Function::Glsl(Glsl::UMax),
        Op::AtomicFMinEXT => Function::Glsl(Glsl::NMin),
        Op::AtomicFMaxEXT => Function::Glsl(Glsl::NMax),
        _ => return None,
    })
}
