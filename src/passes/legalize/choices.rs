//! Traces the resources that control flow chooses back to their variables.
//!
//! SSA construction leaves a variable in memory if it would need a phi of resources. Here it may
//! make such phis. Choices (phis and selects) that feed one another form a web. If all that enters a
//! web comes from one global variable, the web becomes a choice of indices, and the resource is
//! taken from that variable afresh. A web of aggregates is split into webs of their parts.

use smallvec::SmallVec;

use super::{holds_resource, may_vary};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Draft, Editor, Intern, Local, Ref, View};
use crate::passes::resources::{Index, Path};
use crate::passes::simplify::{Work, simplify};
use crate::passes::{Context, dead, ssa};

/// Each round takes off one level of aggregates, or one web that feeds another.
const MOST_ROUNDS: usize = 16;
/// The most choices that splitting aggregates may add to a function.
const MOST_SPLITS: usize = 1 << 16;

pub fn resolve_resources(ed: &mut Editor, cx: &Context) {
    if !cx.features.is_shader() {
        return;
    }
    let holds_copy = |&v: &Local| holds_resource(ed, ed.pointee(ed.type_of(v)));
    let variables: Vec<Local> = ed.variables().filter(holds_copy).collect();
    let features = cx.features.choosing_resources();
    let unlimited = Context { features: &features, argument: Some("0"), ..*cx };
    let (mut seen, mut room) = (ed.revision(), MOST_SPLITS);
    ssa::promote_only(ed, &unlimited, &variables);
    for round in 0..MOST_ROUNDS {
        if std::mem::replace(&mut seen, ed.revision()) != ed.revision() {
            simplify(ed, cx, Work::RULES);
            dead::remove_dead_code(ed, cx);
        } else if round > 0 {
            break;
        }
        for web in Web::all(ed, cx) {
            web.resolve(ed).or_else(|| web.split(ed, &mut room));
        }
        ed.resolve_uses();
    }
    for inst in ed.locals().collect::<Vec<_>>() {
        match ed.op(inst) {
            Op::CompositeExtract => load_part_alone(ed, inst),
            Op::ImageTexelPointer => point_at_image(ed, inst),
            _ => None,
        };
    }
}

/// Lets each `OpImageTexelPointer` into a copy of an image name the image itself, so that the copy
/// is no more than loaded and stored. [`resolve_resources`] gives it a pointer again.
pub fn load_texel_images(ed: &mut Editor, _: &Context) {
    let is_texel_pointer = |&inst: &Local| ed.op(inst) == Op::ImageTexelPointer;
    for inst in ed.locals().filter(is_texel_pointer).collect::<Vec<_>>() {
        let pointer = ed.arg(inst, 0);
        let ty = ed.type_of(pointer);
        if matches!(ed.storage_class(ty), Some(StorageClass::Function | StorageClass::Private)) {
            let image = Draft::new(Op::Load, ed.pointee(ty), std::slice::from_ref(&pointer));
            let image = ed.insert_before(inst, image);
            ed.set_arg(inst, 0, image);
        }
    }
}

fn point_at_image(ed: &mut Editor, inst: Local) -> Option<()> {
    let image = Path::of(ed, ed.resolve(ed.arg(inst, 0))).filter(|path| path.is_loaded)?;
    let pointer = Path { is_loaded: false, ..image }.build(ed, inst);
    ed.set_arg(inst, 0, pointer);
    Some(())
}

/// Drivers take a handle from its variable, not from a loaded array of them.
fn load_part_alone(ed: &mut Editor, extract: Local) -> Option<()> {
    ed.resolve_args(extract);
    let path = Path::of(ed, extract.into()).filter(|_| holds_resource(ed, ed.type_of(extract)))?;
    let value = path.build(ed, extract);
    ed.replace(extract, value);
    Some(())
}

/// The places among a choice's arguments of the values that it chooses from.
fn alternatives(ed: &Editor, choice: Local) -> impl Iterator<Item = usize> + use<> {
    let (first, step) = if ed.op(choice) == Op::Phi { (0, 2) } else { (1, 1) };
    (first..ed.args(choice).len()).step_by(step)
}

/// Where the instructions that stand for a choice go.
fn place_after(ed: &Editor, choice: Local) -> Local {
    match ed.block_of(choice) {
        Some(block) if ed.op(choice) == Op::Phi => ed.after_phis(block),
        _ => ed.next(choice),
    }
}

/// Where what a choice needs for one of its alternatives is computed.
fn place_before(ed: &Editor, choice: Local, alternative: usize) -> Local {
    ed.arg(choice, alternative + 1).block().map_or(choice, |from| ed.terminator(from))
}

struct Web(Vec<Local>);

