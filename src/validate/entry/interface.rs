//! The rules of full mode for the variables that an entry point lists and uses.

use super::EntryPoint;
use super::builtins::BuiltIns;
use super::locations::Locations;
use super::models::{COMPUTE, Models, RAY_TRACING};
use super::modes::Modes;
use crate::grammar::spirv::{Capability, Decoration, ExecutionMode, StorageClass};
use crate::hash::HashMap;
use crate::sort::Sort;
use crate::validate::annotations::Decorations;
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::scan::Outline;
use crate::validate::storage::{Accesses, Contains, Storage, Variable};
use crate::validate::ty::{FLOAT, INT, Id};

use StorageClass::*;

pub struct Interfaces<'a> {
    module: &'a Module<'a>,
    outline: &'a Outline<'a>,
    decorations: &'a Decorations<'a>,
    storage: &'a Storage,
    modes: &'a Modes,
    /// Only for Vulkan.
    built_ins: Option<BuiltIns<'a>>,
    locations: Locations<'a>,
}

impl<'a> Interfaces<'a> {
    pub fn new(
        module: &'a Module,
        outline: &'a Outline,
        decorations: &'a Decorations,
        storage: &'a Storage,
        modes: &'a Modes,
    ) -> Check<Self> {
        let built_ins = || BuiltIns::new(module, decorations, &storage.types, &outline.variables);
        let built_ins = module.is_vulkan().then(built_ins).transpose()?;
        let locations = Locations::new(module, decorations, &storage.types)?;
        Ok(Self { module, outline, decorations, storage, modes, built_ins, locations })
    }

    /// `reached` has each function of the batch's call trees, with a bit for each entry point.
    pub fn check(&mut self, batch: &[EntryPoint], reached: &[(usize, u64)]) -> Check {
        let module = self.module;
        for entry in batch {
            self.check_listed(entry)?;
        }
        let mut users = HashMap::<Id, u64>::default();
        for &(function, marks) in reached {
            for &id in &self.outline.functions[function].globals {
                let ty = module.ty(id);
                if ![Uniform, StorageBuffer, UniformConstant, Private]
                    .iter()
                    .any(|&c| ty.points_into(c))
                {
                    *users.entry(id).or_default() |= marks;
                }
            }
            for entry in marked(batch, marks) {
                module.unit(self.check_accesses(self.storage.accesses[function], entry))?;
            }
        }
        let mut used: Vec<_> = users.into_iter().collect();
        used.stable_sort();
        let mut with_push_constants = 0;
        for (id, marks) in used {
            let Some(variable) = Variable::of(module, id) else { continue };
            let verdict =
                marked(batch, marks).try_for_each(|entry| self.check_use(&variable, entry));
            module.unit(verdict.at(variable.at))?;
            if variable.class == PushConstant {
                module
                    .unit(self.check_push_constants(with_push_constants & marks).at(variable.at))?;
                with_push_constants |= marks;
            }
        }
        Ok(())
    }

    fn check_listed(&mut self, entry: &EntryPoint) -> Check {
        let module = self.module;
        let listed: Vec<_> =
            entry.interface.iter().filter_map(|&id| Variable::of(module, id)).collect();
        for variable in listed.iter().filter(|variable| variable.is_input_or_output()) {
            module.unit(self.check_input_or_output(variable, entry.model).at(variable.at))?;
        }
        module.unit(self.check_counts(&listed).at(entry.at))?;
        module.unit(self.check_workgroup_blocks(&listed).at(entry.at))?;
        if let Some(built_ins) = &self.built_ins {
            module.unit(built_ins.check_interface(&listed).at(entry.at))?;
        }
        self.locations.check_interface(entry.model, &listed)
    }

