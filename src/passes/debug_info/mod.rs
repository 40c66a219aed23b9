//! Keeps debug instructions true. A debug instruction never shows a wrong value: when in doubt, it
//! shows none.
//!
//! A pass may delete or replace what a debug instruction names, and need not look. It must tell
//! this module only when a value changes in place, or when it removes a block that could have run.

mod globals;
mod settle;

pub use globals::{Descriptions, declaring_scope, described_variable};
pub use settle::settle;

use smallvec::SmallVec;

use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Block, Draft, Editor, Inst, Intern, Local, Ref, View};

// The arguments of `DebugValue` and `DebugDeclare`. Indexes follow them.
const VARIABLE: usize = 1;
const SUBJECT: usize = 2;
const EXPRESSION: usize = 3;

/// Whether a debug instruction ties a source variable to a value or to memory.
fn binds_variable(debug_inst: Inst) -> bool {
    matches!(debug_inst.debug_kind(), Some(debug::VALUE | debug::DECLARE))
        && debug_inst.arg_count() > EXPRESSION
}

/// The expression, in the set of `debug_inst`, that reads through a pointer.
fn dereference(ed: &mut Editor, debug_inst: Local) -> Ref {
    const DEREF: u32 = 0;
    let (set, ty, import) =
        (ed.inst(debug_inst).set, ed.type_of(debug_inst), ed.arg(debug_inst, 0));
    let operation = if set == ExtSet::ShaderDebugInfo {
        let args = [import, ed.uint(DEREF)];
        ed.intern(Draft::extended(set, ty, &args, &[debug::OPERATION]))
    } else {
        ed.intern(Draft::extended(set, ty, &[import], &[debug::OPERATION, DEREF]))
    };
    ed.intern(Draft::extended(set, ty, &[import, operation], &[debug::EXPRESSION]))
}

/// The debug instructions of the local values that pass the test.
pub fn naming(ed: &Editor, test: impl Fn(&Editor, Local) -> bool) -> Vec<Local> {
    let passes =
        |debug_inst| ed.arg(debug_inst, SUBJECT).local().is_some_and(|value| test(ed, value));
    ed.debug_insts()
        .filter(|&debug_inst| binds_variable(ed.local(debug_inst)) && passes(debug_inst))
        .collect()
}

/// The value or variable that a debug instruction from [`naming`] describes.
pub fn subject(ed: &Editor, debug_inst: Local) -> Ref {
    ed.arg(debug_inst, SUBJECT)
}

/// Makes a `DebugValue` say that its variable is optimized out.
pub fn forget_value(ed: &mut Editor, debug_inst: Local) {
    ed.set_arg(debug_inst, SUBJECT, Ref::NONE);
}

/// Where a composite that is about to go was built of parts that stay, tells those by index.
pub fn salvage(ed: &mut Editor, is_dead: impl Fn(Local) -> bool) {
    const MOST_PARTS: usize = 16;
    let is_lost = |ed: &Editor, value| ed.op(value) == Op::CompositeConstruct && is_dead(value);
    for debug_inst in naming(ed, is_lost) {
        let (it, whole) = (ed.local(debug_inst), ed.arg(debug_inst, SUBJECT));
        let parts = SmallVec::<[Ref; 4]>::from_slice(ed.args(whole));
        let can_split = it.debug_kind() == Some(debug::VALUE)
            && ed.args(it.arg(EXPRESSION)).len() == 1
            && parts.len() <= MOST_PARTS
            && ed.part_count(ed.type_of(whole)) == Some(parts.len() as u32)
            && parts.iter().any(|part| !part.local().is_some_and(&is_dead));
        if !can_split {
            continue;
        }
        let (set, ty) = (it.set, ed.type_of(debug_inst));
        let mut args = SmallVec::<[Ref; 8]>::from_slice(it.args());
        for (index, part) in (0..).zip(parts) {
            args[SUBJECT] = part;
            args.push(ed.uint(index));
            ed.insert_before(debug_inst, Draft::extended(set, ty, &args, &[debug::VALUE]));
            args.pop();
        }
        ed.remove(debug_inst);
    }
}

/// Moves the debug instructions of a block that is about to go to before `anchor`. The variables
/// that the block might have assigned are unknown from there on.
pub fn forget_values_in(ed: &mut Editor, block: Block, anchor: Local) {
    if !ed.has_debug_insts() {
        return;
    }
    for inst in ed.insts_with_debug(block).collect::<Vec<_>>() {
        if declares_memory(ed, inst) {
            // It would bring its variable to life on paths that never had it.
            ed.remove(inst);
        } else if ed.inst(inst).debug_kind().is_some() {
            ed.move_before(inst, anchor);
            if binds_variable(ed.local(inst)) {
                forget_value(ed, inst);
            }
        }
    }
}

fn declares_memory(ed: &Editor, debug_inst: Local) -> bool {
    let subject = ed.arg(debug_inst, SUBJECT);
    ed.inst(debug_inst).debug_kind() == Some(debug::DECLARE)
        && ed.storage_class(ed.type_of(subject)).is_some()
}
