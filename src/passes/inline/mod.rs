//! Inlining.
//!
//! Each function that stays is built afresh, by copying its body and, at every call, the callee's in
//! turn. No block is ever split and no instruction is copied twice, so the cost follows the size of
//! the result. A callee first gets one exit, where the caller's code goes on.
//!
//! A call stays if the callee is `DontInline` or recursive, if it could end the invocation and the
//! call is in a continue construct, or if it would pass a growth limit.

mod copier;
mod scopes;

use super::control::{has_one_exit, merge_returns, remove_unreachable, split_block};
use super::{Context, ModuleContext};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::grammar::spirv::{Decoration, FunctionControl, FunctionParameterAttribute};
use crate::ir::{Block, Draft, Editor, Merge, Module, Origin, View};

/// Inlining adds at most this many instructions, plus `GROWTH_FACTOR` times the module's code.
pub const GROWTH_ALLOWANCE: usize = 1 << 19;
pub const GROWTH_FACTOR: usize = 16;
pub const MOST_CALL_DEPTH: u32 = 128;

/// What the copier needs to know of a function.
#[derive(Default)]
struct Summary {
    /// Each block in structured order, and whether it is in a continue construct.
    blocks: Vec<(Block, bool)>,
    is_inlinable: bool,
    /// Whether some path through it, with its callees, ends in anything but a return.
    can_abort: bool,
    /// The size and the call depth that it has with its own callees inlined.
    size: usize,
    depth: u32,
}

pub fn inline_all(module: &mut Module, cx: &ModuleContext) {
    inline_chosen(module, cx, |_, _| true);
}

/// Inlines every call of the functions that `is_chosen` picks by their index.
pub fn inline_chosen(
    module: &mut Module,
    cx: &ModuleContext,
    is_chosen: impl Fn(&Module, usize) -> bool,
) {
    if module.functions.len() < 2 {
        return;
    }
    let graph = CallGraph::of(module);
    let mut summaries: Vec<Summary> = module.functions.iter().map(|_| Summary::default()).collect();
    let mut is_called = vec![false; summaries.len()];
    graph
        .postorder()
        .flat_map(|caller| graph.callees(caller))
        .for_each(|callee| is_called[callee] = true);
    for index in graph.postorder() {
        let is_wanted = is_called[index]
            && !graph.is_recursive(index)
            && allows_inlining(module, index)
            && is_chosen(module, index);
        let has_work = graph.callees(index).any(|callee| summaries[callee].is_inlinable);
        if is_wanted || has_work {
            summaries[index] =
                cx.edit(module, index, |ed, cx| prepare(ed, cx, is_wanted, &graph, &summaries));
        }
        if summaries[index].depth >= MOST_CALL_DEPTH {
            summaries[index].is_inlinable = false;
            cx.limits_reached
                .borrow_mut()
                .push(format!("calls nest over {MOST_CALL_DEPTH} deep, so some stay"));
        }
    }

    let mut room = GROWTH_ALLOWANCE + GROWTH_FACTOR * module.code_size();
    let mut is_queued = vec![false; summaries.len()];
    let mut queue: Vec<usize> = graph.roots().collect();
    let mut rebuilt = Vec::new();
    while let Some(index) = queue.pop() {
        if std::mem::replace(&mut is_queued[index], true) {
            continue;
        }
        if !graph.callees(index).any(|callee| summaries[callee].is_inlinable) {
            queue.extend(graph.callees(index));
            continue;
        }
        let mut function = module.functions[index]
            .successor(summaries[index].size.min(room + module.functions[index].size()));
        let mut ed = Editor::new(&mut function, &module.globals);
        let outcome =
            copier::copy_with_callees(&mut ed, module, &graph, &summaries, index, &mut room);
        let pool = ed.finish();
        queue.extend(outcome.still_named);
        if outcome.ran_out_of_room {
            cx.limits_reached
                .borrow_mut()
                .push("inlining would make too much code, so some calls stay".to_owned());
        }
        if outcome.inlined_any {
            module.globals.adopt(pool, &mut function);
            rebuilt.push((index, function));
        }
    }
    for (index, function) in rebuilt {
        module.functions[index] = function;
    }
}

fn allows_inlining(module: &Module, index: usize) -> bool {
    let f = module.view(index);
    let control = f.inst(f.declaration()).literal(0).unwrap_or(0);
    let by_value = [FunctionParameterAttribute::ByVal as u32];
    let is_copied = |&parameter| {
        f.decorations(parameter)
            .iter()
            .any(|d| d.is(Decoration::FuncParamAttr) && d.parameters[..] == by_value)
    };
    f.has_body()
        && control & FunctionControl::DONT_INLINE.bits() == 0
        && !f.parameters().iter().any(is_copied)
}

fn prepare(
    ed: &mut Editor,
    cx: &Context,
    is_wanted: bool,
    graph: &CallGraph,
    summaries: &[Summary],
) -> Summary {
    if is_wanted {
        merge_returns(ed, cx);
    }
    remove_unreachable(ed, cx);
    let mut summary = Summary {
        is_inlinable: is_wanted && has_one_exit(ed, cx),
        size: ed.size(),
        ..Summary::default()
    };
    let mut crowded_headers = Vec::new();
    for call in ed.locals_where(|head| head.op == Op::FunctionCall) {
        let callee = graph.index_of(ed.arg(call, 0)).map(|callee| &summaries[callee]);
        if let Some(callee) = callee.filter(|callee| callee.is_inlinable) {
            summary.size = summary.size.saturating_add(callee.size);
            summary.depth = summary.depth.max(callee.depth + 1);
            summary.can_abort |= callee.can_abort;
            crowded_headers.extend(ed.block_of(call).filter(|&block| ed.is_loop_header(block)));
        }
    }
    let aborts = |ending: Op| !ending.is_branch() && !ending.is_return();
    summary.can_abort |= ed.blocks().any(|block| aborts(ed.op(ed.terminator(block))));
    crowded_headers.sort_unstable();
    crowded_headers.dedup();
    crowded_headers.into_iter().for_each(|header| empty_loop_header(ed, header));
    if ed.is_one_block() {
        return Summary { blocks: vec![(Block::ENTRY, false)], ..summary };
    }
    let constructs = cx.constructs(ed);
    summary.blocks = cx
        .cfg(ed)
        .order()
        .iter()
        .map(|&block| (block, constructs.nesting(block).in_continue))
        .collect();
    summary
}

/// A loop's header must stay one block, so the calls in it move to a block of their own.
fn empty_loop_header(ed: &mut Editor, header: Block) {
    let Some(mut merge) = ed.merge(header) else { return };
    let first = ed.after_phis(header);
    let location = ed.location(first);
    let body = split_block(ed, header, first);
    ed.append_branch(header, body, location);
    let is_exit = |target| target == merge.block || Some(target) == merge.continue_target;
    if ed.op(ed.terminator(body)) == Op::BranchConditional && !ed.targets(body).any(is_exit) {
        let never = ed.add_block(0);
        ed.append(never, Draft::untyped(Op::Unreachable, &[]), Origin::default());
        ed.set_merge(body, Some(Merge::selection(never)));
    }
    if merge.continue_target == Some(header) {
        merge.continue_target = Some(body);
        ed.set_merge(header, Some(merge));
    }
}