    fn check_input_or_output(&self, variable: &Variable, model: Models) -> Check {
        let (module, decorations) = (self.module, self.decorations);
        let Variable { id, class, contents, .. } = *variable;
        let on_members = |decoration| decorations.members_with(contents.id, decoration) > 0;
        ensure!(
            !on_members(Decoration::BuiltIn) || decorations.has(contents.id, Decoration::Block),
            vuid: "StandaloneSpirv-Location-04919",
            "the struct of built-ins %{} must be a Block",
            contents.id
        );
        // Task shaders of the older extension pass on their data in blocks with offsets.
        if on_members(Decoration::Offset) && !module.has(Capability::MeshShadingNV) {
            let number = if class == Output { "04716" } else { "12509" };
            ensure!(
                class == Output && module.has(Capability::TransformFeedback),
                vuid: format_args!("StandaloneSpirv-Offset-{number}"),
                "the members of an {class:?} can have an Offset only as outputs for transform feedback"
            );
        }
        if decorations.has(id, Decoration::PerPrimitiveEXT) {
            ensure!(
                !matches!((model, class), (Models::Fragment, Output) | (Models::MeshEXT, Input)),
                "an {class:?} of a {model} entry point cannot be PerPrimitiveEXT"
            );
        }
        if model == Models::MeshEXT && class == Output {
            ensure!(
                contents.is_array() || decorations.has(id, Decoration::BuiltIn),
                "an output of a mesh shader must be an array"
            );
        }
        if module.is_vulkan() {
            self.check_contents(variable)?;
            self.check_interpolation(variable, model)?;
            let is_built_in =
                decorations.has(id, Decoration::BuiltIn) || on_members(Decoration::BuiltIn);
            let is_placed = decorations.has(id, Decoration::Location)
                || decorations.has(id, Decoration::Component);
            ensure!(
                !(is_built_in && is_placed),
                vuid: "StandaloneSpirv-Location-04915",
                "a built-in cannot have a Location or a Component"
            );
        }
        Ok(())
    }

    fn check_contents(&self, variable: &Variable) -> Check {
        let contains = self.storage.types.of(variable.contents.id).contains;
        for (banned, what, vuid) in [
            (Contains::BFLOAT16, "a BFloat16KHR", "StandaloneSpirv-OpTypeFloat-10370"),
            (
                Contains::SMALL_FLOAT,
                "a float of 8 bits or fewer",
                "StandaloneSpirv-OpTypeFloat-10823",
            ),
        ] {
            ensure!(!contains.contains(banned), vuid: vuid, "an input or an output cannot hold {what}");
        }
        Ok(())
    }

    fn check_interpolation(&self, variable: &Variable, model: Models) -> Check {
        use Decoration::{Centroid, Flat, NoPerspective, Sample};
        let Variable { id, class, contents, .. } = *variable;
        let has = |decoration| self.decorations.has(id, decoration);
        let vuid = match (model, class) {
            (Models::Vertex, Input) => "StandaloneSpirv-Flat-06202",
            (Models::Fragment, Output) => "StandaloneSpirv-Flat-06201",
            (Models::Fragment, _) => {
                ensure!(
                    !(contents.is(INT) || contents.is(FLOAT.bits(64).scalar())) || has(Flat),
                    vuid: "StandaloneSpirv-Flat-04744",
                    "a fragment shader's input of integers or doubles must be Flat"
                );
                return Ok(());
            }
            _ => return Ok(()),
        };
        for decoration in [Flat, NoPerspective, Sample, Centroid] {
            ensure!(
                !has(decoration),
                vuid: vuid,
                "an {class:?} of a {model} entry point cannot be {decoration:?}"
            );
        }
        Ok(())
    }

    /// Some things can be listed only once.
    fn check_counts(&self, listed: &[Variable]) -> Check {
        let module = self.module;
        let of_class = |class| listed.iter().filter(move |variable| variable.class == class);
        let has_banks = module.has(Capability::PushConstantBanksNV);
        for (class, applies, vuid) in [
            (PushConstant, module.is_vulkan() && !has_banks, "StandaloneSpirv-OpVariable-06673"),
            (
                IncomingRayPayloadKHR,
                module.is_vulkan(),
                "StandaloneSpirv-IncomingRayPayloadKHR-04700",
            ),
            (HitAttributeKHR, module.is_vulkan(), "StandaloneSpirv-HitAttributeKHR-04702"),
            (
                IncomingCallableDataKHR,
                module.is_vulkan(),
                "StandaloneSpirv-IncomingCallableDataKHR-04706",
            ),
            (TaskPayloadWorkgroupEXT, true, ""),
        ] {
            let is_repeated = applies && of_class(class).count() > 1;
            ensure!(!is_repeated, vuid: vuid, "an entry point can list only one {class:?} variable");
        }
        let is_block = |variable: &&Variable| {
            self.decorations.members_with(variable.contents.id, Decoration::BuiltIn) > 0
        };
        for class in [Input, Output] {
            let blocks = of_class(class).filter(is_block).count();
            ensure!(blocks <= 1, "an entry point can have only one {class:?} block of built-ins");
        }
        Ok(())
    }

    fn check_workgroup_blocks(&self, listed: &[Variable]) -> Check {
        let shared = || listed.iter().filter(|variable| variable.class == Workgroup);
        let is_block = |v: &&Variable| self.decorations.has(v.contents.id, Decoration::Block);
        let blocks = shared().filter(is_block).count();
        if blocks == 0 {
            return Ok(());
        }
        ensure!(
            self.module.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
            "a Workgroup block needs the capability WorkgroupMemoryExplicitLayoutKHR"
        );
        ensure!(
            blocks == shared().count(),
            "either all Workgroup variables are blocks, or none is"
        );
        let is_aliased =
            |variable: &Variable| self.decorations.has(variable.id, Decoration::Aliased);
        ensure!(
            blocks == 1 || shared().all(is_aliased),
            "several Workgroup blocks share their memory, so each must be Aliased"
        );
        Ok(())
    }

