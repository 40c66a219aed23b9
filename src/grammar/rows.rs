//! The class, effect and flags of every opcode.
//!
//! The match has no default, so an opcode that is new in the grammar fails the build until it has a
//! row.

use super::{Class, Effect, Flags, Op};

macro_rules! row {
    ($class:ident, $effect:ident $(, $($flag:ident)|+)?) => {
        (Class::$class, Effect::$effect, Flags::empty()$($(.union(Flags::$flag))+)?)
    };
}

/// The row of an ordinary instruction in a block.
macro_rules! code {
    ($($effect_and_flags:tt)+) => { row!(Code, $($effect_and_flags)+) };
}

/// The row of something that is never executed, and so keeps the most cautious effect.
macro_rules! layout {
    ($class:ident $($flags:tt)*) => { row!($class, Anything $($flags)*) };
}

#[rustfmt::skip]
#[deny(unreachable_patterns)]
pub(super) const fn row(op: Op) -> (Class, Effect, Flags) {
    use Op::*;
    match op {
        // The layout of a module.
        Capability | Extension | ExtInstImport | MemoryModel | EntryPoint | ExecutionMode
        | ExecutionModeId | String | Source | SourceContinued | SourceExtension | ModuleProcessed
        | DecorationGroup => layout!(Preamble),
        Name | MemberName => layout!(Name),
        Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString
        | MemberDecorateIdEXT | GroupDecorate | GroupMemberDecorate => layout!(Decoration),
        Line => layout!(Line, INTERNED),
        NoLine => layout!(Line),
        SamplerImageAddressingModeNV | AsmTargetINTEL | AsmINTEL | AliasDomainDeclINTEL
        | AliasScopeDeclINTEL | AliasScopeListDeclINTEL | ConstantPipeStorage => layout!(Unplaced),
        GraphConstantARM | GraphEntryPointARM | GraphARM | GraphInputARM | GraphSetOutputARM
        | GraphEndARM | ConditionalExtensionINTEL | ConditionalEntryPointINTEL
        | ConditionalCapabilityINTEL | ConditionalCopyObjectINTEL | TypeStructContinuedINTEL
        | ConstantCompositeContinuedINTEL | SpecConstantCompositeContinuedINTEL
        | CompositeConstructContinuedINTEL => layout!(Foreign),

        // Types. Specializing can make two that are sized by constants equal, which is not allowed,
        // so those are interned too.
        TypeVoid | TypeBool | TypeInt | TypeFloat | TypeImage | TypeSampler | TypeSampledImage
        | TypePointer | TypeFunction | TypeTensorARM | TypeTensorLayoutNV | TypeTensorViewNV
            => layout!(Type, INTERNED),
        TypeVector | TypeMatrix | TypeVectorIdEXT => layout!(Type, INTERNED | HOMOGENEOUS),
        TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV
            => layout!(Type, INTERNED | HOMOGENEOUS | COOPERATIVE_MATRIX),
        TypeArray | TypeRuntimeArray => layout!(Type, HOMOGENEOUS),
        TypeStruct | TypeOpaque | TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue | TypePipe
        | TypeForwardPointer | TypePipeStorage | TypeNamedBarrier | TypeGraphARM
        | TypeUntypedPointerKHR | TypeRayQueryKHR | TypeNodePayloadArrayAMDX | TypeBufferEXT
        | TypeHitObjectNV | TypeHitObjectEXT | TypeAccelerationStructureKHR | TypeVmeImageINTEL
        | TypeAvcImePayloadINTEL | TypeAvcRefPayloadINTEL | TypeAvcSicPayloadINTEL
        | TypeAvcMcePayloadINTEL | TypeAvcMceResultINTEL | TypeAvcImeResultINTEL
        | TypeAvcImeResultSingleReferenceStreamoutINTEL
        | TypeAvcImeResultDualReferenceStreamoutINTEL | TypeAvcImeSingleReferenceStreaminINTEL
        | TypeAvcImeDualReferenceStreaminINTEL | TypeAvcRefResultINTEL | TypeAvcSicResultINTEL
        | TypeBufferSurfaceINTEL | TypeTaskSequenceALTERA => layout!(Type),

        // Constants and variables.
        ConstantTrue | ConstantFalse | Constant | ConstantComposite | ConstantNull
            => layout!(Constant, INTERNED),
        ConstantSampler | ConstantCompositeReplicateEXT | ConstantStringAMDX | ConstantSizeOfEXT
        | ConstantDataKHR | ConstantFunctionPointerINTEL => layout!(Constant, OPAQUE),
        SpecConstantTrue | SpecConstantFalse | SpecConstant | SpecConstantComposite | SpecConstantOp
        | SpecConstantCompositeReplicateEXT => layout!(SpecConstant),
        SpecConstantStringAMDX | SpecConstantDataKHR | SpecConstantTargetINTEL
        | SpecConstantArchitectureINTEL | SpecConstantCapabilitiesINTEL
            => layout!(SpecConstant, OPAQUE),
        Undef => row!(Undef, Pure, INTERNED),
        PoisonKHR => row!(Undef, Anything),
        Variable => row!(Variable, Observes),
        UntypedVariableKHR => row!(Variable, Anything, UNTYPED),

        // Functions and control flow.
        Function => layout!(Function),
        FunctionParameter => row!(Parameter, Observes),
        FunctionEnd => layout!(FunctionEnd),
        FunctionCall => row!(Call, Anything),
        Label => layout!(Label),
        Phi => row!(Phi, Pure),
        SelectionMerge | LoopMerge => layout!(Merge),
        Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable | Kill
        | TerminateInvocation | IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT
        | AbortKHR => row!(Terminator, Terminator),
        // The set and the number decide the effect.
        ExtInst | ExtInstWithForwardRefsKHR => row!(ExtInst, Anything),

        // Memory and pointers.
        Load => code!(Reads, MEMORY_OPERANDS),
        Store | CopyMemory => code!(Writes, MEMORY_OPERANDS),
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain
        | ImageTexelPointer => code!(Pure, INDEXES),
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => code!(Pure, INDEXES | UNTYPED),
        UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR | UntypedImageTexelPointerEXT
            => code!(Anything, INDEXES | UNTYPED),
        RawAccessChainNV => code!(Anything, INDEXES),
        UntypedArrayLengthKHR => code!(Pure, UNTYPED),
        ArrayLength | PtrEqual | PtrNotEqual | PtrDiff | ConvertPtrToU | ConvertUToPtr
        | PtrCastToGeneric | GenericCastToPtr => code!(Pure),
        AtomicLoad | AtomicStore | AtomicExchange | AtomicCompareExchange
        | AtomicCompareExchangeWeak | AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub
        | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax | AtomicAnd | AtomicOr | AtomicXor
        | AtomicFlagTestAndSet | AtomicFlagClear | AtomicFMinEXT | AtomicFMaxEXT | AtomicFAddEXT
            => code!(Anything, ATOMIC),
        ControlBarrier | ControlBarrierArriveINTEL | ControlBarrierWaitINTEL
            => code!(Anything, CONTROL_BARRIER),

        // Arithmetic and composites.
        IAdd | FAdd | IMul | FMul | BitwiseOr | BitwiseXor | BitwiseAnd | LogicalEqual
        | LogicalNotEqual | LogicalOr | LogicalAnd | IEqual | INotEqual | FOrdEqual | FUnordEqual
        | FOrdNotEqual | FUnordNotEqual => code!(Pure, LANEWISE | COMMUTATIVE),
        SNegate | FNegate | ISub | FSub | UDiv | SDiv | FDiv | UMod | SRem | SMod | FRem | FMod
        | FmaKHR | ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert
        | FConvert | QuantizeToF16 | IsNan | IsInf | LogicalNot | UGreaterThan | SGreaterThan
        | UGreaterThanEqual | SGreaterThanEqual | ULessThan | SLessThan | ULessThanEqual
        | SLessThanEqual | FOrdLessThan | FUnordLessThan | FOrdGreaterThan | FUnordGreaterThan
        | FOrdLessThanEqual | FUnordLessThanEqual | FOrdGreaterThanEqual | FUnordGreaterThanEqual
        | ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | Not | BitReverse | BitCount
            => code!(Pure, LANEWISE),
        Dot => code!(Pure, COMMUTATIVE),
        Nop | CopyObject | CopyLogical | Select | Bitcast | Any | All | CompositeConstruct
        | CompositeConstructReplicateEXT | CompositeExtract | CompositeInsert | VectorShuffle
        | VectorExtractDynamic | VectorInsertDynamic | Transpose | VectorTimesScalar
        | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
        | OuterProduct | IAddCarry | ISubBorrow | UMulExtended | SMulExtended | BitFieldInsert
        | BitFieldSExtract | BitFieldUExtract | SDot | UDot | SUDot | SDotAccSat | UDotAccSat
        | SUDotAccSat | FDot2MixAcc32VALVE | FDot2MixAcc16VALVE | FDot4MixAcc32VALVE => code!(Pure),

        // Images. A gather may carry a bias, which makes its level implicit.
        ImageSampleImplicitLod | ImageSparseSampleImplicitLod
            => code!(Derivative, IMAGE | IMPLICIT_LOD),
        ImageSampleDrefImplicitLod | ImageSparseSampleDrefImplicitLod
            => code!(Derivative, IMAGE | IMPLICIT_LOD | DREF),
        ImageSampleProjImplicitLod | ImageSparseSampleProjImplicitLod
            => code!(Derivative, IMAGE | IMPLICIT_LOD | PROJECTIVE),
        ImageSampleProjDrefImplicitLod | ImageSparseSampleProjDrefImplicitLod
            => code!(Derivative, IMAGE | IMPLICIT_LOD | PROJECTIVE | DREF),
        ImageSampleExplicitLod | ImageSparseSampleExplicitLod => code!(Pure, IMAGE | EXPLICIT_LOD),
        ImageSampleDrefExplicitLod | ImageSparseSampleDrefExplicitLod
            => code!(Pure, IMAGE | EXPLICIT_LOD | DREF),
        ImageSampleProjExplicitLod | ImageSparseSampleProjExplicitLod
            => code!(Pure, IMAGE | EXPLICIT_LOD | PROJECTIVE),
        ImageSampleProjDrefExplicitLod | ImageSparseSampleProjDrefExplicitLod
            => code!(Pure, IMAGE | EXPLICIT_LOD | PROJECTIVE | DREF),
        ImageGather | ImageSparseGather => code!(Derivative, IMAGE | GATHER),
        ImageDrefGather | ImageSparseDrefGather => code!(Derivative, IMAGE | GATHER | DREF),
        ImageFetch | ImageSparseFetch => code!(Pure, IMAGE | FETCH),
        ImageRead | ImageSparseRead => code!(Observes, IMAGE),
        ImageQueryLod => code!(Derivative, IMAGE | IMPLICIT_LOD),
        Image | ImageQueryFormat | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize
        | ImageQueryLevels | ImageQuerySamples => code!(Pure, IMAGE),
        SampledImage | ImageSparseTexelsResident => code!(Pure),
        ImageWrite | ImageSampleWeightedQCOM | ImageBoxFilterQCOM | ImageBlockMatchSSDQCOM
        | ImageBlockMatchSADQCOM | ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM
        | ImageBlockMatchGatherSSDQCOM | ImageBlockMatchGatherSADQCOM | ImageGatherQCOM
        | ImageSampleFootprintNV => code!(Anything, IMAGE),

        // Work that involves other invocations.
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
        | FwidthCoarse => code!(Derivative),
        IsHelperInvocationEXT => code!(Observes),
        GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual
        | GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst | GroupNonUniformBallot
        | GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract
        | GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB | GroupNonUniformShuffle | GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown | GroupNonUniformIAdd
        | GroupNonUniformFAdd | GroupNonUniformIMul | GroupNonUniformFMul | GroupNonUniformSMin
        | GroupNonUniformUMin | GroupNonUniformFMin | GroupNonUniformSMax | GroupNonUniformUMax
        | GroupNonUniformFMax | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr
        | GroupNonUniformBitwiseXor | GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr
        | GroupNonUniformLogicalXor | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap
        | GroupNonUniformRotateKHR | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR
        | SubgroupBallotKHR | SubgroupFirstInvocationKHR | SubgroupAllKHR | SubgroupAnyKHR
        | SubgroupAllEqualKHR | SubgroupReadInvocationKHR => code!(Subgroup),
        CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV => code!(Pure, COOPERATIVE),
        CooperativeMatrixMulAddKHR | CooperativeMatrixMulAddNV => code!(Subgroup, COOPERATIVE),
        CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV
            => code!(Observes, COOPERATIVE | MEMORY_OPERANDS),
        CooperativeMatrixStoreKHR | CooperativeVectorMatrixMulNV
        | CooperativeVectorOuterProductAccumulateNV | CooperativeVectorReduceSumAccumulateNV
        | CooperativeVectorMatrixMulAddNV | CooperativeMatrixConvertNV | CooperativeVectorLoadNV
        | CooperativeVectorStoreNV | CooperativeMatrixStoreNV | CooperativeMatrixGetCoordinateEXT
        | CooperativeMatrixReduceNV | CooperativeMatrixLoadTensorNV | CooperativeMatrixStoreTensorNV
        | CooperativeMatrixPerElementOpNV | CooperativeMatrixTransposeNV
            => code!(Anything, COOPERATIVE),
        CreateTensorLayoutNV | CreateTensorViewNV | TensorLayoutSetDimensionNV
        | TensorLayoutSetStrideNV | TensorLayoutSliceNV | TensorLayoutSetClampValueNV
        | TensorLayoutSetBlockSizeNV | TensorViewSetDimensionNV | TensorViewSetStrideNV
        | TensorViewSetClipNV => code!(Pure),

        // Ray queries, and the launches of kernels.
        RayQueryInitializeKHR | RayQueryTerminateKHR | RayQueryGenerateIntersectionKHR
        | RayQueryConfirmIntersectionKHR | RayQueryProceedKHR | RayQueryGetIntersectionTypeKHR
        | RayQueryGetIntersectionTriangleVertexPositionsKHR | RayQueryGetIntersectionClusterIdNV
        | RayQueryGetIntersectionSpherePositionNV | RayQueryGetIntersectionSphereRadiusNV
        | RayQueryGetIntersectionLSSPositionsNV | RayQueryGetIntersectionLSSRadiiNV
        | RayQueryGetIntersectionLSSHitValueNV | RayQueryIsSphereHitNV | RayQueryIsLSSHitNV
        | RayQueryGetRayTMinKHR | RayQueryGetRayFlagsKHR | RayQueryGetIntersectionTKHR
        | RayQueryGetIntersectionInstanceCustomIndexKHR | RayQueryGetIntersectionInstanceIdKHR
        | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | RayQueryGetIntersectionGeometryIndexKHR | RayQueryGetIntersectionPrimitiveIndexKHR
        | RayQueryGetIntersectionBarycentricsKHR | RayQueryGetIntersectionFrontFaceKHR
        | RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectRayOriginKHR
        | RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR
        | RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR
            => code!(Anything, RAY_QUERY),
        EnqueueKernel | GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize
        | GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple
        | GetKernelLocalSizeForSubgroupCount | GetKernelMaxNumSubgroups
            => code!(Anything, NAMES_KERNEL),

        // Opaque instructions, which passes neither remove nor move. This is the safe row for any
        // new instruction in the middle of a block.
        CopyMemorySized | GenericPtrMemSemantics | SatConvertSToU | SatConvertUToS
        | GenericCastToPtrExplicit | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered
        | Unordered | EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive
        | MemoryBarrier | LifetimeStart | LifetimeStop | GroupAsyncCopy | GroupWaitEvents | GroupAll
        | GroupAny | GroupBroadcast | GroupIAdd | GroupFAdd | GroupFMin | GroupUMin | GroupSMin
        | GroupFMax | GroupUMax | GroupSMax | ReadPipe | WritePipe | ReservedReadPipe
        | ReservedWritePipe | ReserveReadPipePackets | ReserveWritePipePackets | CommitReadPipe
        | CommitWritePipe | IsValidReserveId | GetNumPipePackets | GetMaxPipePackets
        | GroupReserveReadPipePackets | GroupReserveWritePipePackets | GroupCommitReadPipe
        | GroupCommitWritePipe | EnqueueMarker | RetainEvent | ReleaseEvent | CreateUserEvent
        | IsValidEvent | SetUserEventStatus | CaptureEventProfilingInfo | GetDefaultQueue
        | BuildNDRange | SizeOf | CreatePipeFromPipeStorage | NamedBarrierInitialize
        | MemoryNamedBarrier | ColorAttachmentReadEXT | DepthAttachmentReadEXT
        | StencilAttachmentReadEXT | TensorReadARM | TensorWriteARM | TensorQuerySizeARM
        | BitcastExtractEXT | UntypedPrefetchKHR | UntypedGroupAsyncCopyKHR | TraceRayKHR
        | ExecuteCallableKHR | ConvertUToAccelerationStructureKHR | BitCastArrayQCOM
        | CompositeConstructCoopMatQCOM | CompositeExtractCoopMatQCOM | ExtractSubArrayQCOM
        | GroupIAddNonUniformAMD | GroupFAddNonUniformAMD | GroupFMinNonUniformAMD
        | GroupUMinNonUniformAMD | GroupSMinNonUniformAMD | GroupFMaxNonUniformAMD
        | GroupUMaxNonUniformAMD | GroupSMaxNonUniformAMD | FragmentMaskFetchAMD | FragmentFetchAMD
        | ReadClockKHR | AllocateNodePayloadsAMDX | EnqueueNodePayloadsAMDX
        | FinishWritingNodePayloadAMDX | NodePayloadArrayLengthAMDX | IsNodePayloadValidAMDX
        | BufferPointerEXT | FreezeKHR | HitObjectRecordHitMotionNV
        | HitObjectRecordHitWithIndexMotionNV | HitObjectRecordMissMotionNV
        | HitObjectGetWorldToObjectNV | HitObjectGetObjectToWorldNV
        | HitObjectGetObjectRayDirectionNV | HitObjectGetObjectRayOriginNV
        | HitObjectTraceRayMotionNV | HitObjectGetShaderRecordBufferHandleNV
        | HitObjectGetShaderBindingTableRecordIndexNV | HitObjectRecordEmptyNV | HitObjectTraceRayNV
        | HitObjectRecordHitNV | HitObjectRecordHitWithIndexNV | HitObjectRecordMissNV
        | HitObjectExecuteShaderNV | HitObjectGetCurrentTimeNV | HitObjectGetAttributesNV
        | HitObjectGetHitKindNV | HitObjectGetPrimitiveIndexNV | HitObjectGetGeometryIndexNV
        | HitObjectGetInstanceIdNV | HitObjectGetInstanceCustomIndexNV
        | HitObjectGetWorldRayDirectionNV | HitObjectGetWorldRayOriginNV | HitObjectGetRayTMaxNV
        | HitObjectGetRayTMinNV | HitObjectIsEmptyNV | HitObjectIsHitNV | HitObjectIsMissNV
        | ReorderThreadWithHitObjectNV | ReorderThreadWithHintNV | SetMeshOutputsEXT
        | GroupNonUniformPartitionEXT | WritePackedPrimitiveIndices4x8NV
        | FetchMicroTriangleVertexPositionNV | FetchMicroTriangleVertexBarycentricNV
        | HitObjectRecordFromQueryEXT | HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT
        | HitObjectGetIntersectionTriangleVertexPositionsEXT | HitObjectGetRayFlagsEXT
        | HitObjectSetShaderBindingTableRecordIndexEXT | HitObjectReorderExecuteShaderEXT
        | HitObjectTraceReorderExecuteEXT | HitObjectTraceMotionReorderExecuteEXT
        | ReorderThreadWithHintEXT | ReorderThreadWithHitObjectEXT | HitObjectTraceRayEXT
        | HitObjectTraceRayMotionEXT | HitObjectRecordEmptyEXT | HitObjectExecuteShaderEXT
        | HitObjectGetCurrentTimeEXT | HitObjectGetAttributesEXT | HitObjectGetHitKindEXT
        | HitObjectGetPrimitiveIndexEXT | HitObjectGetGeometryIndexEXT | HitObjectGetInstanceIdEXT
        | HitObjectGetInstanceCustomIndexEXT | HitObjectGetObjectRayOriginEXT
        | HitObjectGetObjectRayDirectionEXT | HitObjectGetWorldRayDirectionEXT
        | HitObjectGetWorldRayOriginEXT | HitObjectGetObjectToWorldEXT
        | HitObjectGetWorldToObjectEXT | HitObjectGetRayTMaxEXT | ReportIntersectionKHR
        | IgnoreIntersectionNV | TerminateRayNV | TraceNV | TraceMotionNV | TraceRayMotionNV
        | ExecuteCallableNV | HitObjectGetClusterIdNV | HitObjectGetRayTMinEXT
        | HitObjectGetShaderBindingTableRecordIndexEXT | HitObjectGetShaderRecordBufferHandleEXT
        | HitObjectIsEmptyEXT | HitObjectIsHitEXT | HitObjectIsMissEXT | BeginInvocationInterlockEXT
        | EndInvocationInterlockEXT | DemoteToHelperInvocation | ConvertUToImageNV
        | ConvertUToSamplerNV | ConvertImageToUNV | ConvertSamplerToUNV | ConvertUToSampledImageNV
        | ConvertSampledImageToUNV | HitObjectGetSpherePositionNV | HitObjectGetSphereRadiusNV
        | HitObjectGetLSSPositionsNV | HitObjectGetLSSRadiiNV | HitObjectIsSphereHitNV
        | HitObjectIsLSSHitNV | SubgroupShuffleINTEL | SubgroupShuffleDownINTEL
        | SubgroupShuffleUpINTEL | SubgroupShuffleXorINTEL | SubgroupBlockReadINTEL
        | SubgroupBlockWriteINTEL | SubgroupImageBlockReadINTEL | SubgroupImageBlockWriteINTEL
        | SubgroupImageMediaBlockReadINTEL | SubgroupImageMediaBlockWriteINTEL
        | UCountLeadingZerosINTEL | UCountTrailingZerosINTEL | AbsISubINTEL | AbsUSubINTEL
        | IAddSatINTEL | UAddSatINTEL | IAverageINTEL | UAverageINTEL | IAverageRoundedINTEL
        | UAverageRoundedINTEL | ISubSatINTEL | USubSatINTEL | IMul32x16INTEL | UMul32x16INTEL
        | FunctionPointerCallINTEL | AsmCallINTEL | AssumeTrueKHR | ExpectKHR | VmeImageINTEL
        | SubgroupAvcMceGetDefaultInterBaseMultiReferencePenaltyINTEL
        | SubgroupAvcMceSetInterBaseMultiReferencePenaltyINTEL
        | SubgroupAvcMceGetDefaultInterShapePenaltyINTEL | SubgroupAvcMceSetInterShapePenaltyINTEL
        | SubgroupAvcMceGetDefaultInterDirectionPenaltyINTEL
        | SubgroupAvcMceSetInterDirectionPenaltyINTEL
        | SubgroupAvcMceGetDefaultIntraLumaShapePenaltyINTEL
        | SubgroupAvcMceGetDefaultInterMotionVectorCostTableINTEL
        | SubgroupAvcMceGetDefaultHighPenaltyCostTableINTEL
        | SubgroupAvcMceGetDefaultMediumPenaltyCostTableINTEL
        | SubgroupAvcMceGetDefaultLowPenaltyCostTableINTEL
        | SubgroupAvcMceSetMotionVectorCostFunctionINTEL
        | SubgroupAvcMceGetDefaultIntraLumaModePenaltyINTEL
        | SubgroupAvcMceGetDefaultNonDcLumaIntraPenaltyINTEL
        | SubgroupAvcMceGetDefaultIntraChromaModeBasePenaltyINTEL | SubgroupAvcMceSetAcOnlyHaarINTEL
        | SubgroupAvcMceSetSourceInterlacedFieldPolarityINTEL
        | SubgroupAvcMceSetSingleReferenceInterlacedFieldPolarityINTEL
        | SubgroupAvcMceSetDualReferenceInterlacedFieldPolaritiesINTEL
        | SubgroupAvcMceConvertToImePayloadINTEL | SubgroupAvcMceConvertToImeResultINTEL
        | SubgroupAvcMceConvertToRefPayloadINTEL | SubgroupAvcMceConvertToRefResultINTEL
        | SubgroupAvcMceConvertToSicPayloadINTEL | SubgroupAvcMceConvertToSicResultINTEL
        | SubgroupAvcMceGetMotionVectorsINTEL | SubgroupAvcMceGetInterDistortionsINTEL
        | SubgroupAvcMceGetBestInterDistortionsINTEL | SubgroupAvcMceGetInterMajorShapeINTEL
        | SubgroupAvcMceGetInterMinorShapeINTEL | SubgroupAvcMceGetInterDirectionsINTEL
        | SubgroupAvcMceGetInterMotionVectorCountINTEL | SubgroupAvcMceGetInterReferenceIdsINTEL
        | SubgroupAvcMceGetInterReferenceInterlacedFieldPolaritiesINTEL
        | SubgroupAvcImeInitializeINTEL | SubgroupAvcImeSetSingleReferenceINTEL
        | SubgroupAvcImeSetDualReferenceINTEL | SubgroupAvcImeRefWindowSizeINTEL
        | SubgroupAvcImeAdjustRefOffsetINTEL | SubgroupAvcImeConvertToMcePayloadINTEL
        | SubgroupAvcImeSetMaxMotionVectorCountINTEL
        | SubgroupAvcImeSetUnidirectionalMixDisableINTEL
        | SubgroupAvcImeSetEarlySearchTerminationThresholdINTEL | SubgroupAvcImeSetWeightedSadINTEL
        | SubgroupAvcImeEvaluateWithSingleReferenceINTEL
        | SubgroupAvcImeEvaluateWithDualReferenceINTEL
        | SubgroupAvcImeEvaluateWithSingleReferenceStreaminINTEL
        | SubgroupAvcImeEvaluateWithDualReferenceStreaminINTEL
        | SubgroupAvcImeEvaluateWithSingleReferenceStreamoutINTEL
        | SubgroupAvcImeEvaluateWithDualReferenceStreamoutINTEL
        | SubgroupAvcImeEvaluateWithSingleReferenceStreaminoutINTEL
        | SubgroupAvcImeEvaluateWithDualReferenceStreaminoutINTEL
        | SubgroupAvcImeConvertToMceResultINTEL | SubgroupAvcImeGetSingleReferenceStreaminINTEL
        | SubgroupAvcImeGetDualReferenceStreaminINTEL
        | SubgroupAvcImeStripSingleReferenceStreamoutINTEL
        | SubgroupAvcImeStripDualReferenceStreamoutINTEL
        | SubgroupAvcImeGetStreamoutSingleReferenceMajorShapeMotionVectorsINTEL
        | SubgroupAvcImeGetStreamoutSingleReferenceMajorShapeDistortionsINTEL
        | SubgroupAvcImeGetStreamoutSingleReferenceMajorShapeReferenceIdsINTEL
        | SubgroupAvcImeGetStreamoutDualReferenceMajorShapeMotionVectorsINTEL
        | SubgroupAvcImeGetStreamoutDualReferenceMajorShapeDistortionsINTEL
        | SubgroupAvcImeGetStreamoutDualReferenceMajorShapeReferenceIdsINTEL
        | SubgroupAvcImeGetBorderReachedINTEL | SubgroupAvcImeGetTruncatedSearchIndicationINTEL
        | SubgroupAvcImeGetUnidirectionalEarlySearchTerminationINTEL
        | SubgroupAvcImeGetWeightingPatternMinimumMotionVectorINTEL
        | SubgroupAvcImeGetWeightingPatternMinimumDistortionINTEL | SubgroupAvcFmeInitializeINTEL
        | SubgroupAvcBmeInitializeINTEL | SubgroupAvcRefConvertToMcePayloadINTEL
        | SubgroupAvcRefSetBidirectionalMixDisableINTEL | SubgroupAvcRefSetBilinearFilterEnableINTEL
        | SubgroupAvcRefEvaluateWithSingleReferenceINTEL
        | SubgroupAvcRefEvaluateWithDualReferenceINTEL
        | SubgroupAvcRefEvaluateWithMultiReferenceINTEL
        | SubgroupAvcRefEvaluateWithMultiReferenceInterlacedINTEL
        | SubgroupAvcRefConvertToMceResultINTEL | SubgroupAvcSicInitializeINTEL
        | SubgroupAvcSicConfigureSkcINTEL | SubgroupAvcSicConfigureIpeLumaINTEL
        | SubgroupAvcSicConfigureIpeLumaChromaINTEL | SubgroupAvcSicGetMotionVectorMaskINTEL
        | SubgroupAvcSicConvertToMcePayloadINTEL | SubgroupAvcSicSetIntraLumaShapePenaltyINTEL
        | SubgroupAvcSicSetIntraLumaModeCostFunctionINTEL
        | SubgroupAvcSicSetIntraChromaModeCostFunctionINTEL
        | SubgroupAvcSicSetBilinearFilterEnableINTEL
        | SubgroupAvcSicSetSkcForwardTransformEnableINTEL
        | SubgroupAvcSicSetBlockBasedRawSkipSadINTEL | SubgroupAvcSicEvaluateIpeINTEL
        | SubgroupAvcSicEvaluateWithSingleReferenceINTEL
        | SubgroupAvcSicEvaluateWithDualReferenceINTEL
        | SubgroupAvcSicEvaluateWithMultiReferenceINTEL
        | SubgroupAvcSicEvaluateWithMultiReferenceInterlacedINTEL
        | SubgroupAvcSicConvertToMceResultINTEL | SubgroupAvcSicGetIpeLumaShapeINTEL
        | SubgroupAvcSicGetBestIpeLumaDistortionINTEL
        | SubgroupAvcSicGetBestIpeChromaDistortionINTEL | SubgroupAvcSicGetPackedIpeLumaModesINTEL
        | SubgroupAvcSicGetIpeChromaModeINTEL | SubgroupAvcSicGetPackedSkcLumaCountThresholdINTEL
        | SubgroupAvcSicGetPackedSkcLumaSumThresholdINTEL | SubgroupAvcSicGetInterRawSadsINTEL
        | VariableLengthArrayINTEL | SaveMemoryINTEL | RestoreMemoryINTEL
        | ArbitraryFloatSinCosPiALTERA | ArbitraryFloatCastALTERA | ArbitraryFloatCastFromIntALTERA
        | ArbitraryFloatCastToIntALTERA | ArbitraryFloatAddALTERA | ArbitraryFloatSubALTERA
        | ArbitraryFloatMulALTERA | ArbitraryFloatDivALTERA | ArbitraryFloatGTALTERA
        | ArbitraryFloatGEALTERA | ArbitraryFloatLTALTERA | ArbitraryFloatLEALTERA
        | ArbitraryFloatEQALTERA | ArbitraryFloatRecipALTERA | ArbitraryFloatRSqrtALTERA
        | ArbitraryFloatCbrtALTERA | ArbitraryFloatHypotALTERA | ArbitraryFloatSqrtALTERA
        | ArbitraryFloatLogINTEL | ArbitraryFloatLog2INTEL | ArbitraryFloatLog10INTEL
        | ArbitraryFloatLog1pINTEL | ArbitraryFloatExpINTEL | ArbitraryFloatExp2INTEL
        | ArbitraryFloatExp10INTEL | ArbitraryFloatExpm1INTEL | ArbitraryFloatSinINTEL
        | ArbitraryFloatCosINTEL | ArbitraryFloatSinCosINTEL | ArbitraryFloatSinPiINTEL
        | ArbitraryFloatCosPiINTEL | ArbitraryFloatASinINTEL | ArbitraryFloatASinPiINTEL
        | ArbitraryFloatACosINTEL | ArbitraryFloatACosPiINTEL | ArbitraryFloatATanINTEL
        | ArbitraryFloatATanPiINTEL | ArbitraryFloatATan2INTEL | ArbitraryFloatPowINTEL
        | ArbitraryFloatPowRINTEL | ArbitraryFloatPowNINTEL | LoopControlINTEL | FixedSqrtALTERA
        | FixedRecipALTERA | FixedRsqrtALTERA | FixedSinALTERA | FixedCosALTERA | FixedSinCosALTERA
        | FixedSinPiALTERA | FixedCosPiALTERA | FixedSinCosPiALTERA | FixedLogALTERA
        | FixedExpALTERA | PtrCastToCrossWorkgroupALTERA | CrossWorkgroupCastToPtrALTERA
        | ReadPipeBlockingALTERA | WritePipeBlockingALTERA | FPGARegALTERA | ConvertFToBF16INTEL
        | ConvertBF16ToFINTEL | ArithmeticFenceEXT | TaskSequenceCreateALTERA
        | TaskSequenceAsyncALTERA | TaskSequenceGetALTERA | TaskSequenceReleaseALTERA
        | SubgroupBlockPrefetchINTEL | Subgroup2DBlockLoadINTEL | Subgroup2DBlockLoadTransformINTEL
        | Subgroup2DBlockLoadTransposeINTEL | Subgroup2DBlockPrefetchINTEL
        | Subgroup2DBlockStoreINTEL | SubgroupMatrixMultiplyAccumulateINTEL | BitwiseFunctionINTEL
        | UntypedVariableLengthArrayINTEL | PredicatedLoadINTEL | PredicatedStoreINTEL
        | GroupIMulKHR | GroupFMulKHR | GroupBitwiseAndKHR | GroupBitwiseOrKHR | GroupBitwiseXorKHR
        | GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR | RoundFToTF32INTEL
        | MaskedGatherINTEL | MaskedScatterINTEL | ConvertHandleToImageINTEL
        | ConvertHandleToSamplerINTEL | ConvertHandleToSampledImageINTEL => code!(Anything),
    }
}
