//! The instructions inside a block: composites and arithmetic here, the rest by delegation.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::types::{COOPERATIVE_LANES, Kind, Role};
use super::{Decoder, Typed, ensure, malformed};
use crate::binary::RawInst;
use crate::eval::{self, Lane, MAX_LANES, Scalar, Shape, Unevaluated, Value};
use crate::grammar::spirv::{
    Decoration, ExecutionMode, FPFastMathMode, GlslStd450Op as Glsl, GroupOperation, Scope,
};
use crate::grammar::{ExtSet, Op};
use crate::interpret::program::{
    Action, Arithmetic, Freedom, Function, Operand, Pure, Slot, Stop, Subgroup,
};
use crate::interpret::run::is_subgroup_op;

/// The entry point's freedoms for each float type that has other than the default.
pub type FloatModes = Vec<(Scalar, Freedom)>;

impl Decoder<'_> {
    pub(super) fn instruction(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let action = match (inst.op, inst.inputs) {
            (Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge, _)
            | (Op::Undef | Op::MemoryBarrier | Op::AssumeTrueKHR, _)
            | (Op::LifetimeStart | Op::LifetimeStop, _) => return Ok(()),
            (Op::Store, &[pointer, value, ..]) => {
                return self.store(&self.value(pointer)?, self.value(value)?.slot);
            }
            (Op::CopyMemory, &[target, source, ..]) => {
                let value = self.load_temporary(&self.value(source)?)?;
                return self.store(&self.value(target)?, value.slot);
            }
            (Op::AtomicStore, &[pointer, _, _, value]) => {
                return self.store(&self.value(pointer)?, self.value(value)?.slot);
            }
            (Op::ImageWrite, &[image, coordinate, texel, ref rest @ ..]) => {
                return self.write_image(image, coordinate, &self.value(texel)?, rest);
            }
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
            (Op::Variable, &[_, ref initializer @ ..]) => {
                return self.local_variable(result, initializer.first().copied());
            }
            (Op::Load | Op::AtomicLoad, &[pointer, ..]) => {
                return self.load(&self.value(pointer)?, slot);
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                return self.access_chain(inst.result, base, None, indices);
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, step, ref indices @ ..]) => {
                return self.access_chain(inst.result, base, Some(step), indices);
            }
            (Op::ArrayLength, &[block, member]) => return self.array_length(slot, block, member),
            (Op::ImageRead, &[image, coordinate, ref rest @ ..]) => {
                return self.read_image(image, coordinate, result, rest);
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
                } else if op.name().starts_with("Atomic") {
                    self.atomic(inst, result)
                } else if is_subgroup_op(op) {
                    self.subgroup(inst, slot)
                } else {
                    let ids = op.inputs().iter().filter(|it| it.kind == crate::grammar::Kind::Id);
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
                let Typed { slot, matrix, .. } = self.value(id)?;
                self.values.insert(inst.result, Typed { matrix, ..result.clone() });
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

    fn bitcast(&mut self, result: &Typed, value: &Typed) -> Result<(), Stop> {
        let (to, from) = (as_numbers(result)?, as_numbers(value)?);
        if to.slot.len != from.slot.len {
            self.exact(Op::Bitcast, to, &[from])
        } else if to.shape.scalar.width() != from.shape.scalar.width() {
            self.exact(Op::UConvert, to, &[from])
        } else if from.shape.scalar.is_float() {
            self.emit(to.slot, Action::Pure(Pure::FloatBits(from)));
            Ok(())
        } else {
            self.gather(to.slot, [from.slot])
        }
    }

    fn subgroup(&mut self, inst: &RawInst, result: Slot) -> Result<(), Stop> {
        let has_operation = inst.op.inputs().iter().any(|it| it.kind != crate::grammar::Kind::Id);
        let (operation, args) = match inst.inputs {
            [_, operation, args @ ..] if has_operation => {
                (GroupOperation::from_u32(*operation), args)
            }
            [_, args @ ..] => (Some(GroupOperation::Reduce), args),
            [] => return Err(malformed()),
        };
        let (operation, args) = (operation.ok_or_else(malformed)?, self.operands(args)?);
        ensure(result.len as usize <= MAX_LANES)?;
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
            (ExtSet::DebugPrintf, ..) if self.extras.prints => self.opaque(inst),
            _ if set.is_debug_info() => self.describe(inst),
            _ if set.is_non_semantic() => Ok(()),
            _ => self.opaque(inst),
        }
    }

    fn operands<C: FromIterator<Operand>>(&self, ids: &[u32]) -> Result<C, Stop> {
        ids.iter()
            .map(|&id| self.values.get(&id).ok_or_else(|| self.missing(id))?.operand())
            .collect()
    }

    /// An instruction that `eval` computes; any other is opaque.
    fn arithmetic(
        &mut self,
        inst: &RawInst,
        function: Function,
        result: &Typed,
        ids: &[u32],
    ) -> Result<(), Stop> {
        if let Function::Core(
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended,
        )
        | Function::Glsl(Glsl::ModfStruct | Glsl::FrexpStruct) = function
        {
            let second = Self::select_part(&result.ty, &[1])?.1.shape().ok_or_else(malformed)?;
            return self.pair(function, result.slot, second, ids);
        }
        if let (Some(shape), Ok(args)) = (result.ty.shape(), self.operands(ids)) {
            let freedom = self.freedom(inst.result, function, shape.scalar);
            if let Some(pure) = classify(Arithmetic { function, result: shape, args, freedom }) {
                self.program.has_float_freedom |= !freedom.is_empty();
                self.emit(result.slot, Action::Pure(pure));
                return Ok(());
            }
        }
        self.opaque(inst)
    }

    /// A step of the decoder's own making, with no float freedoms.
    pub(super) fn exact_function(
        &mut self,
        function: Function,
        result: Operand,
        args: &[Operand],
    ) -> Result<(), Stop> {
        let (args, freedom) = (SmallVec::from_slice(args), Freedom::empty());
        let pure = classify(Arithmetic { function, result: result.shape, args, freedom });
        self.emit(result.slot, Action::Pure(pure.ok_or_else(malformed)?));
        Ok(())
    }

    pub(super) fn exact(&mut self, op: Op, result: Operand, args: &[Operand]) -> Result<(), Stop> {
        self.exact_function(Function::Core(op), result, args)
    }

    fn pair(
        &mut self,
        function: Function,
        both: Slot,
        second: Shape,
        ids: &[u32],
    ) -> Result<(), Stop> {
        let args: SmallVec<_> = self.operands(ids)?;
        ensure(!args.is_empty() && args.iter().all(|arg: &Operand| arg.slot.len * 2 == both.len))?;
        let pair = Arithmetic { function, result: second, args, freedom: Freedom::empty() };
        self.emit(both, Action::Pure(Pure::Pair(pair)));
        Ok(())
    }

    pub(super) fn read_float_modes(&self) -> Result<FloatModes, Stop> {
        let modes = |mode| self.source.modes(self.entry.function, mode).take(3);
        let mut freedoms = FloatModes::new();
        for mode in modes(ExecutionMode::FPFastMathDefault) {
            let &[ty, mask] = mode else { return Err(malformed()) };
            let shape = self.ty(ty)?.shape().ok_or_else(malformed)?;
            freedoms.push((shape.scalar, granted_by(self.constant(mask)? as u32)));
        }
        for &width in modes(ExecutionMode::SignedZeroInfNanPreserve).flatten().take(3) {
            freedoms.push((Scalar::Float { width: width as u8 }, Freedom::ROUNDING));
        }
        Ok(freedoms)
    }

    fn freedom(&self, id: u32, function: Function, result: Scalar) -> Freedom {
        if !result.is_float() {
            return Freedom::empty();
        }
        let decoration = |kind| self.source.decoration(id, kind);
        let default = self.float_modes.iter().find(|mode| mode.0 == result).map(|mode| mode.1);
        let granted = match decoration(Decoration::NoContraction) {
            Some(_) => Some(Freedom::empty()),
            None => decoration(Decoration::FPFastMathMode).map(granted_by).or(default),
        };
        let granted = granted.unwrap_or(Freedom::all());
        match function {
            Function::Core(
                Op::FAdd
                | Op::FSub
                | Op::FMul
                | Op::VectorTimesScalar
                | Op::MatrixTimesScalar
                | Op::OuterProduct,
            ) => granted,
            Function::Core(op) if !eval::is_correctly_rounded(op) => granted | Freedom::ROUNDING,
            Function::Glsl(inst) if !eval::glsl_is_correctly_rounded(inst) => {
                granted | Freedom::ROUNDING
            }
            _ => granted - Freedom::ROUNDING,
        }
    }
}

