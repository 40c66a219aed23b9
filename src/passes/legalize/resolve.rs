//! Traces each use of a resource back to one variable, by the cheapest means that works.

use super::arms::use_on_each_arm;
use super::indices::Arrays;
use super::{ARMS_IN_A_FUNCTION, choices, holds_resource, is_logical_pointer, loops};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Draft, Editor, Local, View};
use crate::passes::resources::Path;
use crate::passes::{Context, PassId, ssa};

/// Each round takes off one level of aggregates or of loops, or one choice that feeds another.
const MOST_ROUNDS: usize = 48;
/// The most choices that splitting aggregates may add to a function.
const MOST_SPLITS: usize = 1 << 16;

pub fn resolve_resources(ed: &mut Editor, cx: &Context) {
    if !cx.features.is_shader() {
        return;
    }
    let features = cx.features.choosing_resources();
    let choosing = Context { features: &features, ..*cx };
    let (mut splits, mut arms) = (MOST_SPLITS, ARMS_IN_A_FUNCTION);
    for _ in 0..MOST_ROUNDS {
        let has_changed = changes(ed, |ed| promote_copies(ed, &choosing))
            || changes(ed, undo_casts)
            || changes(ed, |ed| choices::index_or_split(ed, cx, &mut splits))
            || changes(ed, |ed| loops::unroll_for_constants(ed, &choosing))
            || changes(ed, |ed| choices::branch_at_uses(ed, cx, &mut arms))
            || changes(ed, |ed| use_on_each_arm(ed, cx, &Arrays::Illegal, &mut arms));
        if !has_changed {
            break;
        }
        clean_up(ed, cx);
    }
    for inst in ed.locals().collect::<Vec<_>>() {
        match ed.op(inst) {
            Op::CompositeExtract => load_part_alone(ed, inst),
            Op::ImageTexelPointer => point_at_image(ed, inst),
            _ => None,
        };
    }
}

fn changes(ed: &mut Editor, step: impl FnOnce(&mut Editor)) -> bool {
    let revision = ed.code_revision();
    step(ed);
    ed.resolve_uses();
    ed.code_revision() != revision
}

fn promote_copies(ed: &mut Editor, cx: &Context) {
    let holds_copy = |&v: &Local| holds_resource(ed, ed.pointee(ed.type_of(v)));
    let variables: Vec<Local> = ed.variables().filter(holds_copy).collect();
    ssa::promote_only(ed, cx, &variables, ssa::SplitLimit::NONE);
}

/// DXC may pass a buffer's pointer through a member that has the type of its contents. Folding then
/// leaves a cast to that type, whose users want the pointer.
fn undo_casts(ed: &mut Editor) {
    for cast in ed.locals_where(|head| head.op == Op::Bitcast).collect::<Vec<_>>() {
        let pointer = ed.arg(cast, 0);
        let ty = ed.type_of(pointer);
        if is_logical_pointer(ed, ty) && ed.pointee(ty) == ed.type_of(cast) {
            ed.rewrite(cast, Draft::new(Op::CopyObject, ty, &[pointer]));
        }
    }
}

/// Folds the indices that have become constant, and then what is read through them.
fn clean_up(ed: &mut Editor, cx: &Context) {
    const MOST_TABLES_IN_A_ROW: usize = 4;
    for _ in 0..MOST_TABLES_IN_A_ROW {
        cx.run(ed, PassId::Simplify);
        if !changes(ed, |ed| cx.run(ed, PassId::Ssa)) {
            break;
        }
    }
    cx.run(ed, PassId::DeadCode);
    cx.run(ed, PassId::CleanCfg);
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
    let image = Path::of(ed, ed.arg(inst, 0)).filter(|path| path.is_loaded)?;
    let pointer = Path { is_loaded: false, ..image }.build(ed, inst);
    ed.set_arg(inst, 0, pointer);
    Some(())
}

/// Drivers take a handle from its variable, not from a loaded array of them.
fn load_part_alone(ed: &mut Editor, extract: Local) -> Option<()> {
    let path = Path::of(ed, extract.into()).filter(|_| holds_resource(ed, ed.type_of(extract)))?;
    let value = path.build(ed, extract);
    ed.replace(extract, value);
    Some(())
}
