//! Keeps debug notes true. A note never shows a wrong value: when in doubt, it shows none.

use crate::grammar::{Op, debug};
use crate::ir::{Block, Editor, Intern, Local, Ref, View};
use crate::passes::Context;

/// The argument of `DebugValue` and `DebugDeclare` that holds the value or the variable.
const SUBJECT: usize = 2;

fn is_value_note(ed: &Editor, note: Local) -> bool {
    let note = ed.inst(note);
    note.debug_kind() == Some(debug::VALUE) && note.args().len() > SUBJECT
}

/// The `DebugValue`s of the local values that pass the test.
pub fn naming(ed: &Editor, test: impl Fn(&Editor, Local) -> bool) -> Vec<Local> {
    let passes =
        |note| ed.resolve(ed.arg(note, SUBJECT)).local().is_some_and(|value| test(ed, value));
    ed.notes().filter(|&note| is_value_note(ed, note) && passes(note)).collect()
}

/// Makes a `DebugValue` say that its variable is optimized out.
pub fn forget_value(ed: &mut Editor, note: Local) {
    ed.set_arg(note, SUBJECT, Ref::NONE);
}

/// Moves the notes of a block that is about to go to before `anchor`. The variables that the block
/// might have assigned are unknown from there on.
pub fn forget_values_in(ed: &mut Editor, block: Block, anchor: Local) {
    if !ed.has_notes() {
        return;
    }
    let mut cursor = ed.cursor_with_notes(block);
    while let Some(inst) = cursor.next(ed) {
        if ed.inst(inst).debug_kind().is_some() {
            ed.move_before(inst, anchor);
            if is_value_note(ed, inst) {
                forget_value(ed, inst);
            }
        }
    }
}

/// Settles the notes whose subject is gone or no longer reaches them.
pub fn settle(ed: &mut Editor, cx: &Context) {
    if !ed.has_notes() {
        return;
    }
    let dominators = cx.dominators(ed);
    let mut is_passed = ed.local_table(false);
    ed.parameters().iter().copied().chain(ed.variables()).for_each(|local| is_passed[local] = true);
    for block in ed.output_order().into_owned() {
        let mut cursor = ed.cursor_with_notes(block);
        while let Some(inst) = cursor.next(ed) {
            is_passed[inst] = true;
            if ed.inst(inst).debug_kind().is_none() {
                continue;
            }
            let reaches = |value: Ref| match value.local() {
                Some(local) => {
                    is_passed[local]
                        && ed.block_of(local).is_some_and(|home| dominators.dominates(home, block))
                }
                None => ed.op(value) != Op::Nop,
            };
            let mut lost = (0..ed.args(inst).len()).filter(|&index| !reaches(ed.arg(inst, index)));
            match (lost.next(), lost.next()) {
                (None, _) => {}
                (Some(SUBJECT), None) if is_value_note(ed, inst) => {
                    let undefined = stand_in(ed, cx, ed.arg(inst, SUBJECT));
                    ed.set_arg(inst, SUBJECT, undefined);
                }
                _ => ed.remove(inst),
            }
        }
    }
}

/// An undef of the lost value's type, if there still is such a type and it may have one.
fn stand_in(ed: &mut Editor, cx: &Context, lost: Ref) -> Ref {
    let ty = ed.type_of(lost);
    let ty = if ed.op(ty) != Op::Nop && cx.features.can_choose(ed, ty) {
        ty
    } else {
        ed.int_type(32, false)
    };
    ed.undef(ty)
}
