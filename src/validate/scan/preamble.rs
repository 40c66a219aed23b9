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

/// Extensions that are written against SPIR-V 1.4.
const NEED_VERSION_1_4: [&[u8]; 3] = [
    b"SPV_KHR_workgroup_memory_explicit_layout",
    b"SPV_EXT_mesh_shader",
    b"SPV_NV_shader_invocation_reorder",
];

impl<'w> Scan<'_, 'w> {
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

    fn extension(&mut self, name: Vec<u8>) -> Check {
        let is_too_new = NEED_VERSION_1_4.contains(&&name[..]) && !self.module.since(4);
        ensure!(!is_too_new, "this extension needs SPIR-V 1.4");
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
        ensure!(!(is_physical && module.is_vulkan()), "Vulkan has no {addressing:?} addressing");
        module.features.addressing = addressing;
        Ok(())
    }
}
