//! Traces the resources that control flow chooses back to their variables.
//!
//! Choices (phis and selects) that feed one another form a web. If all that enters a web comes from
//! one global variable, the web becomes a choice of indices, and the resource is taken from that
//! variable afresh. If there are several variables, it also becomes a choice of their numbers, on
//! which each use branches. A web of aggregates is split into webs of their parts.

use super::arms::{Choice, Choices, use_on_each_arm};
use super::is_choice;
use crate::grammar::Op;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Draft, Editor, Global, Intern, Local, Ref, View};
use crate::passes::Context;
use crate::passes::resources::{Index, Path};

/// Resolves the webs that need no branch. `room` is how many more choices splitting may add.
pub fn index_or_split(ed: &mut Editor, cx: &Context, room: &mut usize) {
    for web in Web::all(ed, cx) {
        match web.sources(ed).as_deref() {
            Some([only]) => {
                for (&choice, path) in web.0.iter().zip(web.paths(ed, only)) {
                    let value = path.build(ed, place_after(ed, choice));
                    ed.replace(choice, value);
                }
            }
            _ => _ = web.split(ed, room),
        }
    }
}

/// Resolves the webs of several variables. `room` is how many more arms the function may gain.
pub fn branch_at_uses(ed: &mut Editor, cx: &Context, room: &mut u32) {
    let mut numbered = Numbered::default();
    for web in Web::all(ed, cx) {
        if let Some(sources) = web.sources(ed)
            && let Some(left) = room.checked_sub((sources.len() * web.0.len()) as u32)
        {
            *room = left;
            numbered.add(ed, &web, &sources);
        }
    }
    use_on_each_arm(ed, cx, &numbered, room);
}

/// For each choice, the number of the variable that it takes, and its path into each variable.
#[derive(Default)]
struct Numbered(HashMap<Local, (Ref, Vec<Path>)>);

impl Numbered {
    fn add(&mut self, ed: &mut Editor, web: &Web, sources: &[Source]) {
        let numbered = (0..).zip(sources);
        let numbers: HashMap<Ref, u32> =
            numbered.flat_map(|(n, it)| it.paths.keys().map(move |&value| (value, n))).collect();
        let uint = ed.int_type(32, false);
        let selectors =
            web.mirror(ed, uint, |ed, value, _| ed.uint(numbers.get(&value).copied().unwrap_or(0)));
        let paths: Vec<Vec<Path>> = sources.iter().map(|source| web.paths(ed, source)).collect();
        for (at, (&choice, selector)) in web.0.iter().zip(selectors).enumerate() {
            self.0.insert(choice, (selector, paths.iter().map(|it| it[at].clone()).collect()));
        }
    }
}

impl Choices for Numbered {
    fn find(&self, _: &Editor, value: Local) -> Option<Choice> {
        let (selector, paths) = self.0.get(&value)?;
        Some(Choice { value, selector: *selector, count: paths.len() as u32 })
    }

    fn build(&self, ed: &mut Editor, choice: Choice, alternative: u32, anchor: Local) -> Ref {
        self.0[&choice.value].1[alternative as usize].build(ed, anchor)
    }
}

/// The values that enter a web from one variable, by paths that differ only in indices of arrays.
struct Source {
    model: Path,
    paths: HashMap<Ref, Path>,
}

/// A path's variable, and the index at each level that picks the member of a struct.
fn members_on(ed: &Editor, path: &Path) -> (Global, Vec<Option<u32>>) {
    let mut ty = ed.pointee(ed.type_of(path.root));
    let member = |index: &Index| {
        let member = index.constant(ed).filter(|_| ed.op(ty) == Op::TypeStruct);
        ty = ed.part_type(ty, member.unwrap_or(0));
        member
    };
    (path.root, path.indices.iter().map(member).collect())
}

/// The places among a choice's arguments of the values that it chooses from.
fn alternatives(ed: &Editor, choice: Local) -> impl Iterator<Item = usize> + use<> {
    let (first, step) = if ed.op(choice) == Op::Phi { (0, 2) } else { (1, 1) };
    (first..ed.inst(choice).arg_count()).step_by(step)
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
        let is_choice = |&inst: &Local| is_choice(ed, cx.features, inst);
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

    /// `None` unless each value that enters the web has a path. A function that ends without
    /// returning a resource returns a null one, which like an undefined one may stand for any.
    fn sources(&self, ed: &Editor) -> Option<Vec<Source>> {
        let members: HashSet<Ref> = self.0.iter().map(|&choice| choice.into()).collect();
        let enters = |value: &Ref| {
            !members.contains(value) && !matches!(ed.op(*value), Op::Undef | Op::ConstantNull)
        };
        let (mut sources, mut places) = (Vec::new(), HashMap::default());
        let values = self.0.iter().flat_map(|&c| alternatives(ed, c).map(move |at| ed.arg(c, at)));
        for value in values.filter(enters) {
            let path = Path::of(ed, value)?;
            let place = *places.entry(members_on(ed, &path)).or_insert_with(|| {
                sources.push(Source { model: path.clone(), paths: HashMap::default() });
                sources.len() - 1
            });
            if !path.decorations.is_empty() {
                sources[place].model.decorations = path.decorations;
            }
            sources[place].paths.insert(value, path);
        }
        (!sources.is_empty()).then_some(sources)
    }

    /// For each choice, its path when it takes from this source. Indices that differ are chosen.
    fn paths(&self, ed: &mut Editor, source: &Source) -> Vec<Path> {
        let mut paths = vec![source.model.clone(); self.0.len()];
        for (level, index) in source.model.indices.iter().enumerate() {
            let constant = index.constant(ed);
            let is_same = |path: &Path| path.indices[level].constant(ed) == constant;
            if constant.is_some() && source.paths.values().all(is_same) {
                continue;
            }
            let uint = ed.int_type(32, false);
            let chosen =
                self.mirror(ed, uint, |ed, value, anchor| match source.paths.get(&value) {
                    Some(path) => path.indices[level].as_uint(ed, anchor),
                    None => ed.uint(0),
                });
            paths.iter_mut().zip(chosen).for_each(|(path, id)| path.indices[level] = Index::Id(id));
        }
        paths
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
