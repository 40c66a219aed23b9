//! The instructions that `eval` computes, and the float freedoms that the module grants to each.

use smallvec::SmallVec;

use super::decoder::{Decoder, FloatModes, Typed, ensure, malformed};
use super::types::Kind;
use crate::binary::RawInst;
use crate::eval::{self, Lane, MAX_LANES, Scalar, Shape, Unevaluated, Value};
use crate::grammar::spirv::{Decoration, ExecutionMode, FPFastMathMode, GlslStd450Op as Glsl};
use crate::grammar::{Flags, Op};
use crate::interpret::program::{
    Action, Arithmetic, Freedom, Function, Operand, Pure, Slot, Stop, unmodelled,
};

impl Decoder<'_> {
    pub(super) fn bitcast(&mut self, result: &Typed, value: &Typed) -> Result<(), Stop> {
        self.refuse_to_show_address(result, value)?;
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

    pub(super) fn operands<C: FromIterator<Operand>>(&self, ids: &[u32]) -> Result<C, Stop> {
        ids.iter()
            .map(|&id| self.values.get(&id).ok_or_else(|| self.missing(id))?.operand())
            .collect()
    }

    /// An instruction that `eval` computes; any other is opaque.
    pub(super) fn arithmetic(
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
        self.refuse_decorated_conversion(inst)?;
        if let (Some(shape), Ok(mut args)) = (result.ty.shape(), self.operands::<SmallVec<_>>(ids))
        {
            self.require_divisor(function, &args);
            if self.is_relaxed(inst.result) {
                self.narrow_operands(function, &mut args)?;
            }
            let freedom = self.freedom(inst.result, function, shape.scalar);
            if let Some(pure) = classify(Arithmetic { function, result: shape, args, freedom }) {
                self.program.has_float_freedom |= !freedom.is_empty();
                self.emit(result.slot, Action::Pure(pure));
                return Ok(());
            }
        }
        // A stand-in would differ from the folded value that an optimizer may rightly put here.
        let is_long = |id| self.values.get(id).is_some_and(|value| value.ty.is_long_vector());
        if ids.iter().chain([&inst.result]).any(is_long) && !inst.op.has(Flags::COOPERATIVE) {
            return unmodelled("it has no model for a vector of this length");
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

    pub(super) fn pair(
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
pub fn as_numbers(value: &Typed) -> Result<Operand, Stop> {
    let address = Shape { scalar: Scalar::Int { width: 64, signed: false }, rows: 1, columns: 1 };
    match value.ty.kind {
        Kind::Pointer { .. } => Ok(Operand { slot: value.slot, shape: address }),
        _ => value.operand(),
    }
}

/// Tries the instruction on zeros to learn whether `eval` has a model for it.
fn classify(arithmetic: Arithmetic) -> Option<Pure> {
    let Arithmetic { function, result, ref args, .. } = arithmetic;
    let goes_by_lane = match function {
        Function::Core(op) => eval::goes_by_lane(op),
        Function::Glsl(inst) => eval::glsl_goes_by_lane(inst),
    };
    if args.len() > Arithmetic::MAX_ARGS {
        None
    } else if goes_by_lane {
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
