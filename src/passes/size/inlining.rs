//! Inlines the functions whose copies take fewer words than they and their calls do.
//!
//! That is every function with one caller, and those that are about as small as a call. Callees
//! are weighed first, so a function's weight includes what will be inlined into it.

use super::weight::{FUNCTION_END_WORDS, LABEL_WORDS, function_words, words};
use crate::analysis::{CallGraph, Users};
use crate::grammar::Op;
use crate::ir::{FunctionView, Local, Module, View};
use crate::passes::ModuleContext;
use crate::passes::inline::{allows_inlining, inline_chosen};

/// What is left of a copy, in per cent, once it is simplified together with its caller. Measured:
/// anything from 70 to 85 gives about the same sizes.
const COPY_SHARE: usize = 80;
/// A function's type, which often goes with it.
const SIGNATURE_WORDS: usize = 4;

pub fn inline_for_size(module: &mut Module, cx: &ModuleContext) {
    let is_chosen = smaller_when_inlined(module);
    if is_chosen.contains(&true) {
        inline_chosen(module, cx, |_, index| is_chosen[index]);
    }
}

/// For each function, whether its copies are estimated to be smaller than it and its calls.
pub fn smaller_when_inlined(module: &Module) -> Vec<bool> {
    let graph = CallGraph::of(module);
    let mut calls = vec![Calls::default(); module.functions.len()];
    for f in graph.postorder().map(|caller| module.view(caller)) {
        let users = Users::of(&f);
        for call in f.locals().filter(|&inst| f.op(inst) == Op::FunctionCall) {
            if let Some(callee) = graph.index_of(f.arg(call, 0)) {
                calls[callee].count += 1;
                calls[callee].words += call_words(f, &users, call);
            }
        }
    }
    let mut is_root = vec![false; calls.len()];
    graph.roots().for_each(|root| is_root[root] = true);

    // For each chosen function, the words that a copy takes beyond those of a call.
    let mut growth: Vec<Option<usize>> = vec![None; calls.len()];
    for index in
        graph.postorder().filter(|&index| calls[index].count > 0 && allows_inlining(module, index))
    {
        let (f, Calls { count, words }) = (module.view(index), calls[index]);
        let inlined: usize = graph.callees(index).filter_map(|callee| growth[callee]).sum();
        let whole = function_words(f) + inlined;
        let copy = whole.saturating_sub(frame_words(f)) * COPY_SHARE / 100;
        let saved = if is_root[index] { words } else { words + whole + SIGNATURE_WORDS };
        if copy.saturating_mul(count) <= saved {
            growth[index] = Some(copy.saturating_sub(words / count));
        }
    }
    growth.iter().map(Option::is_some).collect()
}

/// All the calls of one function.
#[derive(Clone, Copy, Default)]
struct Calls {
    count: usize,
    words: usize,
}

/// A call, with the code that only packs its arguments and unpacks its results.
fn call_words(f: FunctionView, users: &Users, call: Local) -> usize {
    let arguments = f.args(call).iter().filter_map(|arg| arg.local());
    let packing = arguments.filter(|&argument| {
        let is_packed = is_struct(f, argument) && f.op(argument) == Op::CompositeConstruct;
        (is_packed && users.of_value(argument) == [call]) || f.op(argument) == Op::Variable
    });
    let own = packing.chain([call]).map(|inst| words(&f, inst)).sum::<usize>();
    own + unpacking_words(f, users, call)
}

/// What a function has and a copy of it does not: its declaration, its parameters, its way out,
/// and the code that only unpacks its arguments and packs its results.
fn frame_words(f: FunctionView) -> usize {
    let users = Users::of(&f);
    let parameter_words = |&it: &Local| words(&f, it) + unpacking_words(f, &users, it);
    let return_words = |it: Local| {
        let packed = f
            .arg(it, 0)
            .local()
            .filter(|&value| is_struct(f, value) && f.op(value) == Op::CompositeConstruct);
        words(&f, it) + packed.map_or(0, |value| words(&f, value))
    };
    // Further returns become branches and phi entries, which are no smaller.
    let way_out = f.locals().find(|&inst| f.op(inst).is_return()).map_or(0, return_words);
    let parameters: usize = f.parameters().iter().map(parameter_words).sum();
    words(&f, f.declaration()) + FUNCTION_END_WORDS + LABEL_WORDS + parameters + way_out
}

fn unpacking_words(f: FunctionView, users: &Users, value: Local) -> usize {
    let extracts = users.of_value(value).iter().filter(|&&it| f.op(it) == Op::CompositeExtract);
    if is_struct(f, value) { extracts.map(|&extract| words(&f, extract)).sum() } else { 0 }
}

fn is_struct(f: FunctionView, value: Local) -> bool {
    f.op(f.type_of(value)) == Op::TypeStruct
}
