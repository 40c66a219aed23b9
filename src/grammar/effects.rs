//! What executing an instruction does besides giving a result. The default is the safe answer.

use super::spirv::{ImageOperands, MemoryAccess, OpenclStd100Op};
use super::{ExtSet, Glsl, Op};

/// Ordered so that everything from `Writes` on must stay even when its result is unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Debug information about a value. It keeps nothing alive and no pass decides on it.
    Note,
    /// A function of its operands.
    Pure,
    /// Sees its quad. An equal one that dominates may stand for it, but it is never moved.
    Derivative,
    /// Sees which invocations are active, so it equals another only within a stretch of one block.
    Subgroup,
    /// `OpLoad`.
    Reads,
    /// Sees state that is not modelled: removable when unused, equal to nothing.
    Observes,
    /// `OpStore` and `OpCopyMemory`.
    Writes,
    /// Tells the outside world something, and changes no memory.
    Reports,
    /// May read and write any memory that is not read-only.
    Anything,
    Terminator,
}

impl Effect {
    pub fn must_stay(self) -> bool {
        self >= Self::Writes
    }
}

#[inline(always)]
pub fn effect(op: Op, set: ExtSet, literals: &[u32]) -> Effect {
    if literals.is_empty() { EFFECTS[op as usize] } else { effect_with_literals(op, set, literals) }
}

#[inline]
fn effect_with_literals(op: Op, set: ExtSet, literals: &[u32]) -> Effect {
    use Op::*;
    let has = |bit: u32| literals.first().is_some_and(|mask| mask & bit != 0);
    match op {
        Load | Store | CooperativeMatrixLoadKHR if has(MemoryAccess::VOLATILE.bits()) => {
            Effect::Anything
        }
        CopyMemory if copy_masks(literals).any(|mask| !is_plain_access(mask)) => Effect::Anything,
        _ if op.takes_image_operands() && has(ImageOperands::VOLATILE_TEXEL.bits()) => {
            Effect::Anything
        }
        ExtInst | ExtInstWithForwardRefsKHR => extended_effect(set, literals),
        _ => EFFECTS[op as usize],
    }
}

/// Whether the memory operands ask for no more than an ordinary access, which is neither volatile
/// nor ordered with those of other invocations.
pub fn is_plain_access(mask: u32) -> bool {
    mask & !(MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).bits() == 0
}

/// A copy has a mask for its target and may have another for its source. Of their parameters only
/// an alignment is a literal.
fn copy_masks(mut literals: &[u32]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let mask = *literals.split_off_first()?;
        if mask & MemoryAccess::ALIGNED.bits() != 0 {
            literals.split_off_first();
        }
        Some(mask)
    })
}

static EFFECTS: [Effect; Op::ALL.len()] = {
    let mut table = [Effect::Anything; Op::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index] = plain_effect(Op::ALL[index]);
        index += 1;
    }
    table
};

#[rustfmt::skip]
pub(super) const fn plain_effect(op: Op) -> Effect {
    use Op::*;
    match op {
        Load => Effect::Reads,
        Store | CopyMemory => Effect::Writes,
        _ if op.is_lanewise() => Effect::Pure,
        Nop | Undef | Phi | CopyObject | CopyLogical | Select | Bitcast | Any | All
        | AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain
        | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | ArrayLength
        | UntypedArrayLengthKHR | ImageTexelPointer | PtrEqual | PtrNotEqual | PtrDiff
        | ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr
        | CompositeConstruct | CompositeConstructReplicateEXT | CompositeExtract | CompositeInsert
        | VectorShuffle | VectorExtractDynamic | VectorInsertDynamic
        | Transpose | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix
        | MatrixTimesVector | MatrixTimesMatrix | OuterProduct | Dot
        | IAddCarry | ISubBorrow | UMulExtended | SMulExtended
        | BitFieldInsert | BitFieldSExtract | BitFieldUExtract
        | SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat
        | FDot2MixAcc32VALVE | FDot2MixAcc16VALVE | FDot4MixAcc32VALVE
        | SampledImage | Image | ImageFetch | ImageSampleExplicitLod | ImageSampleDrefExplicitLod
        | ImageSampleProjExplicitLod | ImageSampleProjDrefExplicitLod | ImageQuerySize
        | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples | ImageQueryFormat
        | ImageQueryOrder | ImageSparseFetch | ImageSparseSampleExplicitLod
        | ImageSparseSampleDrefExplicitLod | ImageSparseTexelsResident
        | CooperativeMatrixLengthKHR | CreateTensorLayoutNV | TensorLayoutSetDimensionNV
        | TensorLayoutSetStrideNV | TensorLayoutSliceNV | TensorLayoutSetClampValueNV
        | TensorLayoutSetBlockSizeNV | CreateTensorViewNV | TensorViewSetDimensionNV
        | TensorViewSetStrideNV | TensorViewSetClipNV => Effect::Pure,

        // A gather may carry a bias, which makes its level implicit.
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
        | FwidthCoarse | ImageSampleImplicitLod | ImageSampleDrefImplicitLod
        | ImageSampleProjImplicitLod | ImageSampleProjDrefImplicitLod | ImageQueryLod
        | ImageGather | ImageDrefGather | ImageSparseSampleImplicitLod
        | ImageSparseSampleDrefImplicitLod | ImageSparseGather
        | ImageSparseDrefGather => Effect::Derivative,

        _ if op as u16 >= GroupNonUniformElect as u16
            && op as u16 <= GroupNonUniformQuadSwap as u16 => Effect::Subgroup,
        GroupNonUniformRotateKHR | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR
        | SubgroupBallotKHR | SubgroupFirstInvocationKHR | SubgroupAllKHR | SubgroupAnyKHR
        | SubgroupAllEqualKHR | SubgroupReadInvocationKHR
        | CooperativeMatrixMulAddKHR => Effect::Subgroup,

        Variable | FunctionParameter | ImageRead | ImageSparseRead | IsHelperInvocationEXT
        | CooperativeMatrixLoadKHR => Effect::Observes,

        Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable | Kill
        | TerminateInvocation | IgnoreIntersectionKHR | TerminateRayKHR
        | EmitMeshTasksEXT | AbortKHR => Effect::Terminator,
        _ => Effect::Anything,
    }
}

