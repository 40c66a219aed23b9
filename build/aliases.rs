//! The other spellings of opcodes and enumerants. A name changes when a vendor's feature is adopted
//! by others or by the core specification, and old assembly text goes on using the former one.

use crate::Entry;

const VENDOR_TAGS: [&str; 6] = ["KHR", "EXT", "NV", "GOOGLE", "INTEL", "ALTERA"];

/// Names that changed their tag after rspirv's release, with the new tag.
const RETAGGED: &[(&str, &str)] = &[
    ("ControlBarrierArriveINTEL", "EXT"),
    ("ControlBarrierWaitINTEL", "EXT"),
    ("CooperativeMatrixConvertNV", "UseEXT"),
    ("CooperativeMatrixPerElementOpNV", "EXT"),
    ("CooperativeMatrixPerElementOperationsNV", "EXT"),
    ("CooperativeMatrixReduceNV", "EXT"),
    ("CooperativeMatrixReductionsNV", "EXT"),
    ("ForceOpacityMicromap2StateEXT", "KHR"),
    ("RayTracingOpacityMicromapEXT", "KHR"),
    ("SplitBarrierINTEL", "EXT"),
];

/// Opcodes and mask bits that once had another tag. rspirv tells this only of other enumerants.
const FORMER_TAGS: &[(&str, &str)] = &[
    ("KHR", "SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat"),
    ("KHR", "MakeTexelAvailable MakeTexelVisible NonPrivateTexel VolatileTexel"),
    ("KHR", "MakePointerAvailable MakePointerVisible NonPrivatePointer"),
    ("KHR", "OutputMemory MakeAvailable MakeVisible"),
    ("EXT", "DemoteToHelperInvocation"),
    ("NV", "GroupNonUniformPartitionEXT ReportIntersectionKHR TypeAccelerationStructureKHR"),
    ("GOOGLE", "DecorateString MemberDecorateString"),
    ("INTEL", "AllowReassoc OptNoneEXT"),
];

/// Names that changed by more than a tag, each with its former spelling.
const FORMER_NAMES: &[(&str, &str)] = &[
    ("AllowContract", "AllowContractFastINTEL"),
    ("CounterBuffer", "HlslCounterBufferGOOGLE"),
    ("FragInvocationCountEXT", "InvocationsPerPixelNV"),
    ("FragSizeEXT", "FragmentSizeNV"),
    ("FragmentDensityEXT", "ShadingRateNV"),
    ("RayQueryGetIntersectionClusterIdNV", "RayQueryGetClusterIdNV"),
    ("SkipTrianglesKHR", "SkipBuiltinPrimitivesNV"),
    ("StorageBuffer16BitAccess", "StorageUniformBufferBlock16"),
    ("TypeVectorIdEXT", "TypeCooperativeVectorNV"),
    ("UniformAndStorageBuffer16BitAccess", "StorageUniform16"),
    ("UserSemantic", "HlslSemanticGOOGLE"),
];

fn with_tag(name: &str, tag: &str) -> String {
    let stem = VENDOR_TAGS.iter().find_map(|old| name.strip_suffix(old));
    format!("{}{tag}", stem.unwrap_or(name))
}

/// `name` under each other vendor tag.
pub fn candidates(name: &str) -> impl Iterator<Item = String> {
    VENDOR_TAGS.iter().map(move |tag| with_tag(name, tag)).filter(move |other| other != name)
}

/// The name that the registry has today, and the former ones.
pub fn spellings(entry: &Entry) -> (String, Vec<String>) {
    let name = entry.name.as_str();
    let mut former = entry.aliases.clone();
    let listed = FORMER_TAGS.iter().filter(|(_, names)| names.split(' ').any(|it| it == name));
    former.extend(listed.map(|(tag, _)| with_tag(name, tag)));
    former.extend(FORMER_NAMES.iter().filter(|it| it.0 == name).map(|it| it.1.to_owned()));
    former.extend(name.ends_with("ALTERA").then(|| with_tag(name, "INTEL")));
    former.sort();
    former.dedup();
    match RETAGGED.iter().find(|(old, _)| *old == name) {
        Some((old, tag)) => (with_tag(old, tag), [former, vec![name.to_owned()]].concat()),
        None => (name.to_owned(), former),
    }
}
