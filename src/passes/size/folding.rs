//! Inlines the functions that fold away once their copies see the constants of their callers.
//!
//! How much folds cannot be told from the callee. So those that look promising are inlined in a copy
//! of the module, which is cleaned and kept if it is smaller.

use super::module_words;
use crate::analysis::{CallGraph, root_of};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};
use crate::hash::HashSet;
use crate::ir::{FunctionView, Global, Module, Ref, View};
use crate::passes::ModuleContext;
use crate::passes::PassId::{self, *};
use crate::passes::inline::{allows_inlining, inline_chosen};

/// The most instructions that one trial may add.
const MOST_GROWTH: usize = 2048;
/// The trials of a module together go through its own size and this many instructions more.
const SPARE_WORK: usize = 1024;

const CLEAN: &[PassId] =
    &[DeadFunctions, PrivateToLocal, Ssa, Simplify, UnreadStores, DeadCode, CleanCfg];

pub fn inline_to_fold(module: &mut Module, cx: &ModuleContext) {
    if !CallGraph::may_have_calls(module) {
        return;
    }
    let mut budget = module.code_size() + SPARE_WORK;
    let mut weight = None;
    for chosen in promising(module) {
        let Some(left) = budget.checked_sub(module.code_size()) else { break };
        budget = left;
        let mut trial = module.clone();
        inline_chosen(&mut trial, cx, |it, index| {
            chosen.contains(&it.functions[index].declaration())
        });
        CLEAN.iter().for_each(|&pass| cx.run(&mut trial, pass));
        let words = module_words(&trial, cx.settings);
        if words < *weight.get_or_insert_with(|| module_words(module, cx.settings)) {
            (*module, weight) = (trial, Some(words));
        }
    }
}

/// All the calls of one function.
#[derive(Clone, Default)]
struct Calls {
    count: usize,
    /// For each parameter, how many of the calls pass a constant.
    constants: Vec<usize>,
}

/// The functions that are worth a trial, callers first, each with all that it calls.
fn promising(module: &Module) -> Vec<HashSet<Global>> {
    const MOST_TRIALS: usize = 8;
    let graph = CallGraph::of(module);
    let mut calls = vec![Calls::default(); module.functions.len()];
    let mut settings = HashSet::default();
    for f in graph.postorder().map(|index| module.view(index)) {
        for inst in f.locals_where(|head| matches!(head.op, Op::FunctionCall | Op::Store)) {
            let Some((&first, rest)) = f.args(inst).split_first() else { continue };
            if let Some(callee) = graph.index_of(first) {
                let Calls { count, constants } = &mut calls[callee];
                *count += 1;
                constants.resize(rest.len(), 0);
                let passed = constants.iter_mut().zip(rest);
                passed.for_each(|(count, &arg)| *count += usize::from(f.is_constant(arg)));
            } else if f.storage_class(f.type_of(first)) == Some(StorageClass::Private)
                && f.is_constant(f.arg(inst, 1))
            {
                settings.insert(root_of(&f, first));
            }
        }
    }

    let mut sizes = vec![0usize; calls.len()];
    let mut reads_setting = vec![false; calls.len()];
    let mut found = Vec::new();
    for index in graph.postorder() {
        let (f, own) = (module.view(index), &calls[index]);
        sizes[index] = graph.callees(index).fold(f.size(), |sum, it| sum.saturating_add(sizes[it]));
        if own.count == 0 || sizes[index].saturating_mul(own.count) > MOST_GROWTH {
            continue;
        }
        let is_setting = |pointer| {
            let root = root_of(&f, pointer);
            let is_private = f.storage_class(f.type_of(root)) == Some(StorageClass::Private);
            settings.contains(&root)
                || (is_private && f.defined_by::<1>(root, Op::Variable).is_some())
        };
        let is_source = |op, first| match op {
            Op::Load => is_setting(first),
            Op::FunctionCall => graph.index_of(first).is_some_and(|it| reads_setting[it]),
            _ => false,
        };
        let reads = f.locals().any(|inst| is_source(f.op(inst), f.arg(inst, 0)));
        if allows_inlining(module, index) && may_fold(f, own, is_source) {
            found.push(index);
        }
        reads_setting[index] = reads;
    }
    let with_callees = |&top: &usize| {
        let (mut all, mut pending) = (HashSet::default(), vec![top]);
        while let Some(index) = pending.pop() {
            if all.insert(module.functions[index].declaration()) {
                pending.extend(graph.callees(index));
            }
        }
        all
    };
    found.iter().rev().take(MOST_TRIALS).map(with_callees).collect()
}

/// Whether constants from outside decide one of the function's branches, or a third of its code.
/// `is_source` tells by opcode and first operand what gives such a constant.
fn may_fold(f: FunctionView, calls: &Calls, is_source: impl Fn(Op, Ref) -> bool) -> bool {
    let mut is_known = f.local_table(false);
    for (&parameter, &constants) in f.parameters().iter().zip(&calls.constants) {
        is_known[parameter] = 2 * constants > calls.count;
    }
    let (mut folded, mut all) = (0, 0);
    for inst in f.output_order().iter().flat_map(|&block| f.insts(block)) {
        let it = f.local(inst);
        let mut locals = it.args().iter().filter_map(|arg| arg.local()).map(|arg| is_known[arg]);
        let has_known = locals.clone().any(|is_known| is_known);
        let folds = match (it.op, it.effect) {
            (Op::BranchConditional | Op::Switch, _) if has_known => return true,
            (Op::FunctionCall, _) if has_known || is_source(it.op, it.arg(0)) => return true,
            (_, Effect::Pure) => has_known && locals.all(|is_known| is_known),
            _ => is_source(it.op, it.arg(0)),
        };
        is_known[inst] = folds;
        folded += usize::from(folds);
        all += 1;
    }
    3 * folded >= all
}