fn granted_by(fast_math: u32) -> Freedom {
    use FPFastMathMode as Mode;
    let rounding = Mode::ALLOW_RECIP | Mode::ALLOW_CONTRACT | Mode::ALLOW_REASSOC;
    let grants = [
        (rounding, Freedom::ROUNDING),
        (Mode::NSZ, Freedom::SIGN_OF_ZERO),
        (Mode::NOT_NAN | Mode::NOT_INF, Freedom::NO_NAN),
    ];
    let mask = Mode::from_bits_retain(fast_math);
    grants
        .iter()
        .filter(|grant| mask.intersects(grant.0 | Mode::FAST))
        .map(|grant| grant.1)
        .collect()
}

/// A value as numbers; a pointer is its 64-bit address.
fn as_numbers(value: &Typed) -> Result<Operand, Stop> {
    let address = Shape { scalar: Scalar::Int { width: 64, signed: false }, rows: 1, columns: 1 };
    match value.ty.kind {
        Kind::Pointer { .. } => Ok(Operand { slot: value.slot, shape: address }),
        _ => value.operand(),
    }
}

/// Tries the instruction on zeros to learn whether `eval` has a model for it.
fn classify(arithmetic: Arithmetic) -> Option<Pure> {
    let Arithmetic { function, result, ref args, .. } = arithmetic;
    let is_lanewise = match function {
        Function::Core(op) => eval::is_lanewise(op),
        Function::Glsl(inst) => eval::glsl_is_lanewise(inst),
    };
    if args.len() > Arithmetic::MAX_ARGS {
        None
    } else if is_lanewise {
        let zeros: SmallVec<[Lane; 4]> =
            args.iter().map(|arg| Lane { scalar: arg.shape.scalar, bits: 0 }).collect();
        let fits = args.iter().all(|arg| [1, result.lanes()].contains(&arg.shape.lanes()));
        let is_modelled = function.lane(result.scalar, &zeros) != Err(Unevaluated::Unmodelled);
        (fits && is_modelled).then_some(Pure::Lanewise(arithmetic))
    } else {
        let zeros: SmallVec<[Value; 4]> =
            args.iter().map(|arg| Value { shape: arg.shape, lanes: [0; MAX_LANES] }).collect();
        let is_modelled = function.whole(result, &zeros) != Err(Unevaluated::Unmodelled);
        is_modelled.then_some(Pure::Whole(arithmetic))
    }
}
