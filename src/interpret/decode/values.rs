//! The instructions inside a block: composites here, the rest by delegation.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::arithmetic::as_numbers;
use super::decoder::{Decoder, Origin, Typed, ensure, malformed};
use super::opaque::is_derivative;
use super::pointers::Atomicity;
use super::types::{COOPERATIVE_LANES, Kind, Role};
use crate::binary::RawInst;
use crate::eval::MAX_LANES;
use crate::grammar::spirv::{GlslStd450Op as Glsl, GroupOperation, Scope};
use crate::grammar::{self, ExtSet, Flags, Op};
use crate::interpret::program::{Action, Function, Operand, Pure, Slot, Stop, Subgroup};
use crate::interpret::run::is_subgroup_op;

impl Decoder<'_> {
    pub(super) fn instruction(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let action = match (inst.op, inst.inputs) {
            (Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge, _)
            | (Op::Undef | Op::MemoryBarrier | Op::AssumeTrueKHR, _)
            | (Op::LifetimeStart | Op::LifetimeStop | Op::UntypedPrefetchKHR, _) => return Ok(()),
            (Op::Store, &[pointer, value, ..]) => {
                let value = self.value(value)?;
                return self.store(&self.pointer_to(pointer, value.ty.id)?, value.slot);
            }
            (Op::CopyMemory, &[target, source, ..]) => return self.copy_memory(target, source),
            (Op::CopyMemorySized, &[target, source, size, ..]) => {
                return self.copy_bytes(target, source, size);
            }
            (Op::AtomicStore, &[pointer, _, _, value]) => {
                let value = self.value(value)?;
                let pointer = self.pointer_to(pointer, value.ty.id)?;
                return self.store_as(&pointer, value.slot, Atomicity::Atomic);
            }
            (Op::ImageRead | Op::ImageWrite, _) => return self.access_texel(inst),
            (Op::ControlBarrier, &[scope, ..])
                if self.constant(scope)? == Scope::Subgroup as u64 =>
            {
                return self.subgroup(inst, Slot::default());
            }
            (Op::ControlBarrier, _) => {
                self.program.uses_shared_memory = true;
                Action::Barrier
            }
            (Op::DemoteToHelperInvocation, _) => Action::Demote,
            (Op::EmitVertex | Op::EmitStreamVertex, _) => {
                self.opaque(inst)?;
                Action::EmitVertex
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, number, ref args @ ..]) => {
                return self.extended(inst, set, number, args);
            }
            (op, _) if op.has_type() => return self.result(inst, &self.value(inst.result)?),
            _ => return self.opaque(inst),
        };
        self.emit(Slot::default(), action);
        Ok(())
    }

    fn result(&mut self, inst: &RawInst, result: &Typed) -> Result<(), Stop> {
        let slot = result.slot;
        let pure = match (inst.op, inst.inputs) {
            (op, _) if op.is_variable() => return self.local_variable(inst),
            (Op::Load, &[pointer, ..]) => {
                let pointer = self.pointer_to(pointer, result.ty.id)?;
                if pointer.origin.is_uniform && result.ty.holds_handles() {
                    self.set_origin(inst.result, Origin { is_uniform: true, ..result.origin });
                }
                return self.load(&pointer, slot);
            }
            (Op::AtomicLoad, &[pointer, ..]) => {
                return self.load_as(
                    &self.pointer_to(pointer, result.ty.id)?,
                    slot,
                    Atomicity::Atomic,
                );
            }
            (op, &[value]) if is_derivative(op) => {
                return self.derivative(op, slot, &self.value(value)?);
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                return self.access_chain(inst.result, &self.value(base)?, None, indices);
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, step, ref indices @ ..]) => {
                return self.access_chain(inst.result, &self.value(base)?, Some(step), indices);
            }
            (
                Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR,
                &[ty, base, ref indices @ ..],
            ) => {
                return self.access_chain(inst.result, &self.pointer_to(base, ty)?, None, indices);
            }
            (
                Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR,
                &[ty, base, step, ref indices @ ..],
            ) => {
                return self.access_chain(
                    inst.result,
                    &self.pointer_to(base, ty)?,
                    Some(step),
                    indices,
                );
            }
            (Op::ArrayLength, &[block, member]) => {
                return self.array_length(slot, &self.value(block)?, member);
            }
            (Op::UntypedArrayLengthKHR, &[ty, block, member]) => {
                return self.array_length(slot, &self.pointer_to(block, ty)?, member);
            }
            (Op::CompositeInsert, &[part, whole, ref indices @ ..])
                if self.slot(whole)? == slot =>
            {
                return self.gather(self.part_of(whole, indices)?, [self.slot(part)?]);
            }
            (Op::PtrCastToGeneric | Op::GenericCastToPtr, &[pointer]) => {
                return self.gather(slot, [self.slot(pointer)?]);
            }
            (Op::ImageTexelPointer, &[image, coordinate, sample]) => {
                let image = self.load_temporary(&self.value(image)?)?;
                return self.texel_address(slot, &image, &[coordinate, sample]);
            }
            (Op::IsHelperInvocationEXT, _) => {
                self.emit(slot, Action::IsDemoted);
                return Ok(());
            }
            (Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV, _) => {
                Pure::Fill(Some(COOPERATIVE_LANES.into()))
            }
            (Op::Select, &[condition, chosen, other]) => {
                let [condition, chosen, other] = [condition, chosen, other].map(|id| self.slot(id));
                let (condition, chosen, other) = (condition?, chosen?, other?);
                ensure([1, slot.len].contains(&condition.len))?;
                ensure(chosen.len == slot.len && other.len == slot.len)?;
                Pure::Select { condition, chosen, other }
            }
            (Op::VectorExtractDynamic, &[vector, index]) => Pure::ExtractLane {
                vector: self.slot(vector)?,
                index: self.value(index)?.single()?,
            },
            (Op::VectorInsertDynamic, &[vector, lane, index]) => {
                let (vector, lane) = (self.slot(vector)?, self.value(lane)?.single()?);
                ensure(vector.len == slot.len)?;
                Pure::InsertLane { vector, lane, index: self.value(index)?.single()? }
            }
            (Op::Bitcast | Op::ConvertUToPtr | Op::ConvertPtrToU, &[value]) => {
                return self.bitcast(result, &self.value(value)?);
            }
            (Op::PtrEqual | Op::PtrNotEqual, &[x, y]) => {
                let op = if inst.op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual };
                let args = [as_numbers(&self.value(x)?)?, as_numbers(&self.value(y)?)?];
                return self.exact(op, result.operand()?, &args);
            }
            (op, args) => {
                return if let Some(pieces) = self.pieces(inst, result)? {
                    self.gather(slot, pieces)
                } else if op.has(Flags::ATOMIC) {
                    self.atomic(inst, result)
                } else if is_subgroup_op(op) {
                    self.subgroup(inst, slot)
                } else {
                    let ids = op.inputs().iter().filter(|it| it.kind == grammar::Kind::Id);
                    let args = &args[..ids.count().min(args.len())];
                    self.arithmetic(inst, Function::Core(op), result, args)
                };
            }
        };
        self.emit(slot, Action::Pure(pure));
        Ok(())
    }

    fn slot(&self, id: u32) -> Result<Slot, Stop> {
        self.values.get(&id).map(|value| value.slot).ok_or_else(|| self.missing(id))
    }

    /// The cells that make up the result, for an instruction that only rearranges.
    fn pieces(&mut self, inst: &RawInst, result: &Typed) -> Result<Option<Vec<Slot>>, Stop> {
        let is_cooperative =
            matches!(result.ty.kind, Kind::Sequence { role: Role::Cooperative, .. });
        Ok(Some(match (inst.op, inst.inputs) {
            (Op::CompositeConstruct | Op::CompositeConstructReplicateEXT, &[part])
                if is_cooperative || inst.op != Op::CompositeConstruct =>
            {
                let part = self.slot(part)?;
                repeat_n(part, result.ty.count().min(result.slot.len) as usize).collect()
            }
            (Op::CompositeConstruct | Op::SampledImage, parts) => {
                parts.iter().map(|&id| self.slot(id)).collect::<Result<_, _>>()?
            }
            (Op::CopyObject | Op::CopyLogical | Op::ExpectKHR, &[id, ..]) => {
                let Typed { slot, origin, .. } = self.value(id)?;
                self.set_origin(inst.result, origin);
                vec![slot]
            }
            (Op::Image, &[sampled]) => vec![self.part_of(sampled, &[0])?],
            (Op::CompositeExtract, &[whole, ref indices @ ..]) => {
                vec![self.part_of(whole, indices)?]
            }
            (Op::CompositeInsert, &[part, whole, ref indices @ ..]) => {
                let (old, whole) = (self.part_of(whole, indices)?, self.slot(whole)?);
                let (before, after) = (old.start - whole.start, old.start - whole.start + old.len);
                vec![whole.part(0, before), self.slot(part)?, whole.part(after, whole.len - after)]
            }
            (Op::VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let (first, second) = (self.slot(first)?, self.slot(second)?);
                let pick = |&lane: &u32| match lane.checked_sub(first.len) {
                    None => first.part(lane, 1),
                    Some(lane) if lane < second.len => second.part(lane, 1),
                    Some(_) => Slot::UNDEFINED,
                };
                lanes.iter().map(pick).collect()
            }
            (Op::Transpose, &[matrix]) => {
                let Operand { slot, shape } = self.value(matrix)?.operand()?;
                ensure(slot.len == result.slot.len)?;
                let (rows, columns) = (u32::from(shape.rows), u32::from(shape.columns));
                (0..slot.len).map(|at| slot.part(at % columns * rows + at / columns, 1)).collect()
            }
            _ => return Ok(None),
        }))
    }

    fn part_of(&self, whole: u32, indices: &[u32]) -> Result<Slot, Stop> {
        let whole = self.value(whole)?;
        Self::select_part(&whole.ty, indices).map(|(cell, ty)| whole.slot.part(cell, ty.cells))
    }

    fn subgroup(&mut self, inst: &RawInst, result: Slot) -> Result<(), Stop> {
        let has_operation = inst.op.inputs().iter().any(|it| it.kind != grammar::Kind::Id);
        let (operation, args) = match inst.inputs {
            [_, operation, args @ ..] if has_operation => {
                (GroupOperation::from_u32(*operation), args)
            }
            [_, args @ ..] => (Some(GroupOperation::Reduce), args),
            [] => return Err(malformed()),
        };
        let operation = operation.ok_or_else(malformed)?;
        let args: SmallVec<[Operand; 2]> = self.operands(args)?;
        let mut slots = args.iter().map(|arg| arg.slot).chain([result]);
        ensure(slots.all(|slot| slot.len as usize <= MAX_LANES))?;
        self.program.uses_subgroups = true;
        self.emit(result, Action::Subgroup(Subgroup { op: inst.op, operation, args }));
        Ok(())
    }

    fn extended(
        &mut self,
        inst: &RawInst,
        set: u32,
        number: u32,
        args: &[u32],
    ) -> Result<(), Stop> {
        let set = *self.source.sets.get(&set).ok_or_else(|| self.missing(set))?;
        match (set, Glsl::from_u32(number), args) {
            (ExtSet::Glsl, Some(glsl @ (Glsl::Modf | Glsl::Frexp)), &[x, pointer]) => {
                let (first, pointer) = (self.slot(inst.result)?, self.value(pointer)?);
                let second = self.pointer(&pointer)?.pointee.shape().ok_or_else(malformed)?;
                let both = self.allocate(first.len * 2, None)?;
                self.pair(Function::Glsl(glsl), both, second, &[x])?;
                self.gather(first, [both.part(0, first.len)])?;
                self.store(&pointer, both.part(first.len, first.len))
            }
            (ExtSet::Glsl, Some(glsl), _) => {
                self.arithmetic(inst, Function::Glsl(glsl), &self.value(inst.result)?, args)
            }
            (ExtSet::OpenCl, ..) if self.entry.is_kernel() => self.opencl(inst, number, args),
            (ExtSet::DebugPrintf, ..) if self.extras.prints => self.opaque(inst),
            _ if set.is_debug_info() => self.describe(inst),
            _ if set.is_non_semantic() => Ok(()),
            _ => self.opaque(inst),
        }
    }
}
