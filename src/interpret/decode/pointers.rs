//! Pointers, and the instructions that go through them.
//!
//! A pointer is the index of a cell or an address in a buffer; its storage class says which. A
//! storage image is a buffer of texels. Invocations never switch in the middle of an instruction,
//! so an atomic is a load, an operation and a store.

use std::rc::Rc;

use smallvec::SmallVec;

use super::types::{Kind, Type};
use super::{Decoder, Typed, ensure, malformed};
use crate::binary::RawInst;
use crate::eval::{Scalar, Shape};
use crate::grammar::Op;
use crate::grammar::spirv::{GlslStd450Op as Glsl, StorageClass};
use crate::interpret::program::{
    Action, Function, Index, Layout, Leaf, Operand, Pure, Slot, Stop, unmodelled,
};

pub struct Pointer {
    pub class: StorageClass,
    pub pointee: Rc<Type>,
    stride: Option<u32>,
}

impl Pointer {
    pub fn is_in_buffer(&self) -> bool {
        use StorageClass::*;
        !matches!(
            self.class,
            Function | Private | Input | Output | Workgroup | RayPayloadKHR | CallableDataKHR
        )
    }

    /// Seeded counts often exceed the arrays that they count. Where nothing can be written, reading
    /// on is harmless and keeps the run useful.
    fn checks_bounds(&self) -> bool {
        use StorageClass::*;
        !matches!(self.class, Uniform | UniformConstant | PushConstant)
    }
}

impl Decoder<'_> {
    pub(super) fn pointer(&self, value: &Typed) -> Result<Pointer, Stop> {
        match value.ty.kind {
            Kind::Pointer { class: Some(class), pointee, stride } => {
                Ok(Pointer { class, pointee: self.ty(pointee)?, stride })
            }
            _ => unmodelled("its pointer has no type or no known storage class"),
        }
    }

    pub(super) fn local_variable(
        &mut self,
        variable: &Typed,
        value: Option<u32>,
    ) -> Result<(), Stop> {
        let storage = self.allocate(self.pointer(variable)?.pointee.cells, None)?;
        self.program.cells[variable.single()?] = Some(storage.start.into());
        self.emit(storage, Action::Pure(Pure::Fill(None)));
        value.map_or(Ok(()), |value| self.store(variable, self.value(value)?.slot))
    }

    /// How `len` cells lie behind a pointer, if it leads into a buffer.
    fn access(&mut self, pointer: &Typed, len: u32) -> Result<Option<Layout>, Stop> {
        let target = self.pointer(pointer)?;
        ensure(target.pointee.cells == len)?;
        target.is_in_buffer().then(|| self.layout(&target.pointee, pointer.matrix)).transpose()
    }

    pub(super) fn load(&mut self, pointer: &Typed, result: Slot) -> Result<(), Stop> {
        let layout = self.access(pointer, result.len)?;
        self.emit(result, Action::Load { pointer: pointer.single()?, layout });
        Ok(())
    }

    pub(super) fn load_temporary(&mut self, pointer: &Typed) -> Result<Typed, Stop> {
        let value = self.temporary(self.pointer(pointer)?.pointee)?;
        self.load(pointer, value.slot).map(|()| value)
    }

    pub(super) fn store(&mut self, pointer: &Typed, value: Slot) -> Result<(), Stop> {
        let layout = self.access(pointer, value.len)?;
        self.emit(Slot::default(), Action::Store { pointer: pointer.single()?, value, layout });
        Ok(())
    }

    pub(super) fn access_chain(
        &mut self,
        id: u32,
        base: u32,
        element: Option<u32>,
        index_ids: &[u32],
    ) -> Result<(), Stop> {
        let (result, base) = (self.value(id)?, self.value(base)?);
        let pointer = self.pointer(&base)?;
        let distance =
            |cells: u32, bytes| if pointer.is_in_buffer() { bytes } else { cells.into() };
        let index = |id, stride, bound| {
            let value = self.value(id)?;
            Ok(Index { at: value.single()?, scalar: value.operand()?.shape.scalar, stride, bound })
        };
        let (mut ty, mut matrix) = (pointer.pointee.clone(), base.matrix);
        let (mut offset, mut indices) = (0u64, SmallVec::new());
        if let Some(id) = element {
            indices.push(index(id, distance(ty.cells, pointer.stride.unwrap_or(0).into()), None)?);
        }
        for &id in index_ids {
            let part = if let Kind::Struct(_) = ty.kind {
                let member = ty.part(self.constant(id)? as u32, matrix).ok_or_else(malformed)?;
                offset = offset.wrapping_add(distance(member.cell, member.byte));
                member
            } else {
                let second = ty.part(1, matrix).ok_or_else(malformed)?;
                let is_bounded = ty.count() > 0 && pointer.checks_bounds();
                let bound = if is_bounded { ty.count().into() } else { u64::MAX };
                indices.push(index(id, distance(second.cell, second.byte), Some(bound))?);
                second
            };
            (ty, matrix) = (part.ty, part.matrix);
        }
        self.emit(result.slot, Action::Pure(Pure::Chain { base: base.single()?, offset, indices }));
        self.values.insert(id, Typed { matrix, ..result });
        Ok(())
    }

    pub(super) fn array_length(
        &mut self,
        result: Slot,
        block: u32,
        member: u32,
    ) -> Result<(), Stop> {
        let block = self.value(block)?;
        let array =
            self.pointer(&block)?.pointee.part(member, block.matrix).ok_or_else(malformed)?;
        let stride = array.ty.part(1, array.matrix).ok_or_else(malformed)?.byte;
        let pointer = block.single()?;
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
        // A mask comes before the level or the sample.
        let ids = [&[coordinate], extras.get(1..).unwrap_or_default()].concat();
        self.texel_address(address, &self.value(image)?, &ids)?;
        let lanes = (0..shape.lanes() as u64).map(|lane| (lane * 8, Leaf::Number(shape.scalar)));
        let (pointer, layout) = (address.start as usize, Some(lanes.collect()));
        match inst.op {
            Op::ImageRead => self.emit(slot, Action::Load { pointer, layout }),
            _ => self.emit(Slot::default(), Action::Store { pointer, value: slot, layout }),
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: &RawInst, result: &Typed) -> Result<(), Stop> {
        let &[pointer, _scope, _semantics, ref rest @ ..] = inst.inputs else {
            return Err(malformed());
        };
        let (pointer, old) = (self.value(pointer)?, result.operand()?);
        self.load(&pointer, old.slot)?;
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
        self.store(&pointer, new.slot)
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
