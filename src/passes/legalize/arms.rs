//! Turns the use of a resource that is chosen at run time into a branch with a use on each arm.
//!
//! The use is an instruction that does more than derive one pointer or handle from another. Each arm
//! makes its own resource, derives from it what the use needs, and repeats the use. A phi gathers
//! the results. The choice itself is left for dead code elimination.

use bumpalo::collections::Vec as BumpVec;
use smallvec::SmallVec;

use super::holds_resource;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};
use crate::ir::{
    Block, Decorations, Draft, Editor, Intern, Local, Merge, Origin, Ref, Traits, View,
};
use crate::passes::Context;
use crate::passes::control::split_block;
use crate::passes::resources::Index;

/// Longer derivations are not followed.
const MOST_LINKS: u32 = 32;
/// The most arms that one use gets.
const MOST_ARMS: u32 = 1 << 12;

/// A value that is the first, second and so on of `count` alternatives, as `selector` says.
#[derive(Clone, Copy)]
pub struct Choice {
    pub value: Local,
    pub selector: Ref,
    pub count: u32,
}

pub trait Choices {
    fn find(&self, ed: &Editor, value: Local) -> Option<Choice>;

    /// Makes one alternative of a choice before `anchor`.
    fn build(&self, ed: &mut Editor, choice: Choice, alternative: u32, anchor: Local) -> Ref;

    /// Whether the module is legal with the choice, so that a use may stay as it is.
    fn is_legal(&self) -> bool {
        false
    }
}

/// `room` is how many more arms the function may gain. A use that does not fit stays as it is.
pub fn use_on_each_arm(ed: &mut Editor, cx: &Context, choices: &impl Choices, room: &mut u32) {
    if !ed.locals().any(|inst| choices.find(ed, inst).is_some()) {
        return;
    }
    // Taking the uses from the last to the first splits each block in linear time.
    let mut pending = BumpVec::new_in(cx.scratch);
    pending.extend(cx.cfg(ed).order().iter().flat_map(|&block| ed.insts(block)));
    while let Some(user) = pending.pop() {
        let choice = ed.args(user).iter().find_map(|&arg| behind(ed, choices, arg, MOST_LINKS));
        if let Some(choice) = choice.filter(|it| (1..=MOST_ARMS.min(*room)).contains(&it.count))
            && can_repeat(ed, cx, user)
        {
            if choices.is_legal() && needs_whole_quad(ed, user) {
                cx.limit_reached("a sample with derivatives keeps its NonUniform index".to_owned());
                continue;
            }
            *room -= choice.count;
            // A copy may still use another choice.
            pending.extend(branch(ed, choices, choice, user));
        }
    }
    ed.resolve_uses();
}

/// Whether it takes derivatives, which are undefined once its quad is spread over the arms.
fn needs_whole_quad(ed: &Editor, user: Local) -> bool {
    let it = ed.local(user);
    it.effect == Effect::Derivative
        && it.resolved_args().any(|arg| ed.traits(arg).contains(Traits::NON_UNIFORM))
}

/// Whether the instruction only makes a pointer or a handle of others, and can do so anywhere.
fn is_derived(ed: &Editor, inst: Local) -> bool {
    use Op::{CompositeExtract, CopyObject, Image, ImageTexelPointer, Load, SampledImage};
    let may_derive = match ed.op(inst) {
        Load => {
            let pointer = ed.arg(inst, 0);
            ed.storage_class(ed.type_of(pointer)) == Some(StorageClass::UniformConstant)
        }
        CompositeExtract | CopyObject | Image | ImageTexelPointer | SampledImage => true,
        op => op.is_access_chain(),
    };
    may_derive && holds_resource(ed, ed.type_of(inst))
}

/// The choice that the value is, or is derived from.
fn behind(ed: &Editor, choices: &impl Choices, value: Ref, links: u32) -> Option<Choice> {
    let (value, links) = (ed.resolve(value).local()?, links.checked_sub(1)?);
    choices.find(ed, value).or_else(|| {
        let sources = if is_derived(ed, value) { ed.args(value) } else { &[] };
        sources.iter().find_map(|&source| behind(ed, choices, source, links))
    })
}

