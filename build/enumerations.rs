//! The enumerants of each operand kind. rspirv has no list of them, so they are found by probing.

use std::fmt::Write;
use std::ops::Range;

use rspirv::binary::Disassemble;
use rspirv::dr::Operand;
use rspirv::spirv;

use crate::{Entry, aliases, operand, supplement, table};

/// Khronos hands out small numbers, except where a value mirrors one of Vulkan's.
const PROBED: [Range<u32>; 2] = [0..10_000, 1_000_491_000..1_000_492_000];

struct Enumeration {
    name: &'static str,
    is_mask: bool,
    entries: Vec<Entry>,
}

fn entry(name: &str, value: u32, of: &Operand) -> Entry {
    Entry {
        name: name.to_owned(),
        aliases: Vec::new(),
        value,
        operands: of.additional_operands().iter().map(operand).collect(),
        capabilities: of.required_capabilities().into_iter().map(|c| c as u32).collect(),
        extensions: of.required_extensions(),
    }
}

macro_rules! value_enumerations {
    ($($kind:ident)*) => {[$(Enumeration {
        name: stringify!($kind),
        is_mask: false,
        entries: PROBED
                .into_iter()
                .flatten()
            .filter_map(spirv::$kind::from_u32)
            .map(|e| {
                // rspirv prefixes names that are no identifiers, as in `Dim2D`.
                let name = format!("{e:?}");
                let prefix = if stringify!($kind) == "Dim" { "Dim" } else { "" };
                let name = name.trim_start_matches(prefix);
                let aliases = aliases::candidates(name).filter(|it| it.parse() == Ok(e)).collect();
                Entry { aliases, ..entry(name, e as u32, &Operand::$kind(e)) }
            })
            .collect(),
    }),*]};
}

// One bit at a time: rspirv orders the parameters of several bits by kind, not by bit.
macro_rules! masks {
    ($($kind:ident)*) => {[$(Enumeration {
        name: stringify!($kind),
        is_mask: true,
        entries: std::iter::once(0)
            .chain((0..32).map(|bit| 1 << bit))
            .filter_map(spirv::$kind::from_bits)
            .map(|bit| entry(&bit.disassemble(), bit.bits(), &Operand::$kind(bit)))
            .collect(),
    }),*]};
}

pub fn write(out: &mut String) -> std::fmt::Result {
    let values = value_enumerations!(
        SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType
        FPRoundingMode FPDenormMode QuantizationModes FPOperationMode OverflowModes LinkageType
        AccessQualifier HostAccessQualifier FunctionParameterAttribute Decoration BuiltIn Scope
        GroupOperation KernelEnqueueFlags Capability RayQueryIntersection
        RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier
        LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
        CooperativeVectorMatrixLayout ComponentType
    );
    let masks = masks!(
        ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemorySemantics
        MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate RawAccessChainOperands
        CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
        MatrixMultiplyAccumulateOperands TensorOperands
    );

    let debug = supplement::DEBUG_ENUMERATIONS.iter().map(|&(name, _)| Enumeration {
        name,
        is_mask: name.ends_with("Flags"),
        entries: Vec::new(),
    });

    let (mut variants, mut rows) = (String::new(), String::new());
    for Enumeration { name, is_mask, entries: known } in
        values.into_iter().chain(masks).chain(debug)
    {
        let mut entries = supplement::enumerants(name);
        entries.extend(known);
        let has_parameters = entries.iter().any(|entry| !entry.operands.is_empty());
        writeln!(variants, "{name},")?;
        writeln!(
            rows,
            "Enumerants {{ is_mask: {is_mask}, has_parameters: {has_parameters}, entries: {} }},",
            table(&mut entries)
        )?;
    }
    writeln!(out, "/// An operand kind whose values have names.")?;
    writeln!(
        out,
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)] pub enum Enumeration {{ {variants} }}"
    )?;
    writeln!(out, "pub(super) static ENUMERANTS: &[Enumerants] = &[{rows}];")
}
