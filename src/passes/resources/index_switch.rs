//! Turns each use of a descriptor array with a variable index into a switch over its elements.
//!
//! No phi may choose a pointer or a handle, so the switch goes around the instruction that consumes
//! one, such as a load, a store or a sample. Each case derives the pointer or handle anew with a
//! constant index, and does the consumer's work. An index that is out of range does nothing and
//! gives zero. An array without a fixed length is left alone.

use super::{Index, Path, contents, is_descriptor, is_opaque};
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Block, Decorations, Draft, Editor, Intern, Local, Merge, Module, Origin};
use crate::ir::{Ref, Type, View};
use crate::passes::control::{remove_unreachable, split_block};
use crate::passes::{Context, ModuleContext, Refusal};

/// The most cases that are added to one function. A switch can have a few more.
const MOST_CASES: u32 = 16_000;

/// A variable index into an array of descriptors.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Selector {
    index: Ref,
    length: u32,
}

/// The pointers and handles that depend on a selector, each with its place in an order in which
/// operands come first.
#[derive(Default)]
struct Derived(HashMap<Local, (usize, Selector)>);

pub fn switch_on_descriptor_indices(
    module: &mut Module,
    cx: &ModuleContext,
) -> Result<(), Refusal> {
    let mut outcome = Ok(());
    cx.edit_each(module, |ed, cx| outcome = outcome.clone().and_then(|()| switch_in(ed, cx)));
    outcome
}

fn switch_in(ed: &mut Editor, cx: &Context) -> Result<(), Refusal> {
    if !ed.locals().any(|inst| selectors(ed, inst).next().is_some()) {
        return Ok(());
    }
    remove_unreachable(ed, cx);
    ed.resolve_uses();
    let mut derived = Derived::default();
    let mut pending: Vec<Local> = cx.cfg(ed).order().iter().flat_map(|&b| ed.insts(b)).collect();
    pending.iter().for_each(|&inst| derived.note(ed, inst));
    let mut room = MOST_CASES;
    // From the bottom up, so that no instruction moves to a new block twice.
    while let Some(consumer) = pending.pop() {
        let selector = derived.selector_of(ed, consumer).filter(|_| !is_link(ed, consumer));
        let Some(selector) = selector else { continue };
        if ed.op(consumer) == Op::Phi
            || ed.terminator(block_of(ed, consumer)) == consumer
            || (has_value(ed, consumer) && !cx.features.can_choose(ed, ed.type_of(consumer)))
        {
            let cause = "no phi can choose what it makes of a descriptor with a variable index";
            return Err(Refusal::at(ed, consumer, cause));
        }
        let too_many = || Refusal::at(ed, consumer, "the switches would have too many cases");
        room = room.checked_sub(selector.length).ok_or_else(too_many)?;
        // A copy may still depend on another selector.
        pending.extend(switch_around(ed, &mut derived, consumer, selector)?);
    }
    derived.0.into_keys().for_each(|link| ed.remove(link));
    Ok(())
}

fn block_of(ed: &Editor, inst: Local) -> Block {
    ed.block_of(inst).expect("it is live")
}

fn has_value(ed: &Editor, inst: Local) -> bool {
    !matches!(ed.op(ed.type_of(inst)), Op::Nop | Op::TypeVoid)
}

/// Whether the instruction only makes a pointer or a handle, and so can be repeated anywhere below.
fn is_link(ed: &Editor, inst: Local) -> bool {
    let ty = ed.type_of(inst);
    match ed.op(inst) {
        Op::Load | Op::CompositeExtract => ed.holds(ty, |part| is_opaque(ed, part)),
        Op::CopyObject | Op::SampledImage | Op::Image | Op::ImageTexelPointer => true,
        op => op.is_access_chain(),
    }
}

/// The selectors among an access chain's own indices, each with its place in the arguments.
fn selectors(ed: &Editor, chain: Local) -> impl Iterator<Item = (usize, Selector)> + use<> {
    let mut found = Vec::new();
    let path = ed.op(chain).is_access_chain().then(|| Path::of(ed, chain.into())).flatten();
    if let Some(Path { root, indices, .. }) = path
        && let mut ty = contents(ed, root)
        && ed.decoration(root, Decoration::DescriptorSet).is_some()
    {
        let inherited = indices.len() + 1 - ed.args(chain).len();
        for (level, index) in indices.into_iter().enumerate() {
            if is_descriptor(ed, ty) {
                break;
            }
            let constant = index.constant(ed);
            if let (Index::Id(index), None, Some(length)) = (index, constant, ed.part_count(ty))
                && level >= inherited
            {
                found.push((level - inherited + 1, Selector { index, length }));
            }
            ty = ed.part_type(ty, constant.unwrap_or(0));
        }
    }
    found.into_iter()
}

