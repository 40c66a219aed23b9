//! Execution modes: section 2.16.2 of the specification, and what Vulkan adds to it.

use super::EntryPoint;
use super::models::{Models, TESSELLATION};
use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, ExecutionMode};
use crate::grammar::{Context, Enumeration, Kind, Op, Version};
use crate::hash::HashSet;
use crate::validate::annotations::Decorations;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{INT, Id};

use ExecutionMode::*;

/// Modes that exclude each other, for some models.
struct Choice {
    models: Models,
    is_required: bool,
    modes: &'static [ExecutionMode],
}

const fn exactly_one(models: Models, modes: &'static [ExecutionMode]) -> Choice {
    Choice { models, is_required: true, modes }
}

const fn at_most_one(models: Models, modes: &'static [ExecutionMode]) -> Choice {
    Choice { models, is_required: false, modes }
}

const CHOICES: &[Choice] = &[
    exactly_one(Models::Fragment, &[OriginUpperLeft, OriginLowerLeft]),
    at_most_one(Models::Fragment, &[DepthGreater, DepthLess, DepthUnchanged]),
    at_most_one(
        Models::Fragment,
        &[
            PixelInterlockOrderedEXT,
            PixelInterlockUnorderedEXT,
            SampleInterlockOrderedEXT,
            SampleInterlockUnorderedEXT,
            ShadingRateInterlockOrderedEXT,
            ShadingRateInterlockUnorderedEXT,
        ],
    ),
    at_most_one(
        Models::Fragment,
        &[StencilRefUnchangedFrontAMD, StencilRefGreaterFrontAMD, StencilRefLessFrontAMD],
    ),
    at_most_one(
        Models::Fragment,
        &[StencilRefUnchangedBackAMD, StencilRefGreaterBackAMD, StencilRefLessBackAMD],
    ),
    at_most_one(TESSELLATION, &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd]),
    at_most_one(TESSELLATION, &[Triangles, Quads, Isolines]),
    at_most_one(TESSELLATION, &[VertexOrderCw, VertexOrderCcw]),
    exactly_one(
        Models::Geometry,
        &[InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency],
    ),
    exactly_one(Models::Geometry, &[OutputPoints, OutputLineStrip, OutputTriangleStrip]),
    exactly_one(Models::MeshEXT, &[OutputPoints, OutputLinesEXT, OutputTrianglesEXT]),
    exactly_one(Models::MeshEXT, &[OutputVertices]),
    exactly_one(Models::MeshEXT, &[OutputPrimitivesEXT]),
];

/// The modes of all entry points. A mode belongs to a function, whichever entry points share it.
#[derive(Default)]
pub struct Modes {
    /// The function, the mode, and the float width or type for the modes that are set per type.
    declared: HashSet<(Id, u32, u32)>,
}

impl Modes {
    pub fn has(&self, function: Id, mode: ExecutionMode) -> bool {
        self.declared.contains(&(function, mode as u32, 0))
    }

    /// `models` are those of the entry points that start at the mode's function.
    pub fn declare(
        &mut self,
        module: &Module,
        inst: &RawInst,
        decorations: &Decorations,
        models: impl Fn(Id) -> Option<Models>,
    ) -> Check {
        module.check_operands(inst, Context::None, |id| module.expect_defined(id))?;
        let (function, value, operands) = (inst.inputs[0], inst.inputs[1], &inst.inputs[2..]);
        let Some(models) = models(function) else { fail!("%{function} is not an entry point") };
        let (Some(entry), Some(mode)) =
            (Enumeration::ExecutionMode.find(value), ExecutionMode::from_u32(value))
        else {
            return Ok(());
        };

        let takes_ids = entry.operands.iter().any(|operand| operand.kind == Kind::Id);
        let opcode = if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        ensure!(inst.op == opcode, "{mode:?} must be declared with Op{}", opcode.name());
        let allowed = Models::taking(mode);
        ensure!(allowed.contains(models), "{mode:?} is only for these execution models: {allowed}");

        let is_per_type = matches!(
            mode,
            DenormPreserve
                | DenormFlushToZero
                | SignedZeroInfNanPreserve
                | RoundingModeRTE
                | RoundingModeRTZ
                | RoundingModeRTPINTEL
                | RoundingModeRTNINTEL
                | FloatingPointModeALTINTEL
                | FloatingPointModeIEEEINTEL
                | FPFastMathDefault
        );
        let is_new =
            self.declared.insert((function, value, if is_per_type { operands[0] } else { 0 }));
        ensure!(is_new, "{mode:?} is declared twice for this entry point");
        check_operands(module, mode, operands, decorations)?;
        if module.is_vulkan() {
            check_vulkan(module, mode, models, operands)?;
        }
        Ok(())
    }

    pub fn check_entry_point(
        &self,
        module: &Module,
        entry: &EntryPoint,
        decorations: &Decorations,
    ) -> Check {
        let has = |mode: &ExecutionMode| self.has(entry.function, *mode);
        for Choice { models, is_required, modes } in CHOICES {
            if models.intersects(entry.model) {
                let count = modes.iter().filter(|mode| has(mode)).count();
                ensure!(
                    count == 1 || (count == 0 && !is_required),
                    "a {} entry point takes {} one of the execution modes {modes:?}",
                    entry.model,
                    if *is_required { "exactly" } else { "at most" }
                );
            }
        }
        if module.is_vulkan() && entry.model == Models::GLCompute {
            ensure!(
                decorations.has_workgroup_size
                    || [LocalSize, LocalSizeId, TileShadingRateQCOM].iter().any(has),
                "in Vulkan, a {} entry point needs LocalSize, LocalSizeId or a WorkgroupSize constant",
                entry.model
            );
        }
        Ok(())
    }
}

fn check_operands(
    module: &Module,
    mode: ExecutionMode,
    operands: &[u32],
    decorations: &Decorations,
) -> Check {
    let is_overridden = decorations.has_workgroup_size;
    match mode {
        LocalSize => {
            ensure!(is_overridden || !operands.contains(&0), "a workgroup cannot be empty")
        }
        LocalSizeId | LocalSizeHintId | SubgroupsPerWorkgroupId => {
            for &id in operands {
                ensure!(module.def(id).is_constant(), "%{id} must be a constant");
                module.expect("the size", id, INT.scalar())?;
                ensure!(
                    mode != LocalSizeId || is_overridden || module.integer(id) != Some(0),
                    "a workgroup cannot be empty"
                );
            }
        }
        FPFastMathDefault => {
            let is_float = module.def(operands[0]).op == Op::TypeFloat;
            ensure!(is_float, "%{} must be a float scalar type", operands[0]);
            ensure!(
                module.integer(operands[1]).is_some(),
                "%{} must be an integer constant",
                operands[1]
            );
        }
        _ => {}
    }
    Ok(())
}

fn check_vulkan(module: &Module, mode: ExecutionMode, models: Models, operands: &[u32]) -> Check {
    match mode {
        OriginLowerLeft | PixelCenterInteger => fail!("Vulkan does not allow {mode:?}"),
        LocalSizeId => {
            // Vulkan 1.3 brought both this mode and SPIR-V 1.6.
            let is_allowed =
                module.options.target_env.is_some_and(|env| env.max_version() >= Version::v1(6));
            ensure!(is_allowed, "LocalSizeId needs Vulkan 1.3");
        }
        OutputVertices | OutputPrimitivesEXT
            if models.contains(Models::MeshEXT) && module.has(Capability::MeshShadingEXT) =>
        {
            ensure!(operands != [0], "in Vulkan, a mesh shader's {mode:?} must be above zero");
        }
        _ => {}
    }
    Ok(())
}
