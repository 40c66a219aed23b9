//! Which pointers and images lead to `Coherent` or `Volatile` memory.
//!
//! A mark flows from a variable, a parameter or a struct member to all that is derived from it, and
//! from each argument to its parameter. Where marked and unmarked values meet, the mark wins, since
//! it only makes an access stronger.

use crate::analysis::{CallGraph, Users};
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::ir::{FunctionView, Local, Module, Ref, Table, Traits, Type, View};

const MARKS: Traits = Traits::COHERENT.union(Traits::VOLATILE);

/// The marks of one function's values.
pub struct Marks(Table<Local, Traits>);

impl Marks {
    /// One for each function.
    pub fn of_module(module: &Module, graph: &CallGraph) -> Vec<Self> {
        let functions = &module.functions;
        let mut all: Vec<Self> =
            functions.iter().map(|f| Self(f.local_table(Traits::empty()))).collect();
        let mut is_done = vec![false; functions.len()];
        for index in graph.postorder().rev().chain(0..functions.len()) {
            if std::mem::replace(&mut is_done[index], true) {
                continue;
            }
            let view = module.view(index);
            all[index].spread(&view);
            for call in view.locals().filter(|&inst| view.op(inst) == Op::FunctionCall) {
                let Some(callee) = graph.index_of(view.arg(call, 0)) else { continue };
                for (&parameter, &arg) in
                    functions[callee].parameters().iter().zip(&view.args(call)[1..])
                {
                    let marks = all[index].of(&view, arg);
                    all[callee].0[parameter] |= marks;
                }
            }
        }
        all
    }

    pub fn of(&self, view: &impl View, value: Ref) -> Traits {
        let derived = value.local().and_then(|local| self.0.get(local).copied());
        (view.traits(value) | derived.unwrap_or_default()) & MARKS
    }

    /// A whole struct is accessed with the marks of all its members.
    pub fn of_access(&self, view: &impl View, pointer: Ref) -> Traits {
        let pointee = view.pointee(view.type_of(pointer));
        let is_held = |&mark: &Traits| view.holds(pointee, |ty| view.traits(ty).contains(mark));
        self.of(view, pointer) | MARKS.iter().filter(is_held).collect()
    }

    fn spread(&mut self, view: &FunctionView) {
        let users = Users::of(view);
        let mut pending: Vec<Local> =
            view.locals().filter(|&inst| passes_marks_on(view, inst)).collect();
        pending.reverse();
        while let Some(inst) = pending.pop() {
            let inherited: Traits = view.args(inst).iter().map(|&arg| self.of(view, arg)).collect();
            let marks = inherited | marks_on_the_way(view, inst);
            if !self.0[inst].contains(marks) {
                self.0[inst] |= marks;
                pending.extend(
                    users.of_value(inst).iter().filter(|&&user| passes_marks_on(view, user)),
                );
            }
        }
    }
}

/// Whether the result leads to the same memory as an operand.
#[rustfmt::skip]
pub fn passes_marks_on(view: &impl View, inst: Local) -> bool {
    use Op::*;
    match view.op(inst) {
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | CopyObject
        | Phi | Select | Image | SampledImage | ImageTexelPointer | CompositeExtract => true,
        Load => view.holds(view.type_of(inst), |ty| view.is_handle(ty)),
        _ => false,
    }
}

/// The marks of the members that an access chain goes through.
fn marks_on_the_way(view: &impl View, chain: Local) -> Traits {
    let first_index = match view.op(chain) {
        Op::AccessChain | Op::InBoundsAccessChain => 1,
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
        _ => return Traits::empty(),
    };
    let mut ty = view.pointee(view.type_of(view.arg(chain, 0)));
    let mut marks = Traits::empty();
    for &index in view.args(chain).iter().skip(first_index) {
        let member = view.index_value(index).unwrap_or(0);
        marks |= marks_of_member(view, ty, member);
        ty = view.part_type(ty, member);
    }
    marks
}

fn marks_of_member(view: &impl View, ty: Type, member: u32) -> Traits {
    let has = |kind| view.decorations(ty).iter().any(|d| d.is(kind) && d.member == Some(member));
    let kinds =
        [(Traits::COHERENT, Decoration::Coherent), (Traits::VOLATILE, Decoration::Volatile)];
    let found =
        kinds.into_iter().filter(|&(mark, kind)| view.traits(ty).contains(mark) && has(kind));
    found.map(|(mark, _)| mark).collect()
}
