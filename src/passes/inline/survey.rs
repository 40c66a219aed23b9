//! Readies the functions for being copied, and works out what inlining each would cost.

use super::Merger;
use super::cost::Cost;
use super::kept::Kept;
use crate::analysis::{CallGraph, root_of};
use crate::grammar::Op;
use crate::grammar::limits::MAX_NESTING;
use crate::grammar::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, LinkageType};
use crate::ir::{
    Block, Draft, Editor, FastPaths, FunctionView, Local, Merge, Module, Origin, Traits, View,
};
use crate::passes::control::{has_one_exit, remove_unreachable, spare_nesting, split_block};
use crate::passes::{Context, ModuleContext, Notice};
use crate::sort::Sort;

/// Each level of calls is a link in the chain of every debug scope under it.
pub const MOST_CALL_DEPTH: u32 = 128;
/// What a parameter may say of its memory that its argument does not.
const ACCESS_TRAITS: Traits = Traits::VOLATILE.union(Traits::COHERENT);
/// A smaller callee is cheaper to copy at once than to leave for a later stage.
const LEAST_SIZE_TO_WAIT: usize = 128;
/// A stage must leave so much for later that, if no branch folds, all stages add only half again.
const LEAST_STAGE_RATIO: usize = 3;

pub struct Survey {
    pub graph: CallGraph,
    pub summaries: Vec<Summary>,
    /// An upper bound on the cost of the rebuilt functions.
    pub cost: Cost,
    /// Whether the copier may leave out the variables that it can see through.
    pub defers_variables: bool,
    pub fast_paths: FastPaths,
}

/// Where a block is in its function.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub in_continue: bool,
    pub in_construct: bool,
    /// A lower bound on the number of blocks that dominate it, read off the constructs.
    pub depth: u32,
    /// The depth of the innermost loop's header, or zero outside loops.
    pub loop_start: u32,
}

impl Surroundings {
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
    pub blocks: Vec<(Block, Surroundings)>,
    pub is_inlinable: bool,
    /// Whether some path through it, with its callees, ends in anything but a return.
    pub can_abort: bool,
    /// The calls that stay although their callees can be inlined elsewhere, in ascending order.
    pub kept_calls: Vec<Local>,
    /// The positions of the `Volatile` or `Coherent` parameters, with those traits.
    demands: Vec<(usize, Traits)>,
    /// The function's cost with its own callees inlined.
    pub whole: Cost,
    pub call_depth: u32,
    nesting: usize,
    /// Its cost without the calls that wait for a later stage: as a callee, and as a root.
    within_a_stage: Cost,
    pub after_a_stage: Cost,
}

impl Summary {
    /// Whether a callee's call of this function is left for a later stage.
    pub fn waits(&self, call: Surroundings) -> bool {
        call.in_construct && self.whole.size >= LEAST_SIZE_TO_WAIT
    }

    /// Whether a copy of this function could end the invocation where nothing may.
    pub fn would_abort_in_continue(&self, call: Surroundings) -> bool {
        self.can_abort && call.in_continue
    }

    pub fn is_worth_a_stage(&self) -> bool {
        self.whole.size / LEAST_STAGE_RATIO > self.after_a_stage.size
    }

    /// Whether each argument is at least as volatile and coherent as its parameter.
    pub fn is_satisfied_by(&self, ed: &impl View, call: Local) -> bool {
        let traits_at = |position| ed.traits(root_of(ed, ed.arg(call, 1 + position)));
        self.demands.iter().all(|&(position, traits)| traits_at(position).contains(traits))
    }

    /// Adds the cost of a call that is to be inlined under `nesting` constructs.
    fn add_call(&mut self, callee: &Self, at: Surroundings, nesting: usize) {
        self.whole = self.whole + callee.whole;
        self.after_a_stage = self.after_a_stage + callee.within_a_stage;
        if !callee.waits(at) {
            self.within_a_stage = self.within_a_stage + callee.within_a_stage;
        }
        self.call_depth = self.call_depth.max(callee.call_depth + 1);
        self.nesting = self.nesting.max(nesting + callee.nesting);
        self.can_abort |= callee.can_abort;
    }
}

impl Survey {
    pub fn of(
        module: &mut Module,
        cx: &ModuleContext,
        merger: Merger,
        is_chosen: impl Fn(&Module, usize) -> bool,
    ) -> Self {
        let graph = CallGraph::of(module);
        let mut summaries: Vec<_> = module.functions.iter().map(|_| Summary::default()).collect();
        let mut is_called = vec![false; summaries.len()];
        let calls = graph.postorder().flat_map(|caller| graph.callees(caller));
        calls.for_each(|callee| is_called[callee] = true);
        let mut stays = vec![false; summaries.len()];
        graph.roots().for_each(|root| stays[root] = true);
        for index in graph.postorder() {
            let is_wanted = is_called[index]
                && !graph.is_recursive(index)
                && allows_inlining(module, index)
                && is_chosen(module, index);
            let has_work = graph.callees(index).any(|callee| summaries[callee].is_inlinable);
            if is_wanted || has_work {
                let merger = is_wanted.then_some(merger);
                summaries[index] =
                    cx.edit(module, index, |ed, cx| prepare(ed, cx, merger, &graph, &summaries));
            }
            let (f, summary) = (&module.functions[index], &mut summaries[index]);
            if summary.call_depth >= MOST_CALL_DEPTH {
                summary.is_inlinable = false;
                let limit = format!("calls nest over {MOST_CALL_DEPTH} deep, so some stay");
                cx.notify(Notice::GrowthLimit(limit));
            }
            stays[index] |= !summary.is_inlinable;
            let kept =
                summary.kept_calls.iter().filter_map(|&it| graph.index_of(f.local(it).arg(0)));
            kept.for_each(|callee| stays[callee] = true);
        }
        let cost = summaries.iter().zip(stays).filter(|it| it.1).map(|(it, _)| it.whole).sum();
        Self { graph, summaries, cost, defers_variables: false, fast_paths: cx.settings.fast_paths }
    }
}

