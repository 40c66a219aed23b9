//! Removes the capabilities, extensions and imports that the module can be shown not to need.
//!
//! The grammar says what each opcode and enumerant needs (`needs`), but many capabilities are also
//! required by rules in the prose of the specifications (`prose`). So only those listed here are
//! ever removed: for them, the two sources are known to be complete. Nothing is added, so a
//! capability that is not needed stays if it alone implies one that is.

mod needs;
mod prose;

use self::needs::Needs;
use crate::grammar::spirv::AddressingModel;
use crate::grammar::spirv::Capability::{self, *};
use crate::grammar::{Enumeration, Op, Version, decode_string};
use crate::hash::HashSet;
use crate::ir::{Draft, Global, Globals, Module, Section, View};

#[rustfmt::skip]
const CAPABILITIES: &[Capability] = &[
    // Numbers, and where narrow ones may be stored.
    Float16, Float64, Int8, Int16, Int64, Int64Atomics,
    StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8,
    StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16,
    StorageInputOutput16,
    // Images.
    Image1D, ImageBuffer, ImageCubeArray, ImageGatherExtended, ImageMSArray, ImageQuery,
    InputAttachment, MinLod, Sampled1D, SampledBuffer, SampledCubeArray, SparseResidency,
    StorageImageExtendedFormats, StorageImageMultisample, StorageImageReadWithoutFormat,
    StorageImageWriteWithoutFormat,
    // Stages, and what only some of them can do.
    ClipDistance, ComputeDerivativeGroupLinearKHR, ComputeDerivativeGroupQuadsKHR, CullDistance,
    DemoteToHelperInvocation, DerivativeControl, DrawParameters, FragmentShaderPixelInterlockEXT,
    FragmentShaderSampleInterlockEXT, FragmentShaderShadingRateInterlockEXT, Geometry,
    InterpolationFunction, ShaderClockKHR, Tessellation,
    // Rays.
    RayQueryKHR, RayQueryPositionFetchKHR, RayTracingKHR, RayTracingPositionFetchKHR,
    RayTraversalPrimitiveCullingKHR,
    // Groups of invocations.
    GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformClustered,
    GroupNonUniformPartitionedEXT, GroupNonUniformQuad, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformVote, Groups, QuadControlKHR,
    // Memory.
    PhysicalStorageBufferAddresses, VariablePointers, VariablePointersStorageBuffer,
    VulkanMemoryModelDeviceScope,
];

/// Extensions that bring nothing but entries of the grammar, each with the minor version of SPIR-V
/// that took it in.
const EXTENSIONS: &[(&str, Option<u32>)] = &[
    ("SPV_AMD_shader_ballot", None),
    (prose::DEMOTE, Some(6)),
    ("SPV_EXT_fragment_shader_interlock", None),
    ("SPV_EXT_physical_storage_buffer", Some(5)),
    ("SPV_EXT_shader_subgroup_partitioned", None),
    ("SPV_KHR_16bit_storage", Some(3)),
    ("SPV_KHR_8bit_storage", Some(5)),
    ("SPV_KHR_compute_shader_derivatives", None),
    (NON_SEMANTIC_INFO, Some(6)),
    ("SPV_KHR_physical_storage_buffer", Some(5)),
    ("SPV_KHR_quad_control", None),
    ("SPV_KHR_ray_query", None),
    ("SPV_KHR_ray_tracing", None),
    ("SPV_KHR_ray_tracing_position_fetch", None),
    ("SPV_KHR_shader_clock", None),
    ("SPV_KHR_shader_draw_parameters", Some(3)),
    (prose::STORAGE_BUFFER_CLASS, Some(3)),
    ("SPV_KHR_terminate_invocation", Some(6)),
    ("SPV_KHR_variable_pointers", Some(3)),
    ("SPV_KHR_vulkan_memory_model", Some(5)),
    ("SPV_NV_compute_shader_derivatives", None),
    ("SPV_NV_shader_subgroup_partitioned", None),
];

