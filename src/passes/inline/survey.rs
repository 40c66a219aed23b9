//! Readies the functions for being copied, and works out what inlining each would cost.

use super::{MOST_CALL_DEPTH, Reach};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::grammar::spirv::{Decoration, FunctionControl, FunctionParameterAttribute};
use crate::ir::{Block, Draft, Editor, Merge, Module, Origin, View};
use crate::passes::control::{has_one_exit, merge_returns, remove_unreachable, split_block};
use crate::passes::{Context, ModuleContext};

/// A smaller callee costs less to copy than to come back to.
const LEAST_SIZE_TO_WAIT: usize = 128;
/// A stage must leave so much for later that, if no branch folds, all stages add only half again.
const LEAST_STAGE_RATIO: usize = 3;

pub struct Survey {
    pub graph: CallGraph,
    pub summaries: Vec<Summary>,
}

/// Where a block is in its function.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub in_continue: bool,
    pub in_construct: bool,
}

/// What the copier needs to know of a function.
#[derive(Default)]
pub struct Summary {
    /// In structured order.
    pub blocks: Vec<(Block, Setting)>,
    pub is_inlinable: bool,
    /// Whether some path through it, with its callees, ends in anything but a return.
    pub can_abort: bool,
    /// The size and the call depth that it has with its own callees inlined.
    pub size: usize,
    depth: u32,
    /// Its size without the calls that wait for a later stage: as a callee, and as a root.
    size_within_a_stage: usize,
    pub size_after_a_stage: usize,
}

impl Summary {
    pub fn cost(&self, reach: Reach) -> usize {
        if reach == Reach::All { self.size } else { self.size_within_a_stage }
    }

    /// Whether a callee's call of this function is left for a later stage.
    pub fn waits(&self, call: Setting) -> bool {
        call.in_construct && self.size >= LEAST_SIZE_TO_WAIT
    }

    pub fn is_worth_a_stage(&self) -> bool {
        self.size / LEAST_STAGE_RATIO > self.size_after_a_stage
    }
}

impl Survey {
    pub fn of(
        module: &mut Module,
        cx: &ModuleContext,
        is_chosen: impl Fn(&Module, usize) -> bool,
    ) -> Self {
        let graph = CallGraph::of(module);
        let mut summaries: Vec<_> = module.functions.iter().map(|_| Summary::default()).collect();
        let mut is_called = vec![false; summaries.len()];
        let calls = graph.postorder().flat_map(|caller| graph.callees(caller));
        calls.for_each(|callee| is_called[callee] = true);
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
                let limit = format!("calls nest over {MOST_CALL_DEPTH} deep, so some stay");
                cx.limits_reached.borrow_mut().push(limit);
            }
        }
        Self { graph, summaries }
    }
}

pub fn allows_inlining(module: &Module, index: usize) -> bool {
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
    let aborts = |ending: Op| !ending.is_branch() && !ending.is_return();
    let mut summary = Summary {
        is_inlinable: is_wanted && has_one_exit(ed, cx),
        can_abort: ed.blocks().any(|block| aborts(ed.op(ed.terminator(block)))),
        ..Summary::default()
    };
    let inlinable = |call| {
        let callee = &summaries[graph.index_of(ed.arg(call, 0))?];
        callee.is_inlinable.then_some((call, callee))
    };
    let calls: Vec<_> =
        ed.locals_where(|head| head.op == Op::FunctionCall).filter_map(inlinable).collect();
    let size = ed.size();
    for &(call, _) in &calls {
        if let Some(header) = ed.block_of(call).filter(|&block| ed.is_loop_header(block)) {
            empty_loop_header(ed, header);
        }
    }

    let constructs = (!ed.is_one_block()).then(|| cx.constructs(ed));
    let setting = |block| {
        let nesting = constructs.as_ref().map(|it| it.nesting(block)).unwrap_or_default();
        Setting { in_continue: nesting.in_continue, in_construct: nesting.parent.is_some() }
    };
    summary.blocks = match constructs {
        Some(_) => cx.cfg(ed).order().iter().map(|&block| (block, setting(block))).collect(),
        None => vec![(Block::ENTRY, Setting::default())],
    };
    let mut sizes = [size; 3];
    for (call, callee) in calls {
        let waits = ed.block_of(call).is_some_and(|block| callee.waits(setting(block)));
        let staged = callee.size_within_a_stage;
        let costs = [callee.size, if waits { 0 } else { staged }, staged];
        sizes = std::array::from_fn(|at| sizes[at].saturating_add(costs[at]));
        summary.depth = summary.depth.max(callee.depth + 1);
        summary.can_abort |= callee.can_abort;
    }
    [summary.size, summary.size_within_a_stage, summary.size_after_a_stage] = sizes;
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