impl Derived {
    /// The instruction's operands must have been noted.
    fn note(&mut self, ed: &Editor, inst: Local) {
        if let Some(selector) = self.selector_of(ed, inst).filter(|_| is_link(ed, inst)) {
            self.0.insert(inst, (self.0.len(), selector));
        }
    }

    fn operands_of(&self, ed: &Editor, inst: Local) -> impl Iterator<Item = Local> {
        ed.args(inst).iter().filter_map(|arg| arg.local()).filter(|arg| self.0.contains_key(arg))
    }

    /// One of the selectors that the instruction depends on.
    fn selector_of(&self, ed: &Editor, inst: Local) -> Option<Selector> {
        let inherited = self.operands_of(ed, inst).next().map(|link| self.0[&link].1);
        inherited.or_else(|| Some(selectors(ed, inst).next()?.1))
    }

    /// The links that lead to the consumer, operands first.
    fn links_to(&self, ed: &Editor, consumer: Local) -> Vec<Local> {
        let (mut seen, mut pending) = (HashSet::default(), vec![consumer]);
        while let Some(inst) = pending.pop() {
            pending.extend(self.operands_of(ed, inst).filter(|&link| seen.insert(link)));
        }
        let mut links: Vec<Local> = seen.into_iter().collect();
        links.sort_unstable_by_key(|link| self.0[link].0);
        links
    }
}

/// Puts a switch in the consumer's place, and returns the copy of the consumer in each case.
fn switch_around(
    ed: &mut Editor,
    derived: &mut Derived,
    consumer: Local,
    selector: Selector,
) -> Result<Vec<Local>, Refusal> {
    leave_loop_header(ed, consumer)?;
    let (header, location) = (block_of(ed, consumer), ed.location(consumer));
    let index = Index::Id(selector.index).as_uint(ed, consumer);
    let join = split_block(ed, header, consumer);
    let outer = ed.merge(header);
    ed.set_merge(join, outer);
    ed.set_merge(header, Some(Merge::selection(join)));

    let mut originals = derived.links_to(ed, consumer);
    originals.push(consumer);
    let (mut switch, mut cases) = (vec![index, join.into()], Vec::new());
    for element in 0..selector.length {
        let case = ed.add_block(0);
        let mut copies = HashMap::<Ref, Local>::default();
        for &original in &originals {
            let origin = ed.origin(original);
            let copy = ed.with_copy(original, |ed, draft| ed.append(case, draft, origin));
            ed.map_args(copy, |arg| copies.get(&arg).map_or(arg, |&copy| copy.into()));
            for (place, _) in selectors(ed, original).filter(|&(_, it)| it == selector) {
                let constant = ed.uint(element);
                ed.set_arg(copy, place, constant);
            }
            derived.note(ed, copy);
            copies.insert(original.into(), copy);
        }
        ed.append_branch(case, join, location);
        switch.push(case.into());
        cases.push((copies[&consumer.into()], case));
    }
    let elements: Vec<u32> = (0..selector.length).collect();
    let switch = Draft::untyped(Op::Switch, &switch).literals(&elements);
    ed.append(header, switch, Origin { id: 0, location });

    if has_value(ed, consumer) {
        let (ty, marks) = (ed.type_of(consumer), Decorations::marks(ed.traits(consumer)));
        let mut incoming = vec![zero(ed, ty), header.into()];
        incoming.extend(cases.iter().flat_map(|&(copy, case)| [copy.into(), Ref::from(case)]));
        ed.rewrite(consumer, Draft::new(Op::Phi, ty, &incoming).decorated(marks));
    } else {
        ed.remove(consumer);
    }
    Ok(cases.into_iter().map(|(copy, _)| copy).collect())
}

/// A pointer to physical storage has no null constant.
fn zero(ed: &mut Editor, ty: Type) -> Ref {
    if ed.holds(ty, |part| ed.storage_class(part).is_some()) { ed.undef(ty) } else { ed.null(ty) }
}

/// A block heads one construct at most, so the code of a loop's header moves to a block below it.
fn leave_loop_header(ed: &mut Editor, consumer: Local) -> Result<(), Refusal> {
    let header = block_of(ed, consumer);
    let Some(mut merge) = ed.merge(header).filter(|merge| merge.is_loop()) else { return Ok(()) };
    let is_exit = |target| target == merge.block || Some(target) == merge.continue_target;
    if ed.targets(header).filter(|&target| !is_exit(target)).count() > 1 {
        return Err(Refusal::at(
            ed,
            consumer,
            "it is in a loop header that also heads a selection",
        ));
    }
    let (first, location) = (ed.after_phis(header), ed.location(consumer));
    let body = split_block(ed, header, first);
    ed.append_branch(header, body, location);
    if merge.continue_target == Some(header) {
        merge.continue_target = Some(body);
        ed.set_merge(header, Some(merge));
    }
    Ok(())
}
