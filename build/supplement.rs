//! What the SPIR-V registry holds beyond rspirv's grammar. An entry here wins over rspirv's.

use rspirv::grammar::OperandKind::{self, IdRef, IdResult, IdResultType, LiteralInteger};
use rspirv::grammar::{LogicalOperand, OperandQuantifier};

use crate::{Entry, operand};

fn entry(name: &str, value: u32, kinds: &[OperandKind], capabilities: &[u32]) -> Entry {
    let required = |&kind| operand(&LogicalOperand { kind, quantifier: OperandQuantifier::One });
    Entry {
        name: name.to_owned(),
        aliases: Vec::new(),
        value,
        operands: kinds.iter().map(required).collect(),
        capabilities: capabilities.to_vec(),
        extensions: Vec::new(),
    }
}

impl Entry {
    /// Adds another extension that provides it.
    fn or(mut self, extension: &'static str) -> Self {
        self.extensions.push(extension);
        self
    }

    fn then(mut self, kind: OperandKind, quantifier: OperandQuantifier) -> Self {
        self.operands.push(operand(&LogicalOperand { kind, quantifier }));
        self
    }
}

/// An instruction that makes a value from `arity` ids.
fn value_op(name: &str, code: u32, arity: usize, capabilities: &[u32]) -> Entry {
    entry(name, code, &[vec![IdResultType, IdResult], vec![IdRef; arity]].concat(), capabilities)
}

fn capability(name: &str, value: u32, implies: &[u32], extension: &'static str) -> Entry {
    Entry { extensions: vec![extension], ..entry(name, value, &[], implies) }
}

/// The name of a mask's zero, where that is not `None`.
fn empty_mask(name: &str) -> Entry {
    Entry { aliases: vec!["None".to_owned()], ..entry(name, 0, &[], &[]) }
}

pub fn opcodes() -> Vec<Entry> {
    use OperandKind::{ImageOperands, MemoryAccess};
    use OperandQuantifier::{ZeroOrMore, ZeroOrOne};
    vec![
        value_op("BitcastExtractEXT", 4195, 2, &[4232]),
        value_op("ImageGatherQCOM", 4545, 4, &[4543, 4544]).then(ImageOperands, ZeroOrOne),
        entry("AbortKHR", 5121, &[IdRef; 2], &[5120]),
        value_op("ConstantDataKHR", 5147, 0, &[5146]).then(LiteralInteger, ZeroOrMore),
        value_op("SpecConstantDataKHR", 5148, 0, &[5146]).then(LiteralInteger, ZeroOrMore),
        value_op("PoisonKHR", 5158, 0, &[5156]),
        value_op("FreezeKHR", 5159, 1, &[5156]),
        value_op("CooperativeMatrixConvertNV", 5293, 1, &[5429, 5431]),
        entry("HitObjectRecordFromQueryEXT", 5304, &[IdRef; 4], &[5388]).then(IdRef, ZeroOrOne),
        entry("ReadPipeBlockingALTERA", 5946, &[IdRef; 4], &[5945]),
        entry("WritePipeBlockingALTERA", 5947, &[IdRef; 4], &[5945]),
        entry("CompositeConstructContinuedINTEL", 6096, &[], &[6089]).then(IdRef, ZeroOrMore),
        value_op("CooperativeMatrixGetCoordinateEXT", 5363, 2, &[5438]),
        value_op("PredicatedLoadINTEL", 6258, 3, &[6257]).then(MemoryAccess, ZeroOrOne),
        entry("PredicatedStoreINTEL", 6259, &[IdRef; 3], &[6257]).then(MemoryAccess, ZeroOrOne),
        value_op("FDot2MixAcc32VALVE", 6916, 3, &[6912, 6914]),
        value_op("FDot2MixAcc16VALVE", 6917, 3, &[6913, 6914]),
        value_op("FDot4MixAcc32VALVE", 6918, 3, &[6915]),
    ]
}

