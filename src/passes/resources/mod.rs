//! Passes that reshape resources and interface variables, or renumber their bindings.

mod combine;
mod conflicts;
mod flatten;
mod locations;
mod path;
mod scatter;
mod separate;
mod sets;
mod survey;

pub use combine::{convert_to_sampled_images, parse_slots};
pub use conflicts::resolve_binding_conflicts;
pub use flatten::flatten_resource_arrays;
pub use locations::scatter_interface_variables;
pub use path::{Index, Path};
pub use scatter::{Aggregates, scatter_descriptors};
pub use separate::split_combined_image_samplers;
pub use sets::SetSwitch;

use super::Refusal;
use crate::grammar::spirv::Decoration as Kind;
use crate::grammar::{Op, decode_string, encode_string};
use crate::hash::HashMap;
use crate::ir::{Decoration, Draft, Global, Globals, Intern, Module, NameTarget};
use crate::ir::{Ref, Section, Traits, Type, View};

/// Types are followed no deeper than this.
const MOST_DEPTH: usize = 32;

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot {
    set: u32,
    binding: u32,
}

impl Slot {
    fn of(globals: &Globals, variable: Global) -> Option<Self> {
        let number = |kind| globals.decoration(variable, kind)?.first().copied();
        Some(Self { set: number(Kind::DescriptorSet)?, binding: number(Kind::Binding)? })
    }

    fn refusal(self, why: impl std::fmt::Display) -> Refusal {
        let Self { set, binding } = self;
        Refusal::Unsupported(format!("the resource at set {set}, binding {binding} {why}"))
    }
}

/// The variables that have a set and a binding, in order of declaration.
fn resources(globals: &Globals) -> impl Iterator<Item = (Global, Slot)> {
    let is_variable = |&g: &Global| globals.op(g).is_variable();
    let variables = globals.section(Section::Declarations).filter(is_variable);
    variables.filter_map(|variable| Some((variable, Slot::of(globals, variable)?)))
}

fn contents(view: &impl View, pointer: impl Into<Ref>) -> Type {
    view.pointee(view.type_of(pointer))
}

fn is_array(view: &impl View, ty: Type) -> bool {
    matches!(view.op(ty), Op::TypeArray | Op::TypeRuntimeArray)
}

/// The type, and then the element type of each array in turn.
fn layers(view: &impl View, ty: Type) -> impl Iterator<Item = Type> {
    std::iter::successors(Some(ty), |&ty| is_array(view, ty).then(|| view.arg(ty, 0)))
        .take(MOST_DEPTH)
}

/// What is left of a type without the arrays around it.
fn element(view: &impl View, ty: Type) -> Type {
    layers(view, ty).last().unwrap_or(ty)
}

/// A new array type of the same length as `array`.
fn array_like(globals: &mut Globals, array: Type, element: Type) -> Type {
    let args: Vec<Ref> = [element].into_iter().chain(globals.args(array).get(1).copied()).collect();
    globals.intern(Draft::untyped(globals.op(array), &args))
}

/// An image, a sampler, their pair or an acceleration structure.
pub fn is_opaque(view: &impl View, ty: Type) -> bool {
    view.is_handle(ty) || view.op(ty) == Op::TypeAccelerationStructureKHR
}

/// Whether one descriptor binds a value of the type.
pub fn is_descriptor(view: &impl View, ty: Type) -> bool {
    is_opaque(view, ty) || view.traits(ty).intersects(Traits::BLOCK | Traits::BUFFER_BLOCK)
}

/// Adds a variable of the same storage class and decorations as `model`.
fn add_variable_like(globals: &mut Globals, model: Global, contents: Type) -> Global {
    let class = globals.literals(model).to_vec();
    let ty = globals.intern(Draft::untyped(Op::TypePointer, &[contents]).literals(&class));
    let decorations = globals.inst(model).decorations;
    globals.add(Draft::new(Op::Variable, ty, &[]).literals(&class).decorated(decorations))
}

/// Lets a variable hold another type. The caller must update its users.
fn set_contents(globals: &mut Globals, variable: Global, contents: Type) {
    let class = globals.literals(variable).to_vec();
    let ty = globals.intern(Draft::untyped(Op::TypePointer, &[contents]).literals(&class));
    let draft = Draft::new(Op::Variable, ty, &[]).literals(&class);
    globals.rewrite(variable, draft.decorated(globals.inst(variable).decorations));
}

fn set_binding(globals: &mut Globals, variable: Global, binding: u32) {
    set_number(globals, variable, Kind::Binding, binding);
}

/// Changes the number in one of a variable's decorations.
fn set_number(globals: &mut Globals, variable: Global, kind: Kind, number: u32) {
    let renumber = |old: &Decoration| match old.is(kind) {
        true => Decoration::new(kind, &[number]),
        // A group would bring the old number back.
        false => Decoration { group: None, ..old.clone() },
    };
    let list: Vec<Decoration> = globals.decorations(variable).iter().map(renumber).collect();
    let decorations = globals.intern_decorations(list);
    globals.set_decorations(variable, decorations);
}

/// Deletes each variable. Its replacements take its place in the interfaces of the entry points.
fn retire(module: &mut Module, replacements: &HashMap<Global, Vec<Global>>) {
    let globals = &mut module.globals;
    let replacements_of = |value: Ref| replacements.get(&value.global()?);
    for entry_point in globals.section(Section::EntryPoints).collect::<Vec<_>>() {
        let mut interface = Vec::new();
        for &listed in globals.args(entry_point) {
            match replacements_of(listed) {
                Some(replacements) => {
                    interface.extend(replacements.iter().map(|&replacement| Ref::from(replacement)))
                }
                None => interface.push(listed),
            }
        }
        globals.set_args(entry_point, &interface);
    }
    let stays =
        |decoration: &&Decoration| decoration.refs().all(|id| replacements_of(id).is_none());
    for global in globals.section(Section::Declarations).collect::<Vec<_>>() {
        if replacements.contains_key(&global) {
            globals.remove(global);
        } else if globals.traits(global).contains(Traits::NAMES_GLOBALS) {
            let kept: Vec<_> = globals.decorations(global).iter().filter(stays).cloned().collect();
            let decorations = globals.intern_decorations(kept);
            globals.set_decorations(global, decorations);
        }
    }
}

/// The names of the globals and their members, from which new variables derive theirs.
struct NameIndex(HashMap<(Global, Option<u32>), Vec<u8>>);

impl NameIndex {
    fn of(globals: &Globals) -> Self {
        let entries = globals.names().iter().filter_map(|(target, text)| match target {
            NameTarget::Global(global) => Some(((global, None), decode_string(text))),
            NameTarget::Member(ty, member) => Some(((ty, Some(member)), decode_string(text))),
            NameTarget::Local(_) => None,
        });
        Self(entries.collect())
    }

    fn member(&self, ty: Type, member: u32) -> Option<&[u8]> {
        self.0.get(&(ty.global()?, Some(member))).map(Vec::as_slice)
    }

    /// Names `replacement` after `variable`, if that has a name.
    fn derive(&self, globals: &mut Globals, variable: Global, replacement: Global, suffix: &[u8]) {
        if let Some(name) = self.0.get(&(variable, None)) {
            let words: Vec<u32> = encode_string(&[name, suffix].concat()).collect();
            globals.add_name(NameTarget::Global(replacement), &words);
        }
    }
}
