//! "Location and Component Assignment" in the Vulkan specification.

use std::rc::Rc;

use super::models::{Models, TESSELLATION};
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::hash::HashMap;
use crate::validate::annotations::{Applied, Decorations};
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::storage::{Contains, Types, Variable};
use crate::validate::ty::{Form, Id, NUMBER, Ty};

/// No device has this many locations, and spirv-val looks for no overlap beyond them.
const MAX_LOCATIONS: u32 = 4096;

/// The stages whose inputs and outputs need locations.
const GRAPHICS: Models =
    Models::Vertex.union(TESSELLATION).union(Models::Geometry).union(Models::Fragment);

/// Variables can overlap only if they agree in all of this.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Space {
    is_output: bool,
    is_patch: bool,
    /// The second source of a blend.
    is_second_index: bool,
    stream: u32,
}

/// A variable or a member at its first location and component.
#[derive(Clone, Copy)]
struct Placed {
    ty: Id,
    /// The part of the type whose components are taken again and again.
    element: Id,
    location: u32,
    component: u32,
}

pub struct Locations<'a> {
    module: &'a Module<'a>,
    decorations: &'a Decorations<'a>,
    types: &'a Types,
    /// The members of the blocks that have been seen.
    blocks: HashMap<Id, Rc<[Placed]>>,
}

impl<'a> Locations<'a> {
    /// Checks each `Component` against its target.
    pub fn new(module: &'a Module, decorations: &'a Decorations, types: &'a Types) -> Check<Self> {
        let locations = Self { module, decorations, types, blocks: HashMap::default() };
        for applied in &decorations.applied {
            if applied.decoration == Decoration::Component {
                module.unit(locations.check_component(applied).at(applied.at))?;
            }
        }
        Ok(locations)
    }

    fn check_component(&self, applied: &Applied) -> Check {
        let (module, first) = (self.module, applied.value());
        let ty = match Variable::of(module, applied.target) {
            _ if applied.is_member() => module.inputs(applied.target)[applied.member as usize],
            Some(variable) => {
                ensure!(
                    variable.is_input_or_output(),
                    "only an input or an output has a Component"
                );
                variable.contents.id
            }
            None => return Ok(()),
        };
        if !module.is_vulkan() {
            return Ok(());
        }
        let ty = module.ty(self.types.of(ty).element);
        let is_wide = ty.width == 64;
        let (rule, number) = match first {
            _ if !ty.is(NUMBER) => {
                ("only numeric scalars, vectors and arrays of them have a Component", 10583)
            }
            4.. => ("a Component must be at most 3", 4920),
            _ if is_wide && ty.lanes > 2 => {
                ("a 64-bit vector this long cannot have a Component", 7703)
            }
            1 | 3 if is_wide => ("the Component of a 64-bit type must be even", 4923),
            _ if first + components(ty) > 4 => {
                ("the components go past the end of the location", 4921 + u32::from(is_wide))
            }
            _ => return Ok(()),
        };
        fail!(vuid: format_args!("StandaloneSpirv-Component-{number:05}"), "{rule}")
    }

    pub fn check_interface(&mut self, model: Models, interface: &[Variable]) -> Check {
        if !self.module.is_vulkan() || !GRAPHICS.contains(model) {
            return Ok(());
        }
        let mut variables: Vec<_> = interface.iter().filter(|v| v.is_input_or_output()).collect();
        // Before SPIR-V 1.4 a variable may be listed twice.
        variables.sort_by_key(|variable| variable.at);
        variables.dedup_by_key(|variable| variable.at);
        let mut taken = HashMap::default();
        for variable in variables {
            self.module.unit(self.assign(model, variable, &mut taken).at(variable.at))?;
        }
        Ok(())
    }

    /// `taken` has a bit for each component of each location.
    fn assign(
        &mut self,
        model: Models,
        variable: &Variable,
        taken: &mut HashMap<Space, Vec<u8>>,
    ) -> Check {
        let (module, decorations) = (self.module, self.decorations);
        let find = |decoration| decorations.value(variable.id, decoration);
        if find(Decoration::BuiltIn).is_some() {
            return Ok(());
        }
        self.check_fragment_decorations(model, variable)?;
        let space = Space {
            is_output: variable.class == StorageClass::Output,
            is_patch: find(Decoration::Patch).is_some(),
            is_second_index: find(Decoration::Index) == Some(1)
                && find(Decoration::Location).is_some(),
            stream: find(Decoration::Stream).unwrap_or(0),
        };
        let has_element_per_vertex = match model {
            Models::TessellationControl => !space.is_patch,
            Models::TessellationEvaluation => !space.is_patch && !space.is_output,
            Models::Geometry => !space.is_output,
            _ => find(Decoration::PerVertexKHR).is_some(),
        };
        let contents = &variable.contents;
        let ty = if has_element_per_vertex { module.without_array(contents) } else { contents };
        if decorations.members_with(ty.id, Decoration::BuiltIn) > 0 {
            return Ok(());
        }

        let taken = taken.entry(space).or_default();
        let Some(location) = find(Decoration::Location) else {
            ensure!(
                decorations.has(ty.id, Decoration::Block),
                vuid: if ty.form == Form::Struct {
                    "StandaloneSpirv-Location-04917"
                } else {
                    "StandaloneSpirv-Location-04916"
                },
                "in Vulkan, this {:?} variable needs a Location",
                variable.class
            );
            let members = self.members(ty.id)?;
            return members.iter().try_for_each(|&member| self.take(member, space, taken));
        };
        let component = find(Decoration::Component).unwrap_or(0);
        self.check_assignable(ty.id)?;
        let element = module.without_array(ty).id;
        self.take(Placed { ty: ty.id, element, location, component }, space, taken)
    }

