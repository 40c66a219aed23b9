//! The feature manager: what a module declares, and what follows from that for the passes.

use crate::grammar::spirv::{Capability, ExecutionMode, ExecutionModel, FPFastMathMode};
use crate::grammar::{Enumeration, ExtSet, Op, Version, decode_string};
use crate::hash::HashSet;
use crate::ir::{Global, Module, Ref, Section, Traits, Type, View};
use crate::sort::Sort;

bitflags::bitflags! {
    /// Freedoms with floating-point arithmetic. The bits are those of `FPFastMathMode`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Float: u32 {
        const NO_NAN = 1;
        const NO_INF = 1 << 1;
        const NO_SIGNED_ZERO = 1 << 2;
        const RECIPROCAL = 1 << 3;
        const REASSOCIATE = 1 << 17;
        /// Any rule of the real numbers, such as the distributive law.
        const TRANSFORM = 1 << 18;
    }
}

impl Float {
    pub fn from_mode(mask: u32) -> Self {
        let is_fast = mask & FPFastMathMode::FAST.bits() != 0;
        if is_fast { Self::all() } else { Self::from_bits_truncate(mask) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Features {
    pub version: Version,
    /// Sorted, with those that they imply.
    capabilities: Vec<u32>,
    extensions: Vec<Vec<u8>>,
    imports: Vec<(ExtSet, Global)>,
    models: Vec<u32>,
    entry_points: HashSet<Ref>,
    /// True unless a capability allows a number type that may only be loaded, converted and stored.
    computes_with_all: bool,
    /// What an instruction with no decoration of its own may assume.
    pub float_freedoms: Float,
    /// Whether an execution mode sets the rounding or flushes denormals, so that arithmetic done
    /// here might not give the device's bits.
    pub has_float_modes: bool,
    /// Whether some output must come out the same in other modules.
    pub has_invariant_outputs: bool,
    chooses_resources: bool,
}

impl Features {
    pub fn of(module: &Module) -> Self {
        let globals = &module.globals;
        let first_literals =
            |section| globals.section(section).filter_map(|g| globals.inst(g).literal(0));
        let text = |global| decode_string(globals.literals(global));
        let mut features = Self {
            version: module.globals.version(),
            capabilities: with_implied(first_literals(Section::Capabilities).collect()),
            extensions: globals.section(Section::Extensions).map(text).collect(),
            imports: globals
                .section(Section::Imports)
                .map(|g| (ExtSet::from_name(&text(g)), g))
                .collect(),
            models: first_literals(Section::EntryPoints).collect(),
            entry_points: globals
                .section(Section::EntryPoints)
                .map(|g| globals.arg(g, 0))
                .collect(),
            float_freedoms: Float::empty(),
            computes_with_all: true,
            has_float_modes: false,
            chooses_resources: false,
            has_invariant_outputs: globals
                .decoration_sets()
                .all_traits()
                .contains(Traits::INVARIANT),
        };
        features.models.stable_sort();
        features.models.dedup();
        let storage_only = [
            Capability::StorageBuffer16BitAccess,
            Capability::StoragePushConstant16,
            Capability::StorageInputOutput16,
            Capability::StorageBuffer8BitAccess,
            Capability::StoragePushConstant8,
            Capability::Float16Buffer,
            Capability::WorkgroupMemoryExplicitLayoutKHR,
        ];
        features.computes_with_all =
            !storage_only.into_iter().any(|capability| features.has(capability));
        features.read_float_controls(module);
        features
    }

    /// Works out the float freedoms. Vulkan grants a shader all of them until an execution mode
    /// withdraws one. An entry point that gives a default for one type grants nothing for the types
    /// that it leaves out. Modes are per entry point and per type, so the module gets their
    /// intersection.
    fn read_float_controls(&mut self, module: &Module) {
        use Capability::{FloatingPointModeINTEL, FunctionFloatControlINTEL, RoundToInfinityINTEL};
        let globals = &module.globals;
        let mut freedoms = if self.is_shader() { Float::all() } else { Float::empty() };
        let mut defaults = HashSet::default();
        let other_modes = [RoundToInfinityINTEL, FloatingPointModeINTEL, FunctionFloatControlINTEL];
        self.has_float_modes = other_modes.into_iter().any(|capability| self.has(capability));
        for mode in globals.section(Section::ExecutionModes).map(|mode| globals.inst(mode)) {
            match mode.literal(0).and_then(ExecutionMode::from_u32) {
                Some(ExecutionMode::FPFastMathDefault) => {
                    freedoms &=
                        globals.index_value(mode.arg(2)).map_or(Float::empty(), Float::from_mode);
                    defaults.insert((mode.arg(0), mode.arg(1)));
                }
                Some(ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ) => {
                    self.has_float_modes = true;
                }
                Some(
                    ExecutionMode::SignedZeroInfNanPreserve
                    | ExecutionMode::DenormPreserve
                    | ExecutionMode::RoundingModeRTE
                    | ExecutionMode::ContractionOff,
                ) => freedoms = Float::empty(),
                _ => {}
            }
        }
        let leaves_a_type_out = || {
            let types: Vec<Ref> = globals.with_op(Op::TypeFloat).map(Ref::from).collect();
            let is_complete = |entry| types.iter().all(|&ty| defaults.contains(&(entry, ty)));
            !defaults.iter().all(|&(entry, _)| is_complete(entry))
        };
        let is_withdrawn = self.has_float_modes || (!defaults.is_empty() && leaves_a_type_out());
        self.float_freedoms = if is_withdrawn { Float::empty() } else { freedoms };
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.binary_search(&(capability as u32)).is_ok()
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name.as_bytes())
    }

    pub fn import(&self, set: ExtSet) -> Option<Global> {
        self.imports.iter().find(|&&(other, _)| other == set).map(|&(_, import)| import)
    }

    pub fn has_model(&self, model: ExecutionModel) -> bool {
        self.models.contains(&(model as u32))
    }

    /// Whether an entry point is of a stage that gives vertices their positions.
    pub fn has_pre_rasterization_stage(&self) -> bool {
        use ExecutionModel::*;
        [Vertex, TessellationControl, TessellationEvaluation, Geometry, MeshEXT, MeshNV]
            .into_iter()
            .any(|model| self.has_model(model))
    }

    pub fn is_entry_point(&self, function: Global) -> bool {
        self.entry_points.contains(&function.into())
    }

    /// Shaders must have structured control flow; kernels need not.
    pub fn is_shader(&self) -> bool {
        self.has(Capability::Shader)
    }

    /// Whether there may be constants, undefs, phis and variables of the type. A module can be
    /// allowed to do no more with 8- and 16-bit numbers than load, convert and store them.
    pub fn computes_with(&self, view: &impl View, ty: Type) -> bool {
        self.computes_with_all
            || !view.holds(ty, |part| {
                let part = view.inst(part);
                match (part.op, part.literals()) {
                    (Op::TypeInt, [8, ..]) => !self.has(Capability::Int8),
                    (Op::TypeInt, [16, ..]) => !self.has(Capability::Int16),
                    (Op::TypeFloat, [16]) => !self.has(Capability::Float16),
                    _ => false,
                }
            })
    }

    /// Allows phis of handles and logical pointers, for a caller that will remove them again.
    pub fn choosing_resources(&self) -> Self {
        Self { chooses_resources: true, ..self.clone() }
    }

    /// Whether a phi or select may choose between values of the type.
    pub fn can_choose(&self, view: &impl View, ty: Type) -> bool {
        use crate::grammar::spirv::StorageClass::PhysicalStorageBuffer;
        let is_opaque = |part| match view.op(part) {
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                self.is_shader() && view.storage_class(part) != Some(PhysicalStorageBuffer)
            }
            Op::TypeAccelerationStructureKHR | Op::TypeRayQueryKHR | Op::TypeVoid => true,
            _ => view.is_handle(part),
        };
        (self.chooses_resources || !view.holds(ty, is_opaque)) && self.computes_with(view, ty)
    }
}

fn with_implied(mut pending: Vec<u32>) -> Vec<u32> {
    let mut all = Vec::new();
    while let Some(capability) = pending.pop() {
        if let Err(place) = all.binary_search(&capability) {
            all.insert(place, capability);
            let entry = Enumeration::Capability.find(capability);
            pending.extend(entry.map_or(&[][..], |entry| entry.capabilities));
        }
    }
    all
}
