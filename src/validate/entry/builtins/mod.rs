//! Built-in variables in Vulkan.
//!
//! The type and the storage class are checked where a built-in is declared. All that depends on the
//! stage is checked only for the entry points that use it, since front ends declare more than that.

mod table;

use std::fmt;

use smallvec::SmallVec;

use table::{Mesh, Row};

use super::EntryPoint;
use super::models::Models;
use super::modes::Modes;
use crate::grammar::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass};
use crate::hash::{HashMap, HashSet};
use crate::validate::annotations::{Applied, Decorations};
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::storage::{Types, Variable};
use crate::validate::ty::{Form, Id, Ty};

/// The decoration of a variable, a member or a constant.
#[derive(Clone, Copy)]
struct Declared<'a> {
    name: BuiltIn,
    applied: &'a Applied<'a>,
    ty: &'a Ty,
}

pub struct BuiltIns<'a> {
    module: &'a Module<'a>,
    decorations: &'a Decorations<'a>,
    types: &'a Types,
    /// By variable or struct.
    declared: HashMap<Id, SmallVec<[Declared<'a>; 4]>>,
}

impl<'a> BuiltIns<'a> {
    /// Checks the declarations.
    pub fn new(
        module: &'a Module,
        decorations: &'a Decorations,
        types: &'a Types,
        variables: &[Id],
    ) -> Check<Self> {
        let mut all = Self { module, decorations, types, declared: HashMap::default() };
        let is_built_in = |applied: &&Applied| applied.decoration == Decoration::BuiltIn;
        for applied in decorations.applied.iter().filter(is_built_in) {
            let Some(name) = BuiltIn::from_u32(applied.value()) else { continue };
            let variable = Variable::of(module, applied.target);
            let ty = match variable {
                _ if applied.is_member() => module.inputs(applied.target)[applied.member as usize],
                Some(variable) => variable.contents.id,
                None => module.ty(applied.target).id,
            };
            let declared = Declared { name, applied, ty: module.ty(ty) };
            module.unit(all.check_declaration(declared).at(applied.at))?;
            if let Some(variable) = variable {
                module.unit(check_class(declared, &variable).at(variable.at))?;
            }
            let list = all.declared.entry(applied.target).or_default();
            // Two of a kind are enough to find a repeat, and keep the list short.
            if list.iter().filter(|other| other.name == name).count() < 2 {
                list.push(declared);
            }
        }
        for variable in variables.iter().filter_map(|&id| Variable::of(module, id)) {
            let verdict =
                all.members_of(&variable).try_for_each(|declared| check_class(declared, &variable));
            module.unit(verdict.at(variable.at))?;
        }
        Ok(all)
    }