fn can_repeat(ed: &Editor, cx: &Context, user: Local) -> bool {
    let (op, ty) = (ed.op(user), ed.type_of(user));
    let Some(block) = ed.block_of(user) else { return false };
    // A loop's merge stays in its header, which leaves none for a branch between two inner blocks.
    let forks_in_loop = ed.merge(block).is_some_and(|merge| {
        let is_inner = |&to: &Block| to != merge.block && Some(to) != merge.continue_target;
        merge.is_loop() && ed.targets(block).filter(is_inner).count() > 1
    });
    let passes_resource_on = is_derived(ed, user) || (op != Op::Load && holds_resource(ed, ty));
    let can_split = op != Op::Phi && user != ed.terminator(block) && !forks_in_loop;
    can_split && !passes_resource_on && cx.features.computes_with(ed, ty)
}

/// Replaces the user by a copy on each arm, and returns the copies.
fn branch(ed: &mut Editor, choices: &impl Choices, choice: Choice, user: Local) -> Vec<Local> {
    let location = ed.location(user);
    let selector = Index::Id(choice.selector).as_uint(ed, user);
    let (head, join) = split_before(ed, user);
    let arms: Vec<Block> = (0..choice.count).map(|_| ed.add_block(0)).collect();
    let (mut copies, mut incoming) = (Vec::new(), Vec::new());
    for (alternative, &arm) in (0..).zip(&arms) {
        ed.append_branch(arm, join, location);
        let anchor = ed.terminator(arm);
        let value = choices.build(ed, choice, alternative, anchor);
        let copy =
            Substitution { old: choice.value, new: value, anchor }.repeat(ed, user, MOST_LINKS);
        incoming.extend([Ref::from(copy), arm.into()]);
        copies.push(copy);
    }
    append_switch(ed, head, selector, &arms, Origin { id: 0, location });
    ed.set_merge(head, Some(Merge::selection(join)));

    let ty = ed.type_of(user);
    if ty.is_none() || ed.op(ty) == Op::TypeVoid {
        ed.remove(user);
    } else {
        let phi = Draft::new(Op::Phi, ty, &incoming).decorated(Decorations::marks(ed.traits(user)));
        let phi = ed.add_phi(join, phi);
        ed.replace(user, phi);
    }
    copies
}

/// Returns a block that heads no construct and lacks a terminator, and the one that `inst` begins.
fn split_before(ed: &mut Editor, inst: Local) -> (Block, Block) {
    let mut head = ed.block_of(inst).expect("a user is in a block");
    if let Some(merge) = ed.merge(head).filter(|merge| merge.is_loop()) {
        let body = split_block(ed, head, inst);
        let location = ed.location(inst);
        ed.append_branch(head, body, location);
        ed.set_merge(head, Some(merge.map_blocks(|it| if it == head { body } else { it })));
        head = body;
    }
    let (merge, join) = (ed.merge(head), split_block(ed, head, inst));
    ed.set_merge(join, merge);
    (head, join)
}

/// The last arm also takes a selector that is out of range, for which the result is undefined.
fn append_switch(ed: &mut Editor, head: Block, selector: Ref, arms: &[Block], origin: Origin) {
    if let &[first, second] = arms {
        let (ty, operands) = (ed.bool_type(), [selector, ed.uint(0)]);
        let is_first = ed.append(head, Draft::new(Op::IEqual, ty, &operands), origin);
        let args = [is_first.into(), first.into(), second.into()];
        ed.append(head, Draft::untyped(Op::BranchConditional, &args), origin);
    } else if let Some((&last, cases)) = arms.split_last() {
        let targets = [last].into_iter().chain(cases.iter().copied()).map(Ref::from);
        let args: Vec<Ref> = [selector].into_iter().chain(targets).collect();
        let literals: Vec<u32> = (0..cases.len() as u32).collect();
        ed.append(head, Draft::untyped(Op::Switch, &args).literals(&literals), origin);
    }
}

struct Substitution {
    old: Local,
    new: Ref,
    anchor: Local,
}

impl Substitution {
    /// Copies the instruction with the pointers and handles that it derives from others.
    fn repeat(&self, ed: &mut Editor, inst: Local, links: u32) -> Local {
        let mut args: SmallVec<[Ref; 8]> = ed.local(inst).resolved_args().collect();
        for arg in &mut args {
            match arg.local() {
                Some(value) if value == self.old => *arg = self.new,
                Some(value) if links > 0 && is_derived(ed, value) => {
                    *arg = self.repeat(ed, value, links - 1).into();
                }
                _ => {}
            }
        }
        ed.with_copy(inst, |ed, draft| {
            ed.insert_before(self.anchor, Draft { args: &args, ..draft })
        })
    }
}