    fn check_fragment_decorations(&self, model: Models, variable: &Variable) -> Check {
        let has = |decoration| self.decorations.has(variable.id, decoration);
        ensure!(
            model == Models::Fragment || !has(Decoration::Index),
            "only a fragment shader's output can have an Index"
        );
        if has(Decoration::PerVertexKHR) {
            ensure!(
                model == Models::Fragment,
                vuid: "StandaloneSpirv-PerVertexKHR-06777",
                "only a fragment shader's input can be PerVertexKHR"
            );
            ensure!(
                variable.contents.is_array(),
                vuid: "StandaloneSpirv-Input-06778",
                "a PerVertexKHR input must be an array"
            );
        }
        Ok(())
    }

    fn check_assignable(&self, ty: Id) -> Check {
        let contains = self.types.of(ty).contains;
        ensure!(
            !contains.contains(Contains::MEMBER_LOCATION),
            vuid: "StandaloneSpirv-Location-04918",
            "a value of type %{ty} has a Location as a whole, so its members can have none"
        );
        ensure!(!contains.contains(Contains::OPAQUE), "the type %{ty} cannot have a location");
        Ok(())
    }

    fn members(&mut self, block: Id) -> Check<Rc<[Placed]>> {
        if let Some(members) = self.blocks.get(&block) {
            return Ok(members.clone());
        }
        let mut members = Vec::new();
        for (member, &ty) in (0..).zip(self.module.inputs(block)) {
            let find = |decoration| self.decorations.of_member(block, member, decoration);
            let Some(location) = find(Decoration::Location) else {
                fail!(
                    vuid: "StandaloneSpirv-Location-04919",
                    "the block %{block} has no Location as a whole, so its member {member} needs one"
                );
            };
            self.check_assignable(ty)?;
            if location < MAX_LOCATIONS {
                let component = find(Decoration::Component).unwrap_or(0);
                // spirv-val counts only the first of a member's elements if each fills a location.
                let element = self.module.without_array(self.module.ty(ty));
                let ty = if element.form == Form::Vector && components(element) >= 4 {
                    element.id
                } else {
                    ty
                };
                members.push(Placed {
                    ty,
                    element: self.types.of(ty).element,
                    location,
                    component,
                });
            }
        }
        Ok(self.blocks.entry(block).or_insert(members.into()).clone())
    }

    fn take(&self, placed: Placed, space: Space, taken: &mut Vec<u8>) -> Check {
        let ty = self.module.ty(placed.ty);
        let stride = self.types.of(placed.element).locations.max(1);
        // The components of one element, four to a location. A matrix or a struct takes them all.
        let innermost = self.module.ty(self.types.of(ty.id).element);
        let is_plain = matches!(innermost.form, Form::Scalar | Form::Vector);
        let bits = ((1u64 << components(innermost).min(8)) - 1) << placed.component.min(3);
        let end = placed.location.saturating_add(self.types.of(ty.id).locations).min(MAX_LOCATIONS);
        taken.resize(taken.len().max(end as usize), 0);
        for location in placed.location..end {
            let within = (location - placed.location) % stride;
            let wanted =
                if is_plain { bits.unbounded_shr(within.saturating_mul(4)) as u8 & 15 } else { 15 };
            let shared = taken[location as usize] & wanted;
            ensure!(
                shared == 0,
                vuid: if space.is_output {
                    "StandaloneSpirv-OpEntryPoint-08722"
                } else {
                    "StandaloneSpirv-OpEntryPoint-08721"
                },
                "component {} of location {location} is assigned twice",
                shared.trailing_zeros()
            );
            taken[location as usize] |= wanted;
        }
        Ok(())
    }
}

/// How many 32-bit components a scalar or a vector takes.
fn components(ty: &Ty) -> u32 {
    u32::from(ty.lanes) * if ty.width == 64 { 2 } else { 1 }
}
