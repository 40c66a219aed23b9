//! "Location and Component Assignment" in the Vulkan specification.

use smallvec::SmallVec;

use super::models::{Models, TESSELLATION};
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::hash::HashMap;
use crate::sort::Sort;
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

/// A set of components, with four bits for each location.
#[derive(Default)]
struct Taken {
    words: SmallVec<[u64; 2]>,
    /// The first bit that was added twice.
    repeated: Option<usize>,
}

pub struct Locations<'a> {
    module: &'a Module<'a>,
    decorations: &'a Decorations<'a>,
    types: &'a Types,
    /// What the blocks that have been seen take, since many entry points may share one.
    blocks: HashMap<Id, Taken>,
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
        variables.stable_sort_by_key(|variable| variable.at);
        variables.dedup_by_key(|variable| variable.at);
        let mut taken = HashMap::default();
        for variable in variables {
            self.module.unit(self.assign(model, variable, &mut taken).at(variable.at))?;
        }
        Ok(())
    }

    fn assign(
        &mut self,
        model: Models,
        variable: &Variable,
        taken: &mut HashMap<Space, Taken>,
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
            taken.add_all(self.of_block(ty.id)?);
            return taken.check(space);
        };
        let component = find(Decoration::Component).unwrap_or(0);
        self.check_assignable(ty.id)?;
        let element = module.without_array(ty).id;
        taken.add(self.components(Placed { ty: ty.id, element, location, component }));
        taken.check(space)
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

    /// What the members of a block take, each at its own location.
    fn of_block(&mut self, block: Id) -> Check<&Taken> {
        if !self.blocks.contains_key(&block) {
            let mut taken = Taken::default();
            for (member, &ty) in (0..).zip(self.module.inputs(block)) {
                let placed = self.member(block, member, ty)?;
                taken.add(self.components(placed));
            }
            self.blocks.insert(block, taken);
        }
        Ok(&self.blocks[&block])
    }

    fn member(&self, block: Id, member: u32, ty: Id) -> Check<Placed> {
        let find = |decoration| self.decorations.of_member(block, member, decoration);
        let Some(location) = find(Decoration::Location) else {
            fail!(
                vuid: "StandaloneSpirv-Location-04919",
                "the block %{block} has no Location as a whole, so its member {member} needs one"
            );
        };
        self.check_assignable(ty)?;
        // spirv-val counts only the first of a member's elements if each fills a location.
        let element = self.module.ty(self.types.of(ty).element);
        let is_full = element.form == Form::Vector && components(element) >= 4;
        Ok(Placed {
            ty: if is_full { element.id } else { ty },
            element: element.id,
            location,
            component: find(Decoration::Component).unwrap_or(0),
        })
    }

    /// Each location that a value takes, with a bit for each component.
    fn components(&self, placed: Placed) -> impl Iterator<Item = (u32, u64)> + use<> {
        let Placed { ty, element, location, component } = placed;
        let (summary, stride) = (self.types.of(ty), self.types.of(element).locations.max(1));
        // A matrix or a struct takes whole locations.
        let innermost = self.module.ty(summary.element);
        let bits = matches!(innermost.form, Form::Scalar | Form::Vector)
            .then(|| ((1u64 << components(innermost).min(8)) - 1) << component.min(3));
        let end = location.saturating_add(summary.locations).min(MAX_LOCATIONS);
        (location..end).map(move |at| {
            let within = (at - location) % stride;
            (at, bits.map_or(15, |bits| bits.unbounded_shr(4 * within) & 15))
        })
    }
}

impl Taken {
    fn add(&mut self, components: impl Iterator<Item = (u32, u64)>) {
        for (location, bits) in components {
            if self.repeated.is_some() {
                return;
            }
            self.add_word(location as usize / 16, bits << (location % 16 * 4));
        }
    }

    fn add_all(&mut self, other: &Self) {
        self.repeated = self.repeated.or(other.repeated);
        other.words.iter().enumerate().for_each(|(index, &bits)| self.add_word(index, bits));
    }

    fn add_word(&mut self, index: usize, bits: u64) {
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
        }
        let shared = self.words[index] & bits;
        if shared != 0 {
            self.repeated.get_or_insert(index * 64 + shared.trailing_zeros() as usize);
        }
        self.words[index] |= bits;
    }

    fn check(&mut self, space: Space) -> Check {
        let Some(bit) = self.repeated.take() else { return Ok(()) };
        let number = if space.is_output { "08722" } else { "08721" };
        fail!(
            vuid: format_args!("StandaloneSpirv-OpEntryPoint-{number}"),
            "component {} of location {} is assigned twice",
            bit % 4,
            bit / 4
        )
    }
}

/// How many 32-bit components a scalar or a vector takes.
fn components(ty: &Ty) -> u32 {
    u32::from(ty.lanes) * if ty.width == 64 { 2 } else { 1 }
}
