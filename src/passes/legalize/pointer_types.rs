//! Gives each derived pointer the storage class and the pointee that follow from its base.
//!
//! A front end types a pointer parameter before it knows what will be passed, so after inlining a
//! `Function` pointer may lead into a buffer, whose structs and arrays have a layout. What is loaded
//! or stored through such a pointer is converted between the two types.

use smallvec::SmallVec;

use crate::grammar::{Op, Version};
use crate::ir::{Draft, Editor, Intern, Local, Ref, Type, View};
use crate::passes::Context;

/// The most parts that one conversion copies, in a module that has no `OpCopyLogical`.
const MOST_PARTS: u32 = 1 << 14;
const MOST_DEPTH: u32 = 32;

pub fn fix_pointer_types(ed: &mut Editor, cx: &Context) {
    for block in ed.output_order().into_owned() {
        let mut cursor = ed.cursor(block);
        while let Some(inst) = cursor.next(ed) {
            match ed.op(inst) {
                Op::Load => fix_load(ed, cx, inst),
                Op::Store => fix_store(ed, cx, inst),
                Op::CopyMemory => fix_copy(ed, cx, inst),
                _ => fix_derived(ed, inst),
            };
        }
    }
}

fn contents(ed: &Editor, pointer: Ref) -> Option<Type> {
    Some(ed.pointee(ed.type_of(pointer))).filter(|ty| !ty.is_none())
}

fn fix_derived(ed: &mut Editor, inst: Local) -> Option<()> {
    let claimed = (ed.storage_class(ed.type_of(inst))?, contents(ed, inst.into())?);
    let (base, indices) = match (ed.op(inst), ed.args(inst)) {
        (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [base, indices @ ..])
        | (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [base, _, indices @ ..]) => {
            (*base, indices)
        }
        (Op::Select, [_, base, _]) | (Op::Phi, [base, ..]) => (*base, &[][..]),
        _ => return None,
    };
    let part = |ty, &index: &Ref| ed.part_type(ty, ed.index_value(index).unwrap_or(0));
    let pointee = indices.iter().fold(contents(ed, base)?, part);
    let class = ed.storage_class(ed.type_of(base))?;
    (!pointee.is_none() && (class, pointee) != claimed).then(|| {
        let ty = ed.pointer_type(class, pointee);
        ed.set_type(inst, ty);
    })
}

fn fix_load(ed: &mut Editor, cx: &Context, load: Local) -> Option<()> {
    let wanted = ed.type_of(load);
    let ty = contents(ed, ed.arg(load, 0)).filter(|&ty| are_variants(ed, ty, wanted))?;
    let loaded = ed.with_copy(load, |ed, draft| ed.insert_before(load, Draft { ty, ..draft }));
    let converted = Conversion::before(load, cx).convert(ed, loaded.into(), wanted, 0)?;
    ed.replace(load, converted);
    Some(())
}

fn fix_store(ed: &mut Editor, cx: &Context, store: Local) -> Option<()> {
    let value = ed.arg(store, 1);
    let ty =
        contents(ed, ed.arg(store, 0)).filter(|&ty| are_variants(ed, ty, ed.type_of(value)))?;
    let converted = Conversion::before(store, cx).convert(ed, value, ty, 0)?;
    ed.set_arg(store, 1, converted);
    Some(())
}

fn fix_copy(ed: &mut Editor, cx: &Context, copy: Local) -> Option<()> {
    let [to, from] =
        ed.defined_by(copy, Op::CopyMemory).filter(|_| ed.literals(copy).is_empty())?;
    let ty = contents(ed, from)?;
    contents(ed, to).filter(|&target| are_variants(ed, ty, target))?;
    let value = ed.insert_before(copy, Draft::new(Op::Load, ty, &[from]));
    ed.rewrite(copy, Draft::untyped(Op::Store, &[to, value.into()]));
    fix_store(ed, cx, copy)
}

/// Whether two types are distinct structs, or distinct arrays, with equally many parts.
fn are_variants(ed: &Editor, a: Type, b: Type) -> bool {
    a != b
        && matches!(ed.op(a), Op::TypeStruct | Op::TypeArray)
        && (ed.op(a), ed.part_count(a)) == (ed.op(b), ed.part_count(b))
}

/// `OpCopyLogical` needs one and the same length operand in each pair of arrays.
fn has_same_lengths(ed: &Editor, a: Type, b: Type) -> bool {
    let mut pending = vec![(a, b)];
    for _ in 0..MOST_PARTS {
        let Some((a, b)) = pending.pop() else { return true };
        match (ed.op(a), ed.args(a), ed.args(b)) {
            _ if a == b => {}
            (Op::TypeArray, &[a, length], &[b, other]) if length == other => pending.push((a, b)),
            (Op::TypeStruct, a, b) => pending.extend(a.iter().copied().zip(b.iter().copied())),
            _ => return false,
        }
    }
    false
}

struct Conversion {
    anchor: Local,
    has_copy_logical: bool,
    room: u32,
}

impl Conversion {
    fn before(anchor: Local, cx: &Context) -> Self {
        Self { anchor, has_copy_logical: cx.features.version >= Version::v1(4), room: MOST_PARTS }
    }

    fn convert(&mut self, ed: &mut Editor, value: Ref, to: Type, depth: u32) -> Option<Ref> {
        let from = ed.type_of(value);
        if !are_variants(ed, from, to) {
            return (from == to).then_some(value);
        }
        if self.has_copy_logical && has_same_lengths(ed, from, to) {
            return Some(
                ed.insert_before(self.anchor, Draft::new(Op::CopyLogical, to, &[value])).into(),
            );
        }
        let count = ed.part_count(to).filter(|_| depth < MOST_DEPTH)?;
        self.room = self.room.checked_sub(count)?;
        let mut parts = SmallVec::<[Ref; 8]>::new();
        for index in 0..count {
            let (whole, path) = ([value], [index]);
            let extract = Draft::new(Op::CompositeExtract, ed.part_type(from, index), &whole);
            let part = ed.insert_before(self.anchor, extract.literals(&path));
            parts.push(self.convert(ed, part.into(), ed.part_type(to, index), depth + 1)?);
        }
        Some(ed.insert_before(self.anchor, Draft::new(Op::CompositeConstruct, to, &parts)).into())
    }
}
