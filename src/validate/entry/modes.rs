//! Execution modes: section 2.16.2 of the specification, and what Vulkan adds to it.

use super::EntryPoint;
use super::models::{COMPUTE, Models, TESSELLATION, takes_derivatives};
use crate::binary::RawInst;
use crate::grammar::spirv::{ExecutionMode, FPFastMathMode};
use crate::grammar::{Context, Enumeration, Flags, Kind, Op, Version};
use crate::hash::{HashMap, HashSet};
use crate::validate::annotations::{Decorations, check_fast_math};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, INT, Id};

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

const INTERLOCKS: &[ExecutionMode] = &[
    PixelInterlockOrderedEXT,
    PixelInterlockUnorderedEXT,
    SampleInterlockOrderedEXT,
    SampleInterlockUnorderedEXT,
    ShadingRateInterlockOrderedEXT,
    ShadingRateInterlockUnorderedEXT,
];

const CHOICES: &[Choice] = &[
    exactly_one(Models::Fragment, &[OriginUpperLeft, OriginLowerLeft]),
    at_most_one(Models::Fragment, &[DepthGreater, DepthLess, DepthUnchanged]),
    at_most_one(Models::Fragment, INTERLOCKS),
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
    /// The first operand of each mode of each function, or zero.
    declared: HashMap<(Id, u32), u32>,
    /// The function, the mode, and the float width or type of the modes that are set per type.
    per_type: HashSet<(Id, u32, u32)>,
    sizes: HashMap<Id, WorkgroupSize>,
}

/// Each axis, unless specialization decides it.
type WorkgroupSize = [Option<i64>; 3];

fn fixed_size(module: &Module, constants: &[Id]) -> WorkgroupSize {
    [0, 1, 2].map(|axis| module.integer(*constants.get(axis)?))
}

impl Modes {
    pub fn has(&self, function: Id, mode: ExecutionMode) -> bool {
        self.operand(function, mode).is_some()
    }

    pub fn operand(&self, function: Id, mode: ExecutionMode) -> Option<u32> {
        self.declared.get(&(function, mode as u32)).copied()
    }