    fn on(&self, target: Id) -> impl Iterator<Item = Declared<'a>> {
        self.declared.get(&target).into_iter().flatten().copied()
    }

    /// The built-in that the variable is, or those in its struct or array of structs.
    fn of(&self, variable: &Variable) -> impl Iterator<Item = Declared<'a>> {
        self.on(variable.id).chain(self.members_of(variable))
    }

    fn members_of(&self, variable: &Variable) -> impl Iterator<Item = Declared<'a>> {
        self.on(self.types.of(variable.contents.id).element)
    }

    fn has_too(&self, declared: Declared, decoration: Decoration) -> bool {
        let Applied { target, member, .. } = *declared.applied;
        self.decorations.of_member(target, member, decoration).is_some()
    }

    fn check_declaration(&self, declared: Declared) -> Check {
        let name = declared.name;
        ensure!(
            name != BuiltIn::VertexId,
            vuid: "StandaloneSpirv-BuiltIn-04668",
            "Vulkan has VertexIndex in place of VertexId"
        );
        if let Some(row) = table::find(name).filter(|row| row.arrayed_in.is_none()) {
            let fits = row.shape.fits(self.module, declared.ty);
            ensure!(fits, vuid: Vuid(name, row.shape_vuid), "{name:?} must be {}", row.shape);
        }
        if matches!(name, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter) {
            ensure!(
                self.has_too(declared, Decoration::Patch),
                vuid: "StandaloneSpirv-TessLevelInner-10880",
                "{name:?} must also be decorated Patch"
            );
        }
        Ok(())
    }

    /// An entry point has each built-in at most once in each direction.
    pub fn check_interface(&self, interface: &[Variable]) -> Check {
        let mut seen = HashSet::default();
        for variable in interface.iter().filter(|variable| variable.is_input_or_output()) {
            let class = variable.class;
            for Declared { name, .. } in self.on(variable.id).chain(self.on(variable.contents.id)) {
                let number = if class == StorageClass::Input { "09658" } else { "09659" };
                ensure!(
                    seen.insert((name as u32, class as u32)),
                    vuid: format_args!("StandaloneSpirv-OpEntryPoint-{number}"),
                    "the entry point has the {class:?} {name:?} twice"
                );
            }
        }
        // Variables that share a block share its declaration.
        let mut culls = (interface.iter().flat_map(|variable| self.of(variable)))
            .filter(|declared| declared.name == BuiltIn::CullPrimitiveEXT)
            .map(|declared| declared.applied.at);
        let first = culls.next();
        ensure!(
            culls.all(|at| Some(at) == first),
            vuid: Vuid(BuiltIn::CullPrimitiveEXT, 10591),
            "the entry point declares CullPrimitiveEXT twice"
        );
        Ok(())
    }

    pub fn check_use(&self, variable: &Variable, entry: &EntryPoint, modes: &Modes) -> Check {
        for declared in self.of(variable) {
            let Some(row) = table::find(declared.name) else { continue };
            self.check_stage(declared.name, &row, variable.class, entry.model)?;
            match row.mesh {
                Some(mesh) if entry.model == Models::MeshEXT => {
                    self.check_mesh(declared, &row, mesh, variable, entry, modes)?;
                }
                _ => self.check_arrayed_type(declared, &row, entry.model)?,
            }
            ensure!(
                declared.name != BuiltIn::FragDepth
                    || modes.has(entry.function, ExecutionMode::DepthReplacing),
                vuid: Vuid(BuiltIn::FragDepth, 4216),
                "FragDepth needs the execution mode DepthReplacing"
            );
        }
        Ok(())
    }

    fn check_stage(&self, name: BuiltIn, row: &Row, class: StorageClass, model: Models) -> Check {
        let Some(&(_, classes, vuid)) = row.uses.iter().find(|(models, ..)| models.contains(model))
        else {
            fail!(vuid: Vuid(name, row.stage_vuid), "a {model} entry point cannot use {name:?}");
        };
        ensure!(
            classes.contains(&class),
            vuid: Vuid(name, vuid),
            "in a {model} entry point, {name:?} must be an {:?}",
            classes[0]
        );
        let capability = match name {
            BuiltIn::Layer => Capability::ShaderLayer,
            BuiltIn::ViewportIndex => Capability::ShaderViewportIndex,
            _ => return Ok(()),
        };
        ensure!(
            !model.intersects(Models::Vertex | Models::TessellationEvaluation)
                || self.module.has(capability)
                || self.module.has(Capability::ShaderViewportIndexLayerEXT),
            vuid: Vuid(name, row.stage_vuid + 1),
            "in a {model} entry point, {name:?} needs the capability {capability:?} or \
             ShaderViewportIndexLayerEXT"
        );
        Ok(())
    }

    fn check_arrayed_type(&self, declared: Declared, row: &Row, model: Models) -> Check {
        let Declared { name, applied, ty } = declared;
        let Some(arrayed_in) = row.arrayed_in else { return Ok(()) };
        let may_be_arrayed = arrayed_in.contains(model) && !applied.is_member();
        let fits = |ty| row.shape.fits(self.module, ty);
        ensure!(
            fits(ty) || (may_be_arrayed && ty.form == Form::Array && fits(self.module.ty(ty.inner))),
            vuid: Vuid(name, row.shape_vuid),
            "{name:?} must be {}",
            row.shape
        );
        Ok(())
    }

    fn check_mesh(
        &self,
        declared: Declared,
        row: &Row,
        mesh: Mesh,
        variable: &Variable,
        entry: &EntryPoint,
        modes: &Modes,
    ) -> Check {
        let (module, Declared { name, applied, ty }) = (self.module, declared);
        let (length, length_vuid) = match mesh {
            Mesh::Attribute { decoration_vuid, shape_vuid, length_vuid } => {
                let is_placed = match applied.is_member() {
                    true => self.decorations.has(applied.target, Decoration::Block),
                    false => ty.form == Form::Array && module.part_count(ty).is_some(),
                };
                ensure!(
                    is_placed && row.shape.fits(module, module.without_array(ty)),
                    vuid: Vuid(name, shape_vuid),
                    "{name:?} must be a member of a block or an element of an array, and {}",
                    row.shape
                );
                // One member speaks for its block.
                let is_per_primitive = self.has_too(declared, Decoration::PerPrimitiveEXT)
                    || self.decorations.members_with(applied.target, Decoration::PerPrimitiveEXT)
                        > 0;
                ensure!(
                    is_per_primitive,
                    vuid: Vuid(name, decoration_vuid),
                    "in a mesh shader, {name:?} must also be decorated PerPrimitiveEXT"
                );
                let length = module.part_count(&variable.contents).unwrap_or(0);
                (Some(length), length_vuid + u16::from(applied.is_member()))
            }
            Mesh::Indices { mode, mode_vuid, length_vuid } => {
                ensure!(
                    modes.has(entry.function, mode),
                    vuid: Vuid(name, mode_vuid),
                    "{name:?} needs the execution mode {mode:?}"
                );
                (module.part_count(ty), length_vuid)
            }
        };
        let primitives: u64 =
            modes.operand(entry.function, ExecutionMode::OutputPrimitivesEXT).unwrap_or(0).into();
        ensure!(
            length.is_none_or(|length| length == primitives),
            vuid: Vuid(name, length_vuid),
            "{name:?} must have as many elements as OutputPrimitivesEXT says, which is {primitives}"
        );
        Ok(())
    }
}

/// Some stage must have the built-in in this storage class.
fn check_class(declared: Declared, variable: &Variable) -> Check {
    let (name, class) = (declared.name, variable.class);
    let Some(row) = table::find(name) else { return Ok(()) };
    let is_known = row.uses.iter().any(|(_, classes, _)| classes.contains(&class));
    let vuid = Vuid(name, row.uses[row.uses.len() - 1].2);
    ensure!(is_known, vuid: vuid, "{name:?} cannot be in the storage class {class:?}");
    Ok(())
}

struct Vuid(BuiltIn, u16);

impl fmt::Display for Vuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{0:?}-{0:?}-{1:05}", self.0, self.1)
    }
}