const NON_SEMANTIC_INFO: &str = "SPV_KHR_non_semantic_info";

pub fn trim_capabilities(module: &mut Module) {
    let mut needs = Needs::of(module);
    let globals = &mut module.globals;
    retain(globals, Section::Imports, |globals, import| {
        let stays = needs.imports.contains(&import.into());
        if stays && name(globals, import).starts_with(b"NonSemantic.") {
            needs.extensions.require(NON_SEMANTIC_INFO);
        }
        stays
    });
    remove_capabilities(globals, &mut needs);
    remove_extensions(globals, globals.version(), needs);
}

/// Also adds to `needs` the extensions that bring the capabilities that stay.
fn remove_capabilities(globals: &mut Globals, needs: &mut Needs) {
    let declared = globals.section(Section::Capabilities).flat_map(|it| globals.literals(it));
    let declared: Vec<u32> = declared.copied().collect();
    let mut needed: HashSet<u32> = declared.iter().copied().flat_map(with_implied).collect();
    let is_listed = |capability| CAPABILITIES.iter().any(|&it| it as u32 == capability);
    let used = needs.capabilities.resolve(|it| needed.contains(&it));
    needed.retain(|&it| used.contains(&it) || !is_listed(it));

    let staying = declared.iter().copied().filter(|it| needed.contains(it));
    let mut provided: HashSet<u32> = staying.flat_map(with_implied).collect();
    let mut kept = used;
    retain(globals, Section::Capabilities, |globals, declaration| {
        let Some(own) = globals.inst(declaration).literal(0) else { return true };
        let would_be_missed = |it| needed.contains(&it) && !provided.contains(&it);
        let stays = needed.contains(&own) || with_implied(own).into_iter().any(would_be_missed);
        if stays {
            provided.extend(with_implied(own));
            kept.insert(own);
        }
        stays
    });
    for entry in kept.into_iter().filter_map(|it| Enumeration::Capability.find(it)) {
        needs.extensions.require_any(entry.extensions);
    }
    if !provided.contains(&(PhysicalStorageBufferAddresses as u32)) {
        address_logically(globals);
    }
}

fn address_logically(globals: &mut Globals) {
    let Some(declaration) = globals.with_op(Op::MemoryModel).next() else { return };
    if let &[addressing, model] = globals.literals(declaration)
        && addressing == AddressingModel::PhysicalStorageBuffer64 as u32
    {
        let literals = [AddressingModel::Logical as u32, model];
        globals.rewrite(declaration, Draft::untyped(Op::MemoryModel, &[]).literals(&literals));
    }
}

fn remove_extensions(globals: &mut Globals, version: Version, needs: Needs) {
    let declared: HashSet<Vec<u8>> =
        globals.section(Section::Extensions).map(|it| name(globals, it)).collect();
    let used = needs.extensions.resolve(|it| declared.contains(it.as_bytes()));
    retain(globals, Section::Extensions, |globals, extension| {
        let name = name(globals, extension);
        EXTENSIONS.iter().find(|(known, _)| known.as_bytes() == name).is_none_or(|(name, core)| {
            let is_core = core.is_some_and(|minor| version >= Version::v1(minor));
            (used.contains(name) && !is_core) || needs.beyond_core.contains(name)
        })
    });
}

fn name(globals: &Globals, global: Global) -> Vec<u8> {
    decode_string(globals.literals(global))
}

fn retain(globals: &mut Globals, section: Section, mut keep: impl FnMut(&Globals, Global) -> bool) {
    let unneeded: Vec<Global> = globals.section(section).filter(|&it| !keep(globals, it)).collect();
    unneeded.into_iter().for_each(|global| globals.remove(global));
}

fn with_implied(capability: u32) -> Vec<u32> {
    let implied = Enumeration::Capability.find(capability).map_or(&[][..], |it| it.capabilities);
    implied.iter().flat_map(|&next| with_implied(next)).chain([capability]).collect()
}