pub fn extended_instructions(set: &str) -> Vec<Entry> {
    match set {
        "SHADER_DEBUG_INFO" => vec![
            entry("DebugTypeBasic", 2, &[IdRef; 4], &[]).then(IdRef, OperandQuantifier::ZeroOrOne),
            entry("DebugTypeVectorIdEXT", 109, &[IdRef; 2], &[]),
            entry("DebugTypeCooperativeMatrixKHR", 110, &[IdRef; 5], &[]),
        ],
        _ => Vec::new(),
    }
}

pub fn enumerants(kind: &str) -> Vec<Entry> {
    const MICROSCALING: &str = "SPV_EXT_ocp_microscaling_types";
    const MATRIX_MAINTENANCE: &str = "SPV_EXT_cooperative_matrix_maintenance1";
    const MATRIX_2: &str = "SPV_NV_cooperative_matrix2";
    const MIXED_DOT: &str = "SPV_VALVE_mixed_float_dot_product";
    const DECODE_VECTOR: &str = "SPV_NV_cooperative_matrix_decode_vector";
    const MICROMAP: &str = "SPV_KHR_opacity_micromap";
    match kind {
        "Capability" => vec![
            capability("Float6EXT", 4228, &[], MICROSCALING),
            capability("Float4EXT", 4229, &[], MICROSCALING),
            capability("Float8UnsignedE8M0EXT", 4230, &[], MICROSCALING),
            capability("MXInt8EXT", 4231, &[], MICROSCALING),
            capability("BitcastExtractEXT", 4232, &[], MICROSCALING),
            capability("MultipleWaitQueuesQCOM", 4539, &[], "SPV_QCOM_multiple_wait_queues"),
            capability("ImageGatherLinearQCOM", 4543, &[], "SPV_QCOM_image_processing3"),
            capability("ImageGatherExtendedModesQCOM", 4544, &[], "SPV_QCOM_image_processing3"),
            capability("Int64ImageEXT", 5016, &[11], "SPV_EXT_shader_image_int64"),
            capability("AbortKHR", 5120, &[], "SPV_KHR_abort"),
            capability("ConstantDataKHR", 5146, &[], "SPV_KHR_constant_data"),
            capability("PoisonFreezeKHR", 5156, &[], "SPV_KHR_poison_freeze"),
            capability("WeakLinkageAMD", 5181, &[5], "SPV_AMD_weak_linkage"),
            capability("CooperativeMatrixConversionsEXT", 5429, &[], MATRIX_MAINTENANCE),
            capability("CooperativeMatrixGetCoordinateEXT", 5438, &[], MATRIX_MAINTENANCE),
            capability("CooperativeMatrixDecodeVectorNV", 5447, &[5434], DECODE_VECTOR),
            capability("RayTracingOpacityMicromapExecutionModeKHR", 6032, &[1], MICROMAP),
            capability("PredicatedIOINTEL", 6257, &[], "SPV_INTEL_predicated_io"),
            capability("RoundedDivideSqrtINTEL", 6265, &[], "SPV_INTEL_rounded_divide_sqrt"),
            capability("DotProductFloat16AccFloat32VALVE", 6912, &[9], MIXED_DOT),
            capability("DotProductFloat16AccFloat16VALVE", 6913, &[9], MIXED_DOT),
            capability("DotProductBFloat16AccVALVE", 6914, &[5116], MIXED_DOT),
            capability("DotProductFloat8AccFloat32VALVE", 6915, &[4212], MIXED_DOT),
            capability("IntrinsicSAMSUNG", 7041, &[], "SPV_SAMSUNG_intrinsic"),
            capability("RayTracingOpacityMicromapEXT", 5381, &[1], MICROMAP)
                .or("SPV_EXT_opacity_micromap"),
            capability("CooperativeMatrixReductionsNV", 5430, &[], MATRIX_MAINTENANCE).or(MATRIX_2),
            capability("CooperativeMatrixPerElementOperationsNV", 5432, &[], MATRIX_MAINTENANCE)
                .or(MATRIX_2),
            capability("SplitBarrierINTEL", 6141, &[], "SPV_EXT_split_barrier")
                .or("SPV_INTEL_split_barrier"),
        ],
        "Decoration" => vec![
            entry("UTFEncodedKHR", 5145, &[], &[5146]),
            entry("CooperativeMatrixTransposeEXT", 5440, &[], &[5429]),
            entry("IntrinsicSAMSUNG", 7040, &[LiteralInteger], &[7041]),
        ],
        "ExecutionMode" => vec![
            entry("ArithmeticPoisonKHR", 5157, &[], &[5156]),
            entry("OpacityMicromapIdKHR", 6031, &[IdRef], &[6032]),
        ],
        "FPEncoding" => vec![
            entry("Float6E2M3EXT", 4223, &[], &[4228]),
            entry("Float6E3M2EXT", 4224, &[], &[4228]),
            entry("Float4E2M1EXT", 4225, &[], &[4229]),
            entry("Float8UnsignedE8M0EXT", 4226, &[], &[4230]),
            entry("MXInt8EXT", 4227, &[], &[4231]),
        ],
        "LinkageType" => vec![entry("WeakAMD", 3, &[], &[5181])],
        "MemorySemantics" => vec![empty_mask("Relaxed")],
        "RayFlags" | "CooperativeMatrixOperands" => vec![empty_mask("NoneKHR")],
        "TensorOperands" => vec![empty_mask("NoneARM")],
        "SourceLanguage" => vec![entry("Pred", 14, &[], &[]), entry("ApilaJai", 15, &[], &[])],
        "LoopControl" => vec![entry("MultipleWaitQueuesQCOM", 1 << 28, &[LiteralInteger], &[4539])],
        "TensorAddressingOperands" => vec![entry("DecodeVectorFunc", 4, &[IdRef], &[5447])],
        _ => debug_enumerants(kind),
    }
}

