//! Keeps debug notes true. A note never shows a wrong value: when in doubt, it shows none.
//!
//! A pass may delete or replace what a note names, and need not look. It must tell this module only
//! when a value changes in place, or when it removes a block that could have run.

mod globals;
mod settle;

pub use globals::{Descriptions, described_variable};
pub use settle::settle;

use crate::grammar::{ExtSet, debug};
use crate::ir::{Block, Draft, Editor, Inst, Intern, Local, Ref, View};

// The arguments of `DebugValue` and `DebugDeclare`. Indexes follow them.
const VARIABLE: usize = 1;
const SUBJECT: usize = 2;
const EXPRESSION: usize = 3;

/// Whether a note ties a source variable to a value or to memory.
fn binds_variable(note: Inst) -> bool {
    matches!(note.debug_kind(), Some(debug::VALUE | debug::DECLARE))
        && note.args().len() > EXPRESSION
}

/// The expression, in the set of `note`, that reads through a pointer.
fn dereference(ed: &mut Editor, note: Local) -> Ref {
    const DEREF: u32 = 0;
    let (set, ty, import) = (ed.inst(note).set, ed.type_of(note), ed.arg(note, 0));
    let operation = if set == ExtSet::ShaderDebugInfo {
        let args = [import, ed.uint(DEREF)];
        ed.intern(Draft::extended(set, ty, &args, &[debug::OPERATION]))
    } else {
        ed.intern(Draft::extended(set, ty, &[import], &[debug::OPERATION, DEREF]))
    };
    ed.intern(Draft::extended(set, ty, &[import, operation], &[debug::EXPRESSION]))
}

/// The notes of the local values that pass the test.
pub fn naming(ed: &Editor, test: impl Fn(&Editor, Local) -> bool) -> Vec<Local> {
    let passes =
        |note| ed.resolve(ed.arg(note, SUBJECT)).local().is_some_and(|value| test(ed, value));
    ed.notes().filter(|&note| binds_variable(ed.local(note)) && passes(note)).collect()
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
            if binds_variable(ed.local(inst)) && !declares_memory(ed, inst) {
                forget_value(ed, inst);
            }
        }
    }
}

fn declares_memory(ed: &Editor, note: Local) -> bool {
    let subject = ed.resolve(ed.arg(note, SUBJECT));
    ed.inst(note).debug_kind() == Some(debug::DECLARE)
        && ed.storage_class(ed.type_of(subject)).is_some()
}
