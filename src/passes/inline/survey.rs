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
    /// Whether the copier may leave out the variables that it can see through.
    pub defers_variables: bool,
}

/// Where a block is in its function.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub in_continue: bool,
    pub in_construct: bool,
    /// How many blocks the structure shows to dominate it, which may not be all that do.
    pub depth: u32,
    /// The depth of the innermost loop's header, or zero outside loops.
    pub loop_start: u32,
}

impl Setting {
    /// Where the block is once its function is copied to `call`. `in_construct` stays its own.
    pub fn within(self, call: Self) -> Self {
        let is_in_loop = self.loop_start > 0;
        Self {
            in_continue: self.in_continue || call.in_continue,
            in_construct: self.in_construct,
            depth: self.depth + call.depth,
            loop_start: if is_in_loop { self.loop_start + call.depth } else { call.loop_start },
        }
    }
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
        Self { graph, summaries, defers_variables: false }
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
    let calls = CallGraph::possible_calls(ed).filter(|&call| ed.op(call) == Op::FunctionCall);
    let calls: Vec<_> = calls.filter_map(inlinable).collect();
    let size = ed.size();
    for &(call, _) in &calls {
        if let Some(header) = ed.block_of(call).filter(|&block| ed.is_loop_header(block)) {
            empty_loop_header(ed, header);
        }
    }

    summary.blocks = settings(ed, cx);
    let cfg = (!ed.is_one_block()).then(|| cx.cfg(ed));
    let setting = |block| {
        let rank = cfg.as_ref().map_or(0, |cfg| cfg.rank(block));
        summary.blocks.get(rank as usize).map_or(Setting::default(), |&(_, setting)| setting)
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

/// The blocks in structured order.
fn settings(ed: &Editor, cx: &Context) -> Vec<(Block, Setting)> {
    if ed.is_one_block() {
        return vec![(Block::ENTRY, Setting::default())];
    }
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    let mut blocks: Vec<(Block, Setting)> = Vec::with_capacity(cfg.order().len());
    for &block in cfg.order() {
        let nesting = constructs.nesting(block);
        let depth_of = |of: Block| blocks.get(cfg.rank(of) as usize).map_or(0, |(_, it)| it.depth);
        let previous = blocks.last().map(|&(previous, _)| previous);
        let follows = previous.filter(|_| cfg.sole_predecessor(block) == previous);
        let dominator = constructs.merge_of(block).or(follows).or(nesting.parent);
        let depth = dominator.map_or(u32::from(block != Block::ENTRY), |it| depth_of(it) + 1);
        let loop_start =
            if ed.is_loop_header(block) { depth } else { nesting.inner_loop.map_or(0, depth_of) };
        let (in_continue, in_construct) = (nesting.in_continue, nesting.parent.is_some());
        blocks.push((block, Setting { in_continue, in_construct, depth, loop_start }));
    }
    blocks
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