/// The enumerations of `OpenCL.DebugInfo.100`, each with its names in the order of their values.
/// `DebugInfo` has the same ones but for the encodings.
pub const DEBUG_ENUMERATIONS: &[(&str, &str)] = &[
    (
        "DebugInfoFlags",
        "FlagIsProtected FlagIsPrivate FlagIsLocal FlagIsDefinition FlagFwdDecl FlagArtificial \
         FlagExplicit FlagPrototyped FlagObjectPointer FlagStaticMember FlagIndirectVariable \
         FlagLValueReference FlagRValueReference FlagIsOptimized FlagIsEnumClass \
         FlagTypePassByValue FlagTypePassByReference",
    ),
    (
        "DebugBaseTypeAttributeEncoding",
        "Unspecified Address Boolean Float Signed SignedChar Unsigned UnsignedChar",
    ),
    (
        "EarlyDebugEncoding",
        "Unspecified Address Boolean - Float Signed SignedChar Unsigned UnsignedChar",
    ),
    ("DebugCompositeType", "Class Structure Union"),
    ("DebugTypeQualifier", "ConstType VolatileType RestrictType AtomicType"),
    (
        "DebugOperation",
        "Deref Plus Minus PlusUconst BitPiece Swap Xderef StackValue Constu Fragment",
    ),
    ("DebugImportedEntity", "ImportedModule ImportedDeclaration"),
];

fn debug_enumerants(kind: &str) -> Vec<Entry> {
    let names = DEBUG_ENUMERATIONS.iter().filter(|it| it.0 == kind).flat_map(|it| it.1.split(' '));
    let numbered = names.zip(0..).filter(|&(name, _)| name != "-");
    let plain = |(name, value)| entry(name, value, &[], &[]);
    if kind == "DebugInfoFlags" {
        let bits = numbered.map(|(name, bit)| (name, 1 << bit));
        bits.chain([("None", 0), ("FlagIsPublic", 3)]).map(plain).collect()
    } else {
        numbered.map(plain).collect()
    }
}
