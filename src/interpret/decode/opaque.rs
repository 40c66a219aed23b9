//! Instructions with no model: sampling, ray tracing, cooperative matrices and more.
//!
//! A result is a function of the operands, and of what pointers among them point to. An instruction
//! without a result is a side effect; it also overwrites the payload or query that it is given.

use super::decoder::{Decoder, Typed, ensure};
use super::types::{Kind as TypeKind, MatrixLayout};
use crate::binary::RawInst;
use crate::grammar::spirv::ImageOperands;
use crate::grammar::{Context, Enumeration, Flags, Kind, Op};
use crate::interpret::inputs::mix;
use crate::interpret::program::{Action, Layout, Opaque, Slot, Stop, unmodelled};

impl Decoder<'_> {
    pub(super) fn opaque(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let (tag, mut operands) = self.tag_and_operands(inst)?;
        let result = inst.op.has_type().then(|| self.value(inst.result)).transpose()?;
        let result = result.filter(|result| result.slot.len > 0);
        if let [image, ..] = &operands[..]
            && inst.op.has(Flags::IMAGE)
        {
            self.require_uniform_descriptor(image);
        }
        if let [_, coordinate, ..] = &operands[..]
            && inst.op.has(Flags::IMPLICIT_LOD)
        {
            let coordinate = coordinate.clone();
            for op in [Op::DPdx, Op::DPdy] {
                let slope = self.temporary(coordinate.ty.clone())?;
                self.derivative(op, slope.slot, &coordinate)?;
                operands.push(slope);
            }
        }
        let is_effect = result.is_none() || inst.op == Op::ReportIntersectionKHR;
        let (mut args, mut sent, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for operand in operands {
            let TypeKind::Pointer { class, .. } = operand.ty.kind else {
                args.push(self.argument(&operand)?);
                continue;
            };
            if self.entry.is_kernel() {
                return unmodelled("what it does through its pointer has no model");
            }
            if class.is_some_and(|class| self.is_in_buffer(class)) {
                args.push(self.argument(&operand)?);
                continue;
            }
            // The index of a cell differs from module to module, so only the content may count.
            let content = self.load_temporary(&operand)?;
            let is_query = content.ty.holds_handles() && inst.op != Op::RayQueryInitializeKHR;
            // A payload is often sent half filled, which must not spoil the answer.
            let list = if is_effect && !is_query { &mut sent } else { &mut args };
            list.push(self.argument(&content)?);
            if is_effect || inst.op == Op::RayQueryProceedKHR {
                written.push((operand, self.temporary(content.ty)?));
            }
        }
        if is_effect {
            let function = Opaque { tag, args: [&args[..], &sent].concat() };
            self.emit(Slot::default(), Action::Effect { name: inst.op.name(), function });
        }
        if let Some(result) = result {
            self.stand_in(&result, Opaque { tag, args: args.clone() })?;
        }
        for (pointer, content) in written {
            self.charge(args.len() as u64)?;
            self.stand_in(&content, Opaque { tag: !tag, args: args.clone() })?;
            self.store(&pointer, content.slot)?;
        }
        Ok(())
    }

    /// A hash of all in the instruction that is not a value, and the values.
    fn tag_and_operands(&self, inst: &RawInst) -> Result<(u64, Vec<Typed>), Stop> {
        let set = inst.inputs.first().and_then(|set| self.source.sets.get(set));
        let context = set.map_or(Context::None, |&set| Context::Set(set));
        let (mut tag, mut ids) = (u64::from(inst.op.code()), Vec::new());
        let hash = |tag, words: &[u32]| words.iter().fold(tag, |tag, &word| mix(tag, word.into()));
        let walked = inst.walk(context, |kind, words| match kind {
            Kind::Id => ids.push(words[0]),
            // An offset may become constant, or go if it is zero. Its value still counts.
            Kind::Enum(Enumeration::ImageOperands) => {
                let offsets = ImageOperands::OFFSET | ImageOperands::CONST_OFFSET;
                tag ^= u64::from(words[0] & !offsets.bits()) << 32;
            }
            _ => tag = hash(tag, words),
        });
        walked.map_err(|error| Stop::Unmodelled(error.to_string()))?;
        let mut operands = Vec::new();
        for id in ids {
            if let Some(text) = self.source.strings.get(&id) {
                tag = hash(tag, &text[..text.len().min(256)]);
            } else if !self.source.sets.contains_key(&id)
                && !self.types.contains_key(&id)
                && self.source.function(id).is_none()
            {
                operands.push(self.value(id)?);
            }
        }
        Ok((tag, operands))
    }

    fn argument(&mut self, value: &Typed) -> Result<(Slot, Layout), Stop> {
        self.charge(value.slot.len.into())?;
        Ok((value.slot, self.layout(&value.ty, MatrixLayout::default())?))
    }

    fn stand_in(&mut self, result: &Typed, function: Opaque) -> Result<(), Stop> {
        let (slot, result) = self.argument(result)?;
        self.emit(slot, Action::Opaque { function, result });
        Ok(())
    }

    pub(super) fn derivative(&mut self, op: Op, result: Slot, value: &Typed) -> Result<(), Stop> {
        ensure(result.len == value.slot.len)?;
        self.program.uses_derivatives = true;
        self.emit(result, Action::Derivative(op, value.operand()?));
        Ok(())
    }
}

pub fn is_derivative(op: Op) -> bool {
    (Op::DPdx.code()..=Op::FwidthCoarse.code()).contains(&op.code())
}
