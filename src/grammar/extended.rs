//! Extended instruction sets, known by the name that imports them.

use super::{Entry, find, tables};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExtSet {
    Glsl,
    OpenCl,
    /// `DebugInfo`, the forerunner of the next two.
    DebugInfo,
    OpenClDebugInfo,
    /// `NonSemantic.Shader.DebugInfo.100` and its later versions, which only add to it.
    ShaderDebugInfo,
    DebugPrintf,
    DebugBreak,
    ClspvReflection,
    VkspReflection,
    AmdGcn,
    AmdBallot,
    AmdVertexParameter,
    AmdMinMax,
    ArmMotionEngine,
    Tosa,
    OtherNonSemantic,
    Unknown,
}

impl ExtSet {
    pub fn from_name(name: &[u8]) -> Self {
        match name {
            b"GLSL.std.450" => Self::Glsl,
            b"OpenCL.std" => Self::OpenCl,
            b"DebugInfo" => Self::DebugInfo,
            b"OpenCL.DebugInfo.100" => Self::OpenClDebugInfo,
            b"NonSemantic.DebugPrintf" => Self::DebugPrintf,
            b"NonSemantic.DebugBreak" => Self::DebugBreak,
            b"SPV_AMD_gcn_shader" => Self::AmdGcn,
            b"SPV_AMD_shader_ballot" => Self::AmdBallot,
            b"SPV_AMD_shader_explicit_vertex_parameter" => Self::AmdVertexParameter,
            b"SPV_AMD_shader_trinary_minmax" => Self::AmdMinMax,
            b"Arm.MotionEngine.100" => Self::ArmMotionEngine,
            b"TOSA.001000.1" => Self::Tosa,
            _ if name.starts_with(b"NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with(b"NonSemantic.ClspvReflection.") => Self::ClspvReflection,
            _ if name.starts_with(b"NonSemantic.VkspReflection") => Self::VkspReflection,
            _ if name.starts_with(b"NonSemantic.") => Self::OtherNonSemantic,
            _ => Self::Unknown,
        }
    }

    pub fn entries(self) -> &'static [Entry] {
        match self {
            Self::Glsl => tables::GLSL,
            Self::OpenCl => tables::OPENCL,
            Self::DebugInfo => tables::DEBUG_INFO,
            Self::OpenClDebugInfo => tables::OPENCL_DEBUG_INFO,
            Self::ShaderDebugInfo => tables::SHADER_DEBUG_INFO,
            Self::DebugPrintf => tables::DEBUG_PRINTF,
            Self::DebugBreak => tables::DEBUG_BREAK,
            Self::ClspvReflection => tables::CLSPV_REFLECTION,
            Self::VkspReflection => tables::VKSP_REFLECTION,
            Self::AmdGcn => tables::AMD_GCN,
            Self::AmdBallot => tables::AMD_BALLOT,
            Self::AmdVertexParameter => tables::AMD_VERTEX,
            Self::AmdMinMax => tables::AMD_MIN_MAX,
            Self::ArmMotionEngine => tables::ARM_MOTION_ENGINE,
            Self::Tosa => tables::TOSA,
            Self::OtherNonSemantic | Self::Unknown => &[],
        }
    }

    pub fn find(self, instruction: u32) -> Option<&'static Entry> {
        find(self.entries(), instruction)
    }

    /// Every operand in such a set is an id, so its instructions can be read without a grammar.
    pub fn is_non_semantic(self) -> bool {
        matches!(
            self,
            Self::ShaderDebugInfo
                | Self::DebugPrintf
                | Self::DebugBreak
                | Self::ClspvReflection
                | Self::VkspReflection
                | Self::OtherNonSemantic
        )
    }

    pub fn is_debug_info(self) -> bool {
        matches!(self, Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo)
    }
}
