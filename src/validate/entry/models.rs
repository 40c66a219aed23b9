//! Sets of execution models, and which of them may run an instruction or take a mode.

use std::fmt;

use bitflags::bitflags;

use crate::grammar::spirv::{ExecutionMode, ExecutionModel};
use crate::grammar::{Flags, Op};

bitflags! {
    /// The flags are named as the specification names the models, for messages.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Models: u32 {
        const Vertex = 1;
        const TessellationControl = 1 << 1;
        const TessellationEvaluation = 1 << 2;
        const Geometry = 1 << 3;
        const Fragment = 1 << 4;
        const GLCompute = 1 << 5;
        const Kernel = 1 << 6;
        const TaskNV = 1 << 7;
        const MeshNV = 1 << 8;
        const RayGenerationKHR = 1 << 9;
        const IntersectionKHR = 1 << 10;
        const AnyHitKHR = 1 << 11;
        const ClosestHitKHR = 1 << 12;
        const MissKHR = 1 << 13;
        const CallableKHR = 1 << 14;
        const TaskEXT = 1 << 15;
        const MeshEXT = 1 << 16;
    }
}

pub const TESSELLATION: Models = Models::TessellationControl.union(Models::TessellationEvaluation);
pub const MESH: Models = Models::MeshNV.union(Models::MeshEXT);
/// The shaders that run in workgroups.
pub const COMPUTE: Models =
    Models::GLCompute.union(MESH).union(Models::TaskNV).union(Models::TaskEXT);

pub const RAY_TRACING: Models = Models::RayGenerationKHR
    .union(Models::IntersectionKHR)
    .union(Models::AnyHitKHR)
    .union(Models::ClosestHitKHR)
    .union(Models::MissKHR)
    .union(Models::CallableKHR);

impl Models {
    pub fn of(model: u32) -> Self {
        let name = ExecutionModel::from_u32(model).map(|model| format!("{model:?}"));
        name.and_then(|name| Self::from_name(&name)).unwrap_or(Self::empty())
    }

    /// The models that may run the opcode, unless all may.
    pub fn running(op: Op) -> Option<Self> {
        use Op::*;
        let tracing = Self::RayGenerationKHR | Self::ClosestHitKHR | Self::MissKHR;
        Some(match op {
            Kill
            | TerminateInvocation
            | DemoteToHelperInvocation
            | IsHelperInvocationEXT
            | BeginInvocationInterlockEXT
            | EndInvocationInterlockEXT => Self::Fragment,
            EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => Self::Geometry,
            IgnoreIntersectionKHR | TerminateRayKHR => Self::AnyHitKHR,
            ReportIntersectionKHR => Self::IntersectionKHR,
            TraceRayKHR => tracing,
            ExecuteCallableKHR => tracing | Self::CallableKHR,
            EmitMeshTasksEXT => Self::TaskEXT,
            SetMeshOutputsEXT => Self::MeshEXT,
            _ if takes_derivatives(op) => Self::Fragment | COMPUTE,
            _ => return None,
        })
    }

    /// The models that may have the mode.
    pub fn taking(mode: ExecutionMode) -> Self {
        use ExecutionMode::*;
        match mode {
            Invocations
            | InputPoints
            | InputLines
            | InputLinesAdjacency
            | InputTrianglesAdjacency
            | OutputLineStrip
            | OutputTriangleStrip => Self::Geometry,
            OutputPoints => Self::Geometry | MESH,
            SpacingEqual
            | SpacingFractionalEven
            | SpacingFractionalOdd
            | VertexOrderCw
            | VertexOrderCcw
            | PointMode
            | Quads
            | Isolines => TESSELLATION,
            Triangles => Self::Geometry | TESSELLATION,
            OutputVertices => Self::Geometry | TESSELLATION | MESH,
            OutputLinesEXT | OutputTrianglesEXT | OutputPrimitivesEXT => MESH,
            PixelCenterInteger
            | OriginUpperLeft
            | OriginLowerLeft
            | EarlyFragmentTests
            | DepthReplacing
            | DepthGreater
            | DepthLess
            | DepthUnchanged
            | NonCoherentColorAttachmentReadEXT
            | NonCoherentDepthAttachmentReadEXT
            | NonCoherentStencilAttachmentReadEXT
            | PixelInterlockOrderedEXT
            | PixelInterlockUnorderedEXT
            | SampleInterlockOrderedEXT
            | SampleInterlockUnorderedEXT
            | ShadingRateInterlockOrderedEXT
            | ShadingRateInterlockUnorderedEXT
            | PostDepthCoverage
            | StencilRefReplacingEXT
            | EarlyAndLateFragmentTestsAMD
            | StencilRefUnchangedFrontAMD
            | StencilRefGreaterFrontAMD
            | StencilRefLessFrontAMD
            | StencilRefUnchangedBackAMD
            | StencilRefGreaterBackAMD
            | StencilRefLessBackAMD
            | RequireFullQuadsKHR => Self::Fragment,
            QuadDerivativesKHR => Self::Fragment | Self::GLCompute,
            LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff => Self::Kernel,
            LocalSize | LocalSizeId => COMPUTE | Self::Kernel,
            _ => Self::all(),
        }
    }
}

pub fn takes_derivatives(op: Op) -> bool {
    (Op::DPdx..=Op::FwidthCoarse).contains(&op) || op.has(Flags::IMPLICIT_LOD)
}

impl fmt::Display for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter_names().map(|(name, _)| name).collect::<Vec<_>>().join(", "))
    }
}