fn extended_effect(set: ExtSet, literals: &[u32]) -> Effect {
    let number = literals.first().copied().unwrap_or(u32::MAX);
    match set {
        ExtSet::Glsl => match Glsl::from_u32(number) {
            Some(Glsl::Modf | Glsl::Frexp) | None => Effect::Anything,
            Some(
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset,
            ) => Effect::Derivative,
            Some(_) => Effect::Pure,
        },
        ExtSet::OpenCl => {
            use OpenclStd100Op::*;
            let writes_result = [fract, frexp, lgamma_r, modf, remquo, sincos, printf, prefetch];
            let touches_memory = writes_result.iter().any(|&inst| inst as u32 == number)
                || (vloadn as u32..=vstorea_halfn_r as u32).contains(&number);
            if touches_memory { Effect::Anything } else { Effect::Pure }
        }
        ExtSet::AmdMinMax => Effect::Pure,
        ExtSet::AmdBallot => Effect::Subgroup,
        _ if set.is_debug_info() => Effect::Note,
        _ if set.is_non_semantic() => Effect::Reports,
        _ => Effect::Anything,
    }
}

impl Op {
    /// Each lane of the result depends only on the same lane of each operand.
    #[rustfmt::skip]
    pub const fn is_lanewise(self) -> bool {
        use Op::*;
        matches!(
            self,
            SNegate | FNegate | IAdd | FAdd | ISub | FSub | IMul | FMul | UDiv | SDiv | FDiv | UMod
            | SRem | SMod | FRem | FMod | FmaKHR | ConvertFToU | ConvertFToS | ConvertSToF
            | ConvertUToF | UConvert | SConvert | FConvert | QuantizeToF16 | IsNan | IsInf
            | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot | IEqual
            | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual
            | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual | FOrdEqual | FUnordEqual
            | FOrdNotEqual | FUnordNotEqual | FOrdLessThan | FUnordLessThan | FOrdGreaterThan
            | FUnordGreaterThan | FOrdLessThanEqual | FUnordLessThanEqual | FOrdGreaterThanEqual
            | FUnordGreaterThanEqual | ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical
            | BitwiseOr | BitwiseXor | BitwiseAnd | Not | BitReverse | BitCount
        )
    }

    #[rustfmt::skip]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(
            self,
            IAdd | FAdd | IMul | FMul | Dot | BitwiseOr | BitwiseXor | BitwiseAnd | LogicalEqual
            | LogicalNotEqual | LogicalOr | LogicalAnd | IEqual | INotEqual | FOrdEqual
            | FUnordEqual | FOrdNotEqual | FUnordNotEqual
        )
    }

    /// Of the image instructions that would otherwise be free to go, those with a mask of operands.
    #[rustfmt::skip]
    const fn takes_image_operands(self) -> bool {
        use Op::*;
        matches!(
            self,
            ImageRead | ImageSparseRead | ImageFetch | ImageSparseFetch | ImageGather
            | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather | ImageSampleImplicitLod
            | ImageSampleExplicitLod | ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod
            | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod
            | ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod
            | ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod
        )
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic)
    }

    /// Whether the first argument points to a ray query.
    pub fn uses_ray_query(self) -> bool {
        self.name().starts_with("RayQuery")
    }

    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// False for those that no extended instruction may precede, but only an `OpLine`.
    pub fn takes_debug_line(self) -> bool {
        !matches!(self, Op::Phi | Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter)
    }

    pub fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    pub fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    pub fn is_type(self) -> bool {
        self.has_result() && self.name().starts_with("Type")
    }

    /// A constant whose value the module fixes, unlike a specialization constant.
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, ConstantTrue | ConstantFalse | Constant | ConstantComposite | ConstantNull)
    }

    pub fn is_spec_constant(self) -> bool {
        use Op::*;
        matches!(
            self,
            SpecConstantTrue
                | SpecConstantFalse
                | SpecConstant
                | SpecConstantComposite
                | SpecConstantCompositeReplicateEXT
                | SpecConstantOp
        )
    }
}

/// Like [`Op::is_lanewise`], for GLSL.std.450.
#[rustfmt::skip]
pub fn is_lanewise_glsl(inst: Glsl) -> bool {
    use Glsl::*;
    matches!(
        inst,
        Round | RoundEven | Trunc | FAbs | SAbs | FSign | SSign | Floor | Ceil | Fract | Radians
        | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh
        | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 | Sqrt | InverseSqrt | FMin | UMin | SMin
        | FMax | UMax | SMax | FClamp | UClamp | SClamp | FMix | Step | SmoothStep | Fma | Ldexp
        | FindILsb | FindSMsb | FindUMsb | NMin | NMax | NClamp
    )
}