/// Whether the linker may put another body in place of this one, which then tells nothing.
pub fn is_replaceable(f: FunctionView) -> bool {
    let linkage = f.decoration(f.declaration(), Decoration::LinkageAttributes);
    let binding = [LinkageType::Export as u32, LinkageType::LinkOnceODR as u32];
    linkage.and_then(<[u32]>::last).is_some_and(|kind| !binding.contains(kind))
}

pub fn allows_inlining(module: &Module, index: usize) -> bool {
    ban_on_inlining(module, index).is_none()
}

/// What in a function's declaration forbids inlining it.
pub fn ban_on_inlining(module: &Module, index: usize) -> Option<Kept> {
    let f = module.view(index);
    let control = f.inst(f.declaration()).literal(0).unwrap_or(0);
    let by_value = [FunctionParameterAttribute::ByVal as u32];
    let is_copied = |&parameter| {
        f.decorations(parameter)
            .iter()
            .any(|d| d.is(Decoration::FuncParamAttr) && d.parameters[..] == by_value)
    };
    if !f.has_body() || is_replaceable(f) {
        Some(Kept::Linked)
    } else if control & FunctionControl::DONT_INLINE.bits() != 0 {
        Some(Kept::DontInline)
    } else {
        f.parameters().iter().any(is_copied).then_some(Kept::ByValue)
    }
}

/// `merger` is given if the function is to be inlined itself.
fn prepare(
    ed: &mut Editor,
    cx: &Context,
    merger: Option<Merger>,
    graph: &CallGraph,
    summaries: &[Summary],
) -> Summary {
    merger.inspect(|merge_returns| merge_returns(ed, cx));
    remove_unreachable(ed, cx);
    let aborts = |ending: Op| !ending.is_branch() && !ending.is_return();
    let demands = ed.parameters().iter().map(|&it| ed.traits(it) & ACCESS_TRAITS).enumerate();
    let own = Cost::of(ed);
    let mut summary = Summary {
        is_inlinable: merger.is_some() && has_one_exit(ed, cx),
        can_abort: ed.blocks().any(|block| aborts(ed.op(ed.terminator(block)))),
        demands: demands.filter(|(_, traits)| !traits.is_empty()).collect(),
        whole: own,
        within_a_stage: own,
        after_a_stage: own,
        ..Summary::default()
    };
    let inlinable = |call| {
        let callee = &summaries[graph.index_of(ed.arg(call, 0))?];
        callee.is_inlinable.then_some((call, callee))
    };
    let calls = CallGraph::possible_calls(ed).filter(|&call| ed.op(call) == Op::FunctionCall);
    let calls: Vec<_> = calls.filter_map(inlinable).collect();
    empty_loop_headers(ed, cx, calls.iter().map(|&(call, _)| call));

    summary.blocks = surroundings(ed, cx);
    let structure = (!ed.is_one_block()).then(|| (cx.cfg(ed), cx.constructs(ed)));
    summary.nesting = structure.as_ref().map_or(0, |it| MAX_NESTING - spare_nesting(&it.0, &it.1));
    for (call, callee) in calls {
        let block = ed.block_of(call).unwrap_or(Block::ENTRY);
        let (rank, nesting) = structure.as_ref().map_or((0, 0), |(cfg, constructs)| {
            (cfg.rank(block) as usize, constructs.nesting(block).depth as usize)
        });
        let fits = nesting + callee.nesting <= MAX_NESTING && !ed.is_loop_header(block);
        if !fits {
            cx.limit_reached(
                "inlining would pass a limit of SPIR-V, so some calls stay".to_owned(),
            );
        }
        if fits && callee.is_satisfied_by(ed, call) {
            let at = summary.blocks.get(rank).map_or(Surroundings::default(), |&(_, it)| it);
            summary.add_call(callee, at, nesting);
        } else {
            summary.kept_calls.push(call);
        }
    }
    summary.kept_calls.stable_sort();
    summary
}

/// The blocks in structured order.
fn surroundings(ed: &Editor, cx: &Context) -> Vec<(Block, Surroundings)> {
    if ed.is_one_block() {
        return vec![(Block::ENTRY, Surroundings::default())];
    }
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    let mut blocks: Vec<(Block, Surroundings)> = Vec::with_capacity(cfg.order().len());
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
        blocks.push((block, Surroundings { in_continue, in_construct, depth, loop_start }));
    }
    blocks
}

/// A loop's header must stay one block, so the calls in it move to a block of their own. That may
/// put a selection around the loop's body, and is done only if every level could take one more.
fn empty_loop_headers(ed: &mut Editor, cx: &Context, calls: impl Iterator<Item = Local>) {
    let mut has_room = None;
    for call in calls {
        let header = ed.block_of(call).filter(|&block| ed.is_loop_header(block));
        let check = || spare_nesting(&cx.cfg(ed), &cx.constructs(ed)) > MAX_NESTING / 2;
        if let Some(header) = header.filter(|_| *has_room.get_or_insert_with(check)) {
            empty_loop_header(ed, header);
        }
    }
}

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