    /// `repeated` has a bit for each entry point that also uses another block of push constants.
    fn check_push_constants(&self, repeated: u64) -> Check {
        ensure!(
            repeated == 0 || !self.module.is_vulkan() || self.module.has(Capability::PushConstantBanksNV),
            vuid: "StandaloneSpirv-OpEntryPoint-06674",
            "in Vulkan, an entry point can use only one PushConstant variable"
        );
        Ok(())
    }

    fn check_use(&self, variable: &Variable, entry: &EntryPoint) -> Check {
        let (class, model) = (variable.class, entry.model);
        if let Some(built_ins) = &self.built_ins {
            built_ins.check_use(variable, entry, self.modes)?;
        }
        let (models, vuid) = models_using(self.module, class);
        ensure!(
            models.contains(model),
            vuid: vuid,
            "a {model} entry point cannot use the storage class {class:?}"
        );
        Ok(())
    }

    fn check_accesses(&self, accesses: Accesses, entry: &EntryPoint) -> Check {
        let forbid = |place: Option<usize>, vuid: &str, rule: &str| {
            let broken = || fail!(vuid: vuid, "{rule}");
            place.map_or(Ok(()), |at| broken().at(at))
        };
        match entry.model {
            Models::MeshEXT => forbid(
                accesses.reads_output,
                "StandaloneSpirv-MeshEXT-07107",
                "a mesh shader cannot read its outputs",
            )?,
            Models::AnyHitKHR | Models::ClosestHitKHR => forbid(
                accesses.writes_hit_attribute,
                "StandaloneSpirv-HitAttributeKHR-04703",
                "only an intersection shader can write a hit attribute",
            )?,
            _ => {}
        }
        forbid(
            accesses.uses_workgroup_size.filter(|_| !COMPUTE.contains(entry.model)),
            "WorkgroupSize-WorkgroupSize-04425",
            "only compute, task and mesh shaders can use WorkgroupSize",
        )?;
        let has_defaults =
            |_: &usize| self.modes.has(entry.function, ExecutionMode::FPFastMathDefault);
        forbid(
            accesses.uses_old_float_controls.filter(has_defaults),
            "",
            "an entry point with FPFastMathDefault cannot use NoContraction or Fast",
        )
    }
}

fn marked<'a>(batch: &'a [EntryPoint], marks: u64) -> impl Iterator<Item = &'a EntryPoint<'a>> {
    (0..).zip(batch).filter(move |(bit, _)| marks >> bit & 1 != 0).map(|(_, entry)| entry)
}

/// The execution models that may use a storage class, with the VUID.
fn models_using(module: &Module, class: StorageClass) -> (Models, &'static str) {
    let tracing = Models::RayGenerationKHR | Models::ClosestHitKHR | Models::MissKHR;
    let hit = Models::AnyHitKHR | Models::ClosestHitKHR;
    match class {
        Output if module.is_vulkan() => {
            (!(Models::GLCompute | RAY_TRACING), "StandaloneSpirv-None-04644")
        }
        Workgroup if module.is_vulkan() => (COMPUTE, "StandaloneSpirv-None-04645"),
        TileImageEXT if module.is_vulkan() => (Models::Fragment, "StandaloneSpirv-None-08720"),
        RayPayloadKHR => (tracing, "StandaloneSpirv-RayPayloadKHR-04698"),
        IncomingRayPayloadKHR => {
            (hit | Models::MissKHR, "StandaloneSpirv-IncomingRayPayloadKHR-04699")
        }
        HitAttributeKHR => (hit | Models::IntersectionKHR, "StandaloneSpirv-HitAttributeKHR-04701"),
        CallableDataKHR => (tracing | Models::CallableKHR, "StandaloneSpirv-CallableDataKHR-04704"),
        IncomingCallableDataKHR => {
            (Models::CallableKHR, "StandaloneSpirv-IncomingCallableDataKHR-04705")
        }
        ShaderRecordBufferKHR => (RAY_TRACING, "StandaloneSpirv-ShaderRecordBufferKHR-07119"),
        HitObjectAttributeNV | HitObjectAttributeEXT => (tracing, ""),
        TaskPayloadWorkgroupEXT => (Models::TaskEXT | Models::MeshEXT, ""),
        _ => (Models::all(), ""),
    }
}