impl Web {
    fn all(ed: &Editor, cx: &Context) -> Vec<Self> {
        let is_choice = |&inst: &Local| {
            let ty = ed.type_of(inst);
            matches!(ed.op(inst), Op::Phi | Op::Select)
                && holds_resource(ed, ty)
                && !may_vary(ed, cx.features, ty)
        };
        let (mut webs, mut seen) = (Vec::new(), HashSet::default());
        for first in ed.locals().filter(is_choice) {
            let users = cx.users(ed);
            let (mut web, mut pending) = (Vec::new(), vec![first]);
            while let Some(choice) = pending.pop() {
                if seen.insert(choice) {
                    let operands = ed.args(choice).iter().filter_map(|arg| arg.local());
                    let neighbours = operands.chain(users.of_value(choice).iter().copied());
                    pending.extend(neighbours.filter(is_choice));
                    web.push(choice);
                }
            }
            webs.extend((!web.is_empty()).then_some(Self(web)));
        }
        webs
    }

    /// The path of each value that enters the web, and the first of them, if all share their root.
    fn sources(&self, ed: &Editor) -> Option<(Path, HashMap<Ref, Path>)> {
        let members: HashSet<Ref> = self.0.iter().map(|&choice| choice.into()).collect();
        let (mut model, mut sources) = (None, HashMap::default());
        let values = self.0.iter().flat_map(|&c| alternatives(ed, c).map(move |at| ed.arg(c, at)));
        for value in values.filter(|value| !members.contains(value) && !ed.is_undef(*value)) {
            let path = Path::of(ed, value)?;
            let model: &mut Path = model.get_or_insert_with(|| path.clone());
            ((model.root, model.indices.len()) == (path.root, path.indices.len())).then_some(())?;
            if !path.decorations.is_empty() {
                model.decorations = path.decorations;
            }
            sources.insert(value, path);
        }
        Some((model?, sources))
    }

    fn resolve(&self, ed: &mut Editor) -> Option<()> {
        let (model, sources) = self.sources(ed)?;
        // The levels at which the sources differ, none of which may pick the member of a struct.
        let mut varying = SmallVec::<[usize; 4]>::new();
        let mut ty = ed.pointee(ed.type_of(model.root));
        for (level, index) in model.indices.iter().enumerate() {
            let constant = index.constant(ed);
            if constant.is_none()
                || sources.values().any(|p| p.indices[level].constant(ed) != constant)
            {
                (ed.op(ty) != Op::TypeStruct).then_some(())?;
                varying.push(level);
            }
            ty = ed.part_type(ty, constant.unwrap_or(0));
        }

        let mut paths = vec![model; self.0.len()];
        let uint = ed.int_type(32, false);
        for level in varying {
            let indices = self.mirror(ed, uint, |ed, value, anchor| match sources.get(&value) {
                Some(source) => source.indices[level].as_uint(ed, anchor),
                None => ed.uint(0),
            });
            paths
                .iter_mut()
                .zip(indices)
                .for_each(|(path, id)| path.indices[level] = Index::Id(id));
        }
        for (&choice, path) in self.0.iter().zip(paths) {
            let value = path.build(ed, place_after(ed, choice));
            ed.replace(choice, value);
        }
        Some(())
    }

    fn split(&self, ed: &mut Editor, room: &mut usize) -> Option<()> {
        let ty = ed.type_of(self.0[0]);
        let count = ed.part_count(ty)?;
        *room = room.checked_sub(count as usize * self.0.len())?;
        let mut parts = vec![Vec::new(); self.0.len()];
        for index in 0..count {
            let part_type = ed.part_type(ty, index);
            let choices = self.mirror(ed, part_type, |ed, whole, anchor| {
                let (whole, path) = ([whole], [index]);
                let extract = Draft::new(Op::CompositeExtract, part_type, &whole).literals(&path);
                ed.insert_before(anchor, extract).into()
            });
            parts.iter_mut().zip(choices).for_each(|(parts, choice)| parts.push(choice));
        }
        for (&choice, parts) in self.0.iter().zip(parts) {
            let anchor = place_after(ed, choice);
            let whole = ed.insert_before(anchor, Draft::new(Op::CompositeConstruct, ty, &parts));
            ed.replace(choice, whole);
        }
        Some(())
    }

    /// Makes a web of the same form that chooses what `derive` makes of each entering value.
    fn mirror(
        &self,
        ed: &mut Editor,
        ty: Ref,
        mut derive: impl FnMut(&mut Editor, Ref, Local) -> Ref,
    ) -> Vec<Ref> {
        let mut twins = HashMap::<Ref, Local>::default();
        for &choice in &self.0 {
            let (op, args) = (ed.op(choice), ed.args(choice).to_vec());
            let twin = ed.insert_before(choice, Draft::new(op, ty, &args));
            twins.insert(choice.into(), twin);
        }
        for &choice in &self.0 {
            let twin = twins[&choice.into()];
            for at in alternatives(ed, choice) {
                let (value, anchor) = (ed.arg(choice, at), place_before(ed, twin, at));
                let derived =
                    twins.get(&value).map_or_else(|| derive(ed, value, anchor), |&t| t.into());
                ed.set_arg(twin, at, derived);
            }
        }
        self.0.iter().map(|&choice| twins[&choice.into()].into()).collect()
    }
}
