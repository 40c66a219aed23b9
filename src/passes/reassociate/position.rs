//! The values that a vertex's position may depend on.
//!
//! Engines draw a depth pre-pass with one shader and then test for equal depth with another, often
//! without `Invariant`. So the order of this arithmetic may depend only on the expression itself, and
//! never on what else uses its parts. Counting too many values among these does no harm to that.

use crate::analysis::root_of;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};
use crate::ir::{Editor, Local, Ref, Table, Traits, View};
use crate::passes::Context;

pub struct PositionSlice(Table<Local, bool>);

impl PositionSlice {
    /// The backward slice of every branch and side effect but the stores to plain outputs.
    pub fn of(ed: &Editor, cx: &Context) -> Self {
        if !cx.features.has_pre_rasterization_stage() {
            return Self(Table::default());
        }
        let may_read_outputs = !cx.features.is_entry_point(ed.declaration())
            || ed.locals().any(|inst| may_read_plain_output(ed, inst));
        let is_root = |&inst: &Local| match ed.local_head(inst).effect {
            Effect::Pure | Effect::Reads => false,
            _ => {
                may_read_outputs
                    || ed.op(inst) != Op::Store
                    || !is_plain_output(ed, ed.arg(inst, 0))
            }
        };
        let (mut slice, mut pending) = (ed.local_table(false), Vec::new());
        pending.extend(ed.locals().filter(is_root));
        while let Some(inst) = pending.pop() {
            if !std::mem::replace(&mut slice[inst], true) {
                pending.extend(ed.local(inst).resolved_args().filter_map(Ref::local));
            }
        }
        Self(slice)
    }

    pub fn contains(&self, value: impl Into<Ref>) -> bool {
        value.into().local().is_some_and(|value| self.0.get(value) == Some(&true))
    }
}

fn may_read_plain_output(ed: &Editor, inst: Local) -> bool {
    let it = ed.local(inst);
    it.op == Op::FunctionCall
        || (it.op != Op::Store
            && !it.op.is_access_chain()
            && it.resolved_args().any(|arg| is_plain_output(ed, arg)))
}

/// Whether the pointer leads into an output that holds no built-in.
fn is_plain_output(ed: &Editor, pointer: Ref) -> bool {
    let is_built_in = |it| ed.traits(it).contains(Traits::BUILT_IN);
    ed.storage_class(ed.type_of(pointer)) == Some(StorageClass::Output) && {
        let root = root_of(ed, pointer);
        ed.op(root) == Op::Variable
            && !is_built_in(root)
            && !ed.holds(ed.pointee(ed.type_of(root)), is_built_in)
    }
}
