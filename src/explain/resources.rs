//! What a module shares with the host and with other stages, and which of that has been removed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::listing::Listing;
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::grammar::{Enumeration, Op};
use crate::hash::HashSet;
use crate::ir::{Global, Globals, Ref, Traits, Type, View};

#[derive(Clone, Serialize)]
pub struct Resource {
    pub kind: &'static str,
    /// How the outside finds it, such as `set 0, binding 2`. Empty if its kind says all.
    pub slot: String,
    pub name: Option<String>,
}

pub fn resources(globals: &Globals, listing: &Listing) -> Vec<Resource> {
    let resource = |global: Global| {
        let ty = globals.type_of(global);
        let kind = match globals.storage_class(ty) {
            _ if globals.decoration(global, Decoration::SpecId).is_some() => {
                "specialization constant"
            }
            Some(StorageClass::Private) => return None,
            _ => globals.op(global).is_variable().then(|| memory_kind(globals, ty))?,
        };
        let name = variable_name(globals, listing, global.into()).map(str::to_owned);
        Some(Resource { kind, slot: slot(globals, global), name })
    };
    globals.all().filter_map(resource).collect()
}

/// Ids may have been renumbered, so resources are matched by kind and slot. Where several share
/// those and their names do not tell which has gone, it is listed without a name.
pub fn removed(before: &[Resource], after: &[Resource]) -> Vec<Resource> {
    let mut groups: BTreeMap<_, [Vec<&Resource>; 2]> = BTreeMap::new();
    for (side, resources) in [before, after].into_iter().enumerate() {
        for it in resources {
            // Shorter numbers sort first.
            groups.entry((it.kind, it.slot.len(), &it.slot)).or_default()[side].push(it);
        }
    }
    let mut removed = Vec::new();
    for [mut before, after] in groups.into_values() {
        let count = before.len().saturating_sub(after.len());
        let names: HashSet<_> = after.iter().filter_map(|it| it.name.as_ref()).collect();
        let unnamed = before.first().map(|&it| Resource { name: None, ..it.clone() });
        before.retain(|it| it.name.as_ref().is_none_or(|name| !names.contains(name)));
        if before.len() == count {
            removed.extend(before.into_iter().cloned());
        } else {
            removed.extend(std::iter::repeat_n(unnamed, count).flatten());
        }
    }
    removed
}

/// A block without an instance name goes by the name of its type.
pub fn variable_name<'l>(view: &impl View, listing: &'l Listing, variable: Ref) -> Option<&'l str> {
    let block = Some(element(view, view.type_of(variable)))
        .filter(|&ty| view.traits(ty).intersects(Traits::BLOCK | Traits::BUFFER_BLOCK));
    listing.name(view.inst(variable).id).or_else(|| listing.name(view.inst(block?).id))
}

/// What a variable or other root pointer of this type leads to.
pub fn memory_kind(view: &impl View, pointer_type: Type) -> &'static str {
    use StorageClass::*;
    let contents = element(view, pointer_type);
    match (view.storage_class(pointer_type), view.op(contents)) {
        (Some(Function), _) => "local",
        (Some(Private), _) => "private",
        (Some(Workgroup), _) => "workgroup",
        (Some(Input), _) => "input",
        (Some(Output), _) => "output",
        (Some(PushConstant), _) => "push constant",
        (Some(Uniform), _) if !view.traits(contents).contains(Traits::BUFFER_BLOCK) => {
            "uniform buffer"
        }
        (Some(Uniform | StorageBuffer | PhysicalStorageBuffer | CrossWorkgroup), _) => {
            "storage buffer"
        }
        (Some(Image), _) | (_, Op::TypeImage | Op::TypeSampledImage) => "image",
        (_, Op::TypeSampler) => "sampler",
        (_, Op::TypeAccelerationStructureKHR) => "acceleration structure",
        _ => "other",
    }
}

/// The type behind a pointer, without the arrays around it.
fn element(view: &impl View, pointer_type: Type) -> Type {
    const MOST_LEVELS: usize = 32;
    let is_array = |ty| matches!(view.op(ty), Op::TypeArray | Op::TypeRuntimeArray);
    let inner = |&ty: &Type| is_array(ty).then(|| view.arg(ty, 0));
    let levels = std::iter::successors(Some(view.pointee(pointer_type)), inner);
    levels.take(MOST_LEVELS).last().unwrap_or_default()
}

fn slot(globals: &Globals, global: Global) -> String {
    use Decoration::*;
    let value = |kind| globals.decoration(global, kind)?.first().copied();
    let numbered = [
        (DescriptorSet, "set"),
        (Binding, "binding"),
        (Location, "location"),
        (Component, "component"),
        (SpecId, "id"),
    ];
    let numbers =
        numbered.iter().filter_map(|&(kind, word)| Some(format!("{word} {}", value(kind)?)));
    let built_in = value(BuiltIn).and_then(|number| Enumeration::BuiltIn.find(number));
    numbers.chain(built_in.map(|entry| entry.name.to_owned())).collect::<Vec<_>>().join(", ")
}
