//! Turns the images at given bindings into combined image samplers.
//!
//! A sampler at the same binding is absorbed, so it may be paired with that image alone. Every other
//! use of the image takes it out of the pair.

use super::survey::Survey;
use super::{Path, Slot, array_like, contents, element, layers, resources, retire, set_contents};
use crate::grammar::Op;
use crate::grammar::spirv::Dim;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Draft, Editor, Global, Globals, Intern, Local, Module, Ref, Traits, Type, View};
use crate::passes::Refusal;

/// Reads pairs of the form `SET:BINDING`, with spaces between them.
pub fn parse_slots(text: &str) -> Result<Vec<Slot>, String> {
    let parse = |pair: &str| {
        let (set, binding) = pair.split_once(':')?;
        Some(Slot { set: set.parse().ok()?, binding: binding.parse().ok()? })
    };
    let pairs = text.split_whitespace();
    pairs.map(|pair| parse(pair).ok_or_else(|| format!("`{pair}` is not SET:BINDING"))).collect()
}

pub fn convert_to_sampled_images(module: &mut Module, slots: &[Slot]) -> Result<(), Refusal> {
    let globals = &module.globals;
    let holding = |op| -> Vec<(Global, Slot)> {
        let holds = |variable| globals.op(element(globals, contents(globals, variable))) == op;
        resources(globals).filter(|&(v, slot)| slots.contains(&slot) && holds(v)).collect()
    };
    let (images, samplers) = (holding(Op::TypeImage), holding(Op::TypeSampler));
    let image_slots: HashSet<Slot> = images.iter().map(|&(_, slot)| slot).collect();
    if let Some((_, slot)) = samplers.iter().find(|(_, slot)| !image_slots.contains(slot)) {
        return Err(slot.refusal("is a sampler with no image to combine it with"));
    }
    let dimensions = |variable| layers(globals, contents(globals, variable)).count() - 1;
    // With one level more than there are, every pointer and handle is shallow.
    let sampler_levels = samplers.iter().map(|&(v, _)| (v, dimensions(v) + 1)).collect();

    for &(image, slot) in &images {
        let globals = &mut module.globals;
        let mut arrays: Vec<Type> = layers(globals, contents(globals, image)).collect();
        let image_type = arrays.pop().unwrap_or_default();
        if !can_be_sampled(globals, image_type) {
            return Err(slot.refusal("is an image that cannot be sampled"));
        }
        let pair = globals.intern(Draft::untyped(Op::TypeSampledImage, &[image_type]));
        let new = arrays.into_iter().rfold(pair, |row, array| array_like(globals, array, row));
        set_contents(globals, image, new);
    }
    let converted = Converted(images.into_iter().collect());
    for index in 0..module.functions.len() {
        module.edit(index, |ed| converted.rewrite(ed))?;
    }

    let survey = Survey::of(module, &sampler_levels);
    if let Some(&(sampler, _)) = survey.obstacles.first() {
        let slot = Slot::of(&module.globals, sampler).unwrap_or_default();
        return Err(slot.refusal("is a sampler that is also used without its image"));
    }
    survey.rewrite(module, |_, _, _| {});
    retire(module, &samplers.into_iter().map(|(sampler, _)| (sampler, Vec::new())).collect());
    Ok(())
}

fn can_be_sampled(globals: &Globals, image: Type) -> bool {
    const STORAGE_ONLY: u32 = 2;
    let &[dim, _, _, _, sampled, ..] = globals.literals(image) else { return false };
    sampled != STORAGE_ONLY && dim != Dim::DimBuffer as u32
}

/// The variables that now hold pairs.
struct Converted(HashMap<Global, Slot>);

impl Converted {
    fn path(&self, ed: &Editor, value: Ref) -> Option<(Path, Slot)> {
        let path = Path::of(ed, value)?;
        let slot = *self.0.get(&path.root)?;
        Some((path, slot))
    }

    fn rewrite(&self, ed: &mut Editor) -> Result<(), Refusal> {
        let is_link = |&inst: &Local| self.path(ed, inst.into()).is_some();
        let (links, users): (Vec<Local>, Vec<Local>) = ed.locals().partition(is_link);
        // The new pairs lead to the same variables, so the uses are listed before any is made.
        let mut uses = Vec::new();
        for user in users {
            let paths = ed.args(user).iter().map(|&arg| self.path(ed, arg)).enumerate();
            uses.extend(paths.filter_map(|(index, path)| Some((user, index, path?))));
        }
        for (user, index, (path, slot)) in uses {
            let (op, image_type) = (ed.op(user), ed.type_of(ed.arg(user, index)));
            if ed.op(image_type) != Op::TypeImage || op == Op::Phi {
                return Err(slot.refusal(format!("cannot be followed through Op{}", op.name())));
            }
            if op == Op::SampledImage && is_own_sampler(ed, ed.arg(user, 1), &path, slot) {
                let is_marked = ed.traits(user).contains(Traits::NON_UNIFORM);
                let decorations =
                    if is_marked { ed.inst(user).decorations } else { path.decorations };
                let pair = Path { decorations, ..path }.build(ed, user);
                ed.replace(user, pair);
                continue;
            }
            let args = [path.build(ed, user)];
            let image = Draft::new(Op::Image, image_type, &args).decorated(path.decorations);
            let image = ed.insert_before(user, image);
            ed.set_arg(user, index, image);
        }
        links.into_iter().for_each(|link| ed.remove(link));
        Ok(())
    }
}

/// Whether the sampler is the one that is bound along with the image.
fn is_own_sampler(ed: &Editor, sampler: Ref, image: &Path, slot: Slot) -> bool {
    Path::of(ed, sampler).is_some_and(|sampler| {
        let mut indices = sampler.indices.iter().zip(&image.indices);
        Slot::of(ed.globals(), sampler.root) == Some(slot)
            && indices
                .all(|(a, b)| a == b || a.constant(ed).is_some_and(|a| Some(a) == b.constant(ed)))
    })
}
