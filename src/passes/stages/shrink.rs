//! Drops the trailing elements, members or lanes of an interface variable.
//!
//! What stays keeps its locations and its indices, so only pointers to the whole change their type.
//! A vector may also be loaded and stored whole: it is then widened and narrowed on the way.

use super::usage::{Access, Kind, Reach};
use super::{Interface, Usage};
use crate::analysis::{Features, root_of};
use crate::grammar::Op;
use crate::ir::{Draft, Editor, Globals, Intern, Local, Module, NameTarget, Ref, Type, View};
use crate::passes::debug_info;

/// How many leading parts of a variable the code needs, if it could do without the others.
pub fn needed_parts(
    module: &Module,
    interface: &Interface,
    usage: &Usage,
    variable: usize,
) -> Option<u32> {
    let (it, uses) = (&interface.variables[variable], &usage.uses[variable]);
    let (root, globals) = (&interface.parts[it.root], &module.globals);
    let is_vector = globals.is_vector(root.ty);
    let is_fixed = uses.escapes
        || globals.op(root.ty) == Op::TypeMatrix
        || !globals.args(it.global).is_empty()
        || interface.pins_of_part(it.root).iter().any(|pin| pin.is_captured)
        || (is_vector && !Features::of(module).computes_with(globals, root.ty));
    let mut last_pin = root.pins.clone().rfind(|&pin| usage.is_read[pin]);
    for &Access { kind, pointer, .. } in &uses.accesses {
        match (kind, pointer.reach) {
            _ if pointer.part != it.root => {
                last_pin = last_pin.max(Some(interface.parts[pointer.part].pins.start));
            }
            (Kind::Chain { .. }, Reach::Exact | Reach::AllVertices) => {}
            (Kind::Load | Kind::Store, Reach::Exact) if is_vector => {}
            _ => return None,
        }
    }
    let is_needed = |&child: &usize| Some(interface.parts[child].pins.start) <= last_pin;
    let count = root.children.clone().take_while(is_needed).count().max(1);
    (!is_fixed && count < root.children.len()).then_some(count as u32)
}

/// `count` is at least what [`needed_parts`] gave, and less than the variable has.
pub fn shrink(
    module: &mut Module,
    interface: &Interface,
    usage: &Usage,
    variable: usize,
    count: u32,
) {
    let it = &interface.variables[variable];
    let globals = &mut module.globals;
    let Some(class) = globals.storage_class(globals.type_of(it.global)) else { return };
    let wide = interface.parts[it.root].ty;
    let narrow = shortened(globals, wide, count);
    let mut whole = narrow;
    if it.is_per_vertex {
        let args = [narrow, globals.arg(globals.pointee(globals.type_of(it.global)), 1)];
        whole = globals.intern(Draft::untyped(Op::TypeArray, &args));
    }
    let [to_whole, to_narrow] = [whole, narrow].map(|ty| globals.pointer_type(class, ty));
    let draft =
        Draft::new(Op::Variable, to_whole, &[]).decorated(globals.inst(it.global).decorations);
    globals.rewrite(it.global, draft.literals(&[class as u32]));

    let is_scalar = globals.is_scalar(narrow);
    let accesses = &usage.uses[variable].accesses;
    for in_function in accesses.chunk_by(|a, b| a.function == b.function) {
        module.edit(in_function[0].function, |ed| {
            // A widened load no longer shows what the source read.
            let stale = debug_info::naming(ed, |ed, value| {
                ed.op(value) == Op::Load
                    && ed.type_of(value) == wide
                    && root_of(ed, ed.arg(value, 0)) == it.global
            });
            stale.into_iter().for_each(|debug_inst| debug_info::forget_value(ed, debug_inst));
            for &Access { kind, inst, pointer, .. } in in_function {
                let is_root = pointer.part == it.root;
                match kind {
                    Kind::Chain { .. } if pointer.reach == Reach::AllVertices => {
                        ed.set_type(inst, to_whole)
                    }
                    Kind::Chain { .. } if is_root => ed.set_type(inst, to_narrow),
                    // The lane that it picked is now the whole.
                    Kind::Chain { base } if is_scalar && base == it.root => {
                        let args = ed.args(inst).to_vec();
                        ed.set_args(inst, &args[..args.len() - 1]);
                    }
                    Kind::Load if is_root => widen_load(ed, inst, narrow),
                    Kind::Store if is_root => narrow_store(ed, inst, narrow),
                    _ => {}
                }
            }
        });
    }
}

fn shortened(globals: &mut Globals, ty: Type, count: u32) -> Type {
    let (op, element) = (globals.op(ty), globals.part_type(ty, 0));
    let args = match op {
        Op::TypeVector if count == 1 => return element,
        Op::TypeVector => return globals.vector_type(element, count),
        Op::TypeArray => vec![element, globals.uint(count)],
        _ => globals.args(ty)[..count as usize].to_vec(),
    };
    let kept = globals.decorations(ty).iter().filter(|it| it.member.is_none_or(|at| at < count));
    let decorations = globals.intern_decorations(kept.cloned().collect::<Vec<_>>());
    let short = globals.add(Draft::untyped(op, &args).decorated(decorations));
    let names = globals.names().iter().filter_map(|(target, text)| match target {
        NameTarget::Global(named) if ty == named => {
            Some((NameTarget::Global(short), text.to_vec()))
        }
        NameTarget::Member(named, at) if ty == named && at < count => {
            Some((NameTarget::Member(short, at), text.to_vec()))
        }
        _ => None,
    });
    for (target, text) in names.collect::<Vec<_>>() {
        globals.add_name(target, &text);
    }
    short.into()
}

/// The lanes that are gone repeat the first, since nothing reads them.
fn widen_load(ed: &mut Editor, load: Local, narrow: Type) {
    let (wide, decorations) = (ed.type_of(load), ed.inst(load).decorations);
    let part =
        ed.with_copy(load, |ed, draft| ed.insert_before(load, Draft { ty: narrow, ..draft }));
    let [old, new] = [wide, narrow].map(|ty| lane_count(ed, ty));
    let parts = vec![Ref::from(part); old as usize];
    let lanes = (0..old).map(|lane| if lane < new { lane } else { 0 });
    let lanes: Vec<u32> = lanes.collect();
    let draft = match ed.is_vector(narrow) {
        true => Draft::new(Op::VectorShuffle, wide, &parts[..2]).literals(&lanes),
        false => Draft::new(Op::CompositeConstruct, wide, &parts),
    };
    ed.rewrite(load, draft.decorated(decorations));
}

fn narrow_store(ed: &mut Editor, store: Local, narrow: Type) {
    let args = [ed.arg(store, 1); 2];
    let lanes: Vec<u32> = (0..lane_count(ed, narrow)).collect();
    let draft = match ed.is_vector(narrow) {
        true => Draft::new(Op::VectorShuffle, narrow, &args),
        false => Draft::new(Op::CompositeExtract, narrow, &args[..1]),
    };
    let part = ed.insert_before(store, draft.literals(&lanes));
    ed.set_arg(store, 1, part);
}

fn lane_count(ed: &Editor, ty: Type) -> u32 {
    ed.lanes(ty).expect("only a vector of a known size is shortened")
}