    /// `models` are those of the entry points that start at the mode's function.
    pub fn declare(
        &mut self,
        module: &Module,
        inst: &RawInst,
        models: impl Fn(Id) -> Option<Models>,
    ) -> Check {
        module.check_operands(inst, Context::None, |id| module.expect_defined(id))?;
        let (function, value, operands) = (inst.inputs[0], inst.inputs[1], &inst.inputs[2..]);
        let Some(models) = models(function) else { fail!("%{function} is not an entry point") };
        let (Some(entry), Some(mode)) =
            (Enumeration::ExecutionMode.find(value), ExecutionMode::from_u32(value))
        else {
            check_newer(module, value, operands)?;
            return self.insert(function, value, operands, false);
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
        self.insert(function, value, operands, is_per_type)?;
        check_operands(module, mode, operands)?;
        if mode == LocalSize {
            self.sizes.insert(function, [0, 1, 2].map(|axis| Some(operands[axis].into())));
        } else if mode == LocalSizeId {
            self.sizes.insert(function, fixed_size(module, operands));
        }
        if module.is_vulkan() {
            check_vulkan(module, mode, models, operands)?;
        }
        Ok(())
    }

    fn insert(&mut self, function: Id, mode: u32, operands: &[u32], is_per_type: bool) -> Check {
        let operand = operands.first().copied().unwrap_or(0);
        let is_first = self.declared.insert((function, mode), operand).is_none();
        let is_new =
            if is_per_type { self.per_type.insert((function, mode, operand)) } else { is_first };
        ensure!(is_new, "this mode is declared twice for %{function}");
        Ok(())
    }

    /// Some instructions need one of several modes.
    pub fn allow_instruction(&self, module: &Module, entry: &EntryPoint, op: Op) -> Check {
        let modes = match op {
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => INTERLOCKS,
            _ if takes_derivatives(op) && entry.model != Models::Fragment => {
                // spirv-val asks a plain derivative for the mode only under the newer extension.
                let is_asked = op.has(Flags::IMPLICIT_LOD)
                    || module.features.has_extension("SPV_KHR_compute_shader_derivatives");
                if !is_asked {
                    return Ok(());
                }
                &[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR]
            }
            _ => return Ok(()),
        };
        ensure!(
            modes.iter().any(|&mode| self.has(entry.function, mode)),
            "in a {} entry point, Op{} needs one of the execution modes {modes:?}",
            entry.model,
            op.name()
        );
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
        if module.is_full() && has(&FPFastMathDefault) {
            for rival in [ContractionOff, SignedZeroInfNanPreserve] {
                ensure!(!has(&rival), "FPFastMathDefault and {rival:?} exclude each other");
            }
        }
        self.check_workgroup(module, entry, decorations)
    }

    fn check_workgroup(
        &self,
        module: &Module,
        entry: &EntryPoint,
        decorations: &Decorations,
    ) -> Check {
        let has = |mode| self.has(entry.function, mode);
        let declared = self.sizes.get(&entry.function).copied();
        if module.is_vulkan() && has(TileShadingRateQCOM) {
            ensure!(
                declared.is_none(),
                vuid: "StandaloneSpirv-TileShadingRateQCOM-10692",
                "TileShadingRateQCOM excludes LocalSize and LocalSizeId"
            );
            return Ok(());
        }
        let size = decorations.workgroup_size.map(|id| match module.def(id).op {
            Op::ConstantComposite => fixed_size(module, module.inputs(id)),
            _ => [None; 3],
        });
        let Some(size) = size.or(declared) else {
            ensure!(
                !(module.is_vulkan() && COMPUTE.contains(entry.model)),
                vuid: "StandaloneSpirv-None-10685",
                "in Vulkan, a {} entry point needs LocalSize, LocalSizeId or a WorkgroupSize constant",
                entry.model
            );
            return Ok(());
        };
        let [Some(x), Some(y), Some(z)] = size else { return Ok(()) };
        let is_sized = declared.is_some() || COMPUTE.contains(entry.model);
        ensure!(
            !is_sized || [x, y, z].iter().all(|&axis| axis != 0),
            "a workgroup cannot be empty"
        );
        if has(DerivativeGroupQuadsKHR) {
            ensure!(
                x % 2 == 0 && y % 2 == 0,
                vuid: "StandaloneSpirv-DerivativeGroupQuadsKHR-10151",
                "DerivativeGroupQuadsKHR needs an even width and height"
            );
        }
        if has(DerivativeGroupLinearKHR) {
            let count = x.wrapping_mul(y).wrapping_mul(z);
            ensure!(
                count % 4 == 0,
                vuid: "StandaloneSpirv-DerivativeGroupLinearKHR-10152",
                "DerivativeGroupLinearKHR needs a multiple of 4 invocations"
            );
        }
        Ok(())
    }
}

fn check_operands(module: &Module, mode: ExecutionMode, operands: &[u32]) -> Check {
    match mode {
        LocalSizeId | LocalSizeHintId | SubgroupsPerWorkgroupId => {
            for &id in operands {
                ensure!(module.def(id).is_constant(), "%{id} must be a constant");
                // spirv-val looks only at the components.
                let size = if module.is_full() { INT } else { INT.scalar() };
                module.expect("the size", id, size)?;
            }
        }
        FPFastMathDefault => {
            let is_float = module.def(operands[0]).op == Op::TypeFloat;
            ensure!(is_float, "%{} must be a float scalar type", operands[0]);
            let Some(bits) = module.integer(operands[1]) else {
                fail!("%{} must be an integer constant", operands[1]);
            };
            if module.is_full() {
                let bits = bits as u32;
                let is_known = bits < FPFastMathMode::ALLOW_TRANSFORM.bits() << 1;
                ensure!(is_known, "{bits:#x} is not a fast math mode");
                ensure!(bits & FPFastMathMode::FAST.bits() == 0, "the default mode cannot be Fast");
                check_fast_math(bits)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The operands of a mode that is newer than rspirv's names.
fn check_newer(module: &Module, mode: u32, operands: &[u32]) -> Check {
    let name = Enumeration::ExecutionMode.find(mode).map(|entry| entry.name);
    if let (Some("OpacityMicromapIdKHR"), &[id]) = (name, operands)
        && module.is_full()
    {
        ensure!(module.def(id).is_constant(), "%{id} must be a constant");
        module.expect("the operand", id, BOOL.scalar())?;
    }
    Ok(())
}

fn check_vulkan(module: &Module, mode: ExecutionMode, models: Models, operands: &[u32]) -> Check {
    match mode {
        OriginLowerLeft | PixelCenterInteger => {
            let number = if mode == OriginLowerLeft { "04653" } else { "04654" };
            fail!(vuid: format_args!("StandaloneSpirv-{mode:?}-{number}"), "Vulkan does not allow {mode:?}")
        }
        LocalSizeId => {
            // Vulkan 1.3 brought both this mode and SPIR-V 1.6.
            let is_allowed = module.options.allow_local_size_id
                || module.options.target_env.is_some_and(|env| env.max_version() >= Version::v1(6));
            ensure!(is_allowed, "LocalSizeId needs Vulkan 1.3");
        }
        TileShadingRateQCOM => {
            ensure!(models == Models::GLCompute, "{mode:?} is only for GLCompute")
        }
        NonCoherentTileAttachmentReadQCOM => {
            ensure!(models == Models::Fragment, "{mode:?} is only for Fragment")
        }
        OutputVertices | OutputPrimitivesEXT if models.contains(Models::MeshEXT) => {
            let number = if mode == OutputVertices { "07330" } else { "07331" };
            ensure!(
                operands != [0],
                vuid: format_args!("StandaloneSpirv-MeshEXT-{number}"),
                "in Vulkan, a mesh shader's {mode:?} must be above zero"
            );
        }
        _ => {}
    }
    Ok(())
}
