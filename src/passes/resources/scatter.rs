//! Gives each element of a resource array, and each member of a struct of resources, a variable.
//!
//! Parts are bound one after another from the binding of the whole, and each takes as many numbers
//! as it has descriptors. One level is split at a time. Only the parts that are used get a variable,
//! unless bindings or interfaces are to be preserved.

use std::collections::BTreeSet;

use super::survey::Survey;
use super::{MOST_DEPTH, NameIndex, Slot, add_variable_like, contents, element, is_descriptor};
use super::{is_array, resources, retire, set_binding};
use crate::grammar::Op;
use crate::grammar::limits::MAX_GLOBAL_VARIABLES;
use crate::hash::HashMap;
use crate::ir::{Global, Globals, Module, Ref, Section, Type, View};
use crate::passes::{Refusal, Settings, dead};

/// The most variables that are made only to be preserved.
const MOST_PRESERVED: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aggregates {
    Arrays,
    /// With the arrays around them.
    Structs,
    Both,
}

impl Aggregates {
    fn include(self, globals: &Globals, ty: Type) -> bool {
        let element = element(globals, ty);
        let is_struct = globals.op(element) == Op::TypeStruct
            && !is_descriptor(globals, element)
            && globals.holds(element, |part| is_descriptor(globals, part));
        let is_wanted = match self {
            Self::Arrays => ty != element,
            Self::Structs => is_struct,
            Self::Both => ty != element || is_struct,
        };
        is_wanted && globals.part_count(ty).is_some()
    }
}

pub fn scatter_descriptors(
    module: &mut Module,
    settings: &Settings,
    aggregates: Aggregates,
) -> Result<(), Refusal> {
    let (mut room, mut released) = (MOST_PRESERVED, Vec::new());
    for _ in 0..MOST_DEPTH {
        let globals = &module.globals;
        let wholes: Vec<(Global, Slot)> = resources(globals)
            .filter(|&(variable, _)| aggregates.include(globals, contents(globals, variable)))
            .collect();
        if wholes.is_empty() {
            break;
        }
        let survey = Survey::of(module, &wholes.iter().map(|&(whole, _)| (whole, 1)).collect());
        let mut parts = used_parts(module, &survey)?;
        if settings.preserve_bindings || settings.preserve_interface {
            for &(whole, slot) in &wholes {
                let count = globals.part_count(contents(globals, whole)).unwrap_or(0);
                let too_many = || slot.refusal("has too many elements to preserve them all");
                room = room.checked_sub(count.into()).ok_or_else(too_many)?;
                parts.extend((0..count).map(|index| (whole, index)));
            }
        }
        let variables =
            Op::ALL.into_iter().filter(|op| op.is_variable()).flat_map(|op| globals.with_op(op));
        if variables.count() - wholes.len() + parts.len() > MAX_GLOBAL_VARIABLES {
            return Err(wholes[0].1.refusal("would take more variables than a module may have"));
        }
        released.extend(wholes.iter().map(|&(whole, _)| globals.type_of(whole)));
        let variables = add_parts(module, &wholes, &parts)?;
        survey.rewrite(module, |ed, _, path| {
            let index = path.indices.remove(0).constant(ed).unwrap_or(0);
            path.root = variables[&(path.root, index)];
        });
    }
    // Vulkan allows no struct of handles even as an unused type, and any pointer type may name one.
    if !released.is_empty() {
        let globals = &module.globals;
        let declarations = globals.section(Section::Declarations).map(Ref::from);
        released.extend(declarations.filter(|&ty| globals.op(ty) == Op::TypePointer));
        dead::remove_orphans(module, settings, released);
    }
    Ok(())
}

fn used_parts(module: &Module, survey: &Survey) -> Result<BTreeSet<(Global, u32)>, Refusal> {
    let globals = &module.globals;
    let refusal = |whole, why: &str| Slot::of(globals, whole).unwrap_or_default().refusal(why);
    if let Some(&(whole, user)) = survey.obstacles.first() {
        return Err(refusal(whole, &format!("is used as a whole by Op{}", user.name())));
    }
    let part = |(function, path): (usize, &super::Path)| {
        let count = globals.part_count(contents(globals, path.root));
        match path.indices[0].constant(&module.view(function)) {
            Some(index) if Some(index) < count => Ok((path.root, index)),
            Some(_) => Err(refusal(path.root, "is indexed past its end")),
            None => Err(refusal(path.root, "is indexed by a value that is not constant")),
        }
    };
    survey.crossings().map(part).collect()
}

/// Replaces the wholes by a variable for each of the parts.
fn add_parts(
    module: &mut Module,
    wholes: &[(Global, Slot)],
    parts: &BTreeSet<(Global, u32)>,
) -> Result<HashMap<(Global, u32), Global>, Refusal> {
    let globals = &mut module.globals;
    let (names, mut sizes) = (NameIndex::of(globals), Sizes::default());
    let (mut variables, mut replacements) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
    for &(whole, slot) in wholes {
        let (ty, replacements) = (contents(globals, whole), replacements.entry(whole).or_default());
        for &(_, index) in parts.range((whole, 0)..=(whole, u32::MAX)) {
            let binding =
                sizes.before(globals, ty, index, 0).and_then(|n| n.checked_add(slot.binding));
            let binding =
                binding.ok_or_else(|| slot.refusal("has a part with no binding number"))?;
            let part = add_variable_like(globals, whole, globals.part_type(ty, index));
            set_binding(globals, part, binding);
            let suffix = match (globals.op(ty), names.member(ty, index)) {
                (Op::TypeStruct, Some(member)) => [b".", member].concat(),
                (Op::TypeStruct, None) => format!(".{index}").into_bytes(),
                _ => format!("[{index}]").into_bytes(),
            };
            names.derive(globals, whole, part, &suffix);
            variables.insert((whole, index), part);
            replacements.push(part);
        }
    }
    retire(module, &replacements);
    Ok(variables)
}

/// How many binding numbers each type takes. `None` if that is unknown, or past all numbers.
#[derive(Default)]
struct Sizes(HashMap<Type, Option<u32>>);

impl Sizes {
    fn of(&mut self, globals: &Globals, ty: Type, depth: usize) -> Option<u32> {
        if is_descriptor(globals, ty)
            || !(is_array(globals, ty) || globals.op(ty) == Op::TypeStruct)
        {
            return Some(1);
        }
        if !self.0.contains_key(&ty) {
            let count = globals.part_count(ty).filter(|_| depth < MOST_DEPTH);
            let size = count.and_then(|count| self.before(globals, ty, count, depth + 1));
            self.0.insert(ty, size);
        }
        self.0[&ty]
    }

    /// The numbers that the first `count` parts take.
    fn before(&mut self, globals: &Globals, ty: Type, count: u32, depth: usize) -> Option<u32> {
        let mut size = |index| self.of(globals, globals.part_type(ty, index), depth);
        match globals.op(ty) {
            Op::TypeStruct => (0..count).try_fold(0, |sum: u32, at| sum.checked_add(size(at)?)),
            _ => size(0)?.checked_mul(count),
        }
    }
}
