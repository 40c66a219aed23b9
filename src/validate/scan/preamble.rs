//! The sections ahead of the types. Entry points and modes name ids that are defined later, and
//! are only collected here.

use super::Scan;
use crate::binary::RawInst;
use crate::grammar::spirv::{AddressingModel, Capability, MemoryModel};
use crate::grammar::{Context, ExtSet, Op, decode_string};
use crate::validate::Invalid;
use crate::validate::error::Check;
use crate::validate::layout::Section;
use crate::validate::module::Role;
use crate::validate::opcodes::preamble_section;
use crate::validate::ty::Ty;

/// Extensions that are written against a later minor version, and whether only full mode asks.
const EXTENSION_VERSIONS: [(&str, u32, bool); 11] = [
    ("SPV_KHR_workgroup_memory_explicit_layout", 4, false),
    ("SPV_EXT_mesh_shader", 4, false),
    ("SPV_NV_shader_invocation_reorder", 4, false),
    ("SPV_EXT_shader_invocation_reorder", 4, true),
    ("SPV_KHR_opacity_micromap", 4, true),
    ("SPV_KHR_vulkan_memory_model", 3, true),
    ("SPV_NV_cluster_acceleration_structure", 4, true),
    ("SPV_NV_linear_swept_spheres", 4, true),
    ("SPV_QCOM_cooperative_matrix_conversion", 3, true),
    ("SPV_QCOM_image_processing", 4, true),
    ("SPV_QCOM_image_processing2", 4, true),
];

impl<'w> Scan<'_, 'w> {
    #[inline(never)]
    pub(super) fn preamble(&mut self, inst: &RawInst<'w>) -> Check {
        let section = preamble_section(inst.op).unwrap_or(Section::Annotations);
        self.layout.enter(section)?;
        match section {
            Section::EntryPoints => self.outline.entry_points.push(*inst),
            Section::ExecutionModes => self.outline.modes.push(*inst),
            _ => return self.self_contained(inst),
        }
        Ok(())
    }

    fn self_contained(&mut self, inst: &RawInst<'w>) -> Check {
        if inst.op == Op::Capability {
            // Whether it is allowed depends on the extensions, which follow.
            inst.walk(Context::None, |_, _| {})?;
            self.capabilities.push(*inst);
            return self.module.features.add_capability(inst.inputs[0]);
        }
        self.module.check_operands(inst, Context::None, |id| self.module.expect_defined(id))?;
        match inst.op {
            Op::Extension => self.extension(decode_string(inst.inputs)),
            Op::ExtInstImport => self.import(inst),
            Op::MemoryModel => self.memory_model(inst.inputs[0], inst.inputs[1]),
            Op::String | Op::DecorationGroup => self.define_untyped(inst),
            Op::SourceContinued => {
                let (previous, _) = RawInst::read(self.module.words, self.previous)?;
                ensure!(
                    matches!(previous.op, Op::Source | Op::SourceContinued),
                    "OpSourceContinued must directly follow the text that it continues"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Checks a declared capability, once all the features are known.
    pub(super) fn capability(&self, inst: &RawInst) -> Check {
        let module = &*self.module;
        module.check_operands(inst, Context::None, |_| Ok(()))?;
        if !module.is_full() {
            return Ok(());
        }
        if let Some(env) = module.options.target_env.filter(|env| env.is_vulkan()) {
            module.features.allow_in_vulkan(inst.inputs[0], env)?;
        }
        match Capability::from_u32(inst.inputs[0]) {
            Some(Capability::CooperativeMatrixKHR) => ensure!(
                module.has(Capability::VulkanMemoryModel) || !module.has(Capability::Shader),
                "a shader with cooperative matrices needs the capability VulkanMemoryModel"
            ),
            Some(Capability::BindlessTextureNV) => ensure!(
                self.plans[Op::SamplerImageAddressingModeNV as usize].is_some(),
                "bindless textures need an OpSamplerImageAddressingModeNV"
            ),
            Some(Capability::GraphARM) => {
                ensure!(self.outline.has_graph_entry, "the module needs an OpGraphEntryPointARM");
            }
            _ => {}
        }
        Ok(())
    }

    fn extension(&mut self, name: Vec<u8>) -> Check {
        let listed = EXTENSION_VERSIONS.iter().find(|(listed, ..)| listed.as_bytes() == name);
        if let Some(&(_, minor, is_full_only)) = listed {
            let is_waived = is_full_only && !self.module.is_full();
            ensure!(self.module.since(minor) || is_waived, "this extension needs SPIR-V 1.{minor}");
        }
        self.module.features.add_extension(name);
        Ok(())
    }

    fn import(&mut self, inst: &RawInst) -> Check {
        let name = decode_string(inst.inputs);
        let set = ExtSet::from_name(&name);
        if set == ExtSet::Unknown {
            let name = name.escape_ascii();
            return Err(Invalid::unknown(format_args!("instruction set \"{name}\" is unknown")));
        }
        if set.is_non_semantic() && !self.module.since(6) {
            ensure!(
                self.module.features.has_extension("SPV_KHR_non_semantic_info"),
                "a non-semantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
            );
        }
        self.define(inst, Role::Import(set), Ty::NONE)
    }

    fn memory_model(&mut self, addressing: u32, memory: u32) -> Check {
        let module = &mut *self.module;
        ensure!(
            memory == MemoryModel::Vulkan as u32 || !module.has(Capability::VulkanMemoryModel),
            "the capability VulkanMemoryModel needs the Vulkan memory model"
        );
        let addressing = AddressingModel::from_u32(addressing).unwrap_or(AddressingModel::Logical);
        let is_physical =
            matches!(addressing, AddressingModel::Physical32 | AddressingModel::Physical64);
        ensure!(
            !(is_physical && module.is_vulkan()),
            vuid: "StandaloneSpirv-None-04635",
            "Vulkan has no {addressing:?} addressing"
        );
        module.features.addressing = addressing;
        Ok(())
    }
}
