//! Aggressive dead code elimination, after Cytron et al.: everything is dead until a side effect is
//! shown to need it. The nesting of constructs takes the place of control dependence.
//!
//! A store to a local variable is needed only if something reads the variable. A construct is needed
//! only if something in it is, and then so is every branch that leaves it. A loop that nothing needs
//! is taken to end, as Vulkan requires, unless it has no way out at all or waits on memory that
//! others write. A kernel's merges are only hints, so all of its branches stay.
//!
//! Users come after their operands, so one walk backwards marks most of what is needed. Only what is
//! found to be needed behind the walk, through a loop, a variable or a branch, goes on a worklist.

use bumpalo::collections::Vec as BumpVec;

use crate::analysis::{Cfg, Constructs, Lists, Volatility, root_of};
use crate::grammar::spirv::Capability;
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local, OperandTable, Ref, Table, View};
use crate::passes::control::{remove_unreachable, settle_lost_edges};
use crate::passes::{Context, debug_info};

pub fn remove_dead_code(ed: &mut Editor, cx: &Context) {
    remove_unreachable(ed, cx);
    ed.resolve_uses();
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let mut marker = Marker {
        cfg: &cfg,
        constructs: &constructs,
        is_live: ed.operand_table(false),
        is_kept: ed.block_table(false),
        least_root: least_root(ed, cx),
        passed: u32::MAX,
        pending: BumpVec::new_in(cx.scratch),
        suspects: BumpVec::new_in(cx.scratch),
        stores: BumpVec::new_in(cx.scratch),
    };
    if !cx.features.is_shader() {
        cfg.order().iter().for_each(|&block| marker.is_live[ed.terminator(block)] = true);
    }
    marker.mark(ed);
    debug_info::salvage(ed, |value| !marker.is_live[value]);

    // A dead construct goes whole, further down.
    let is_inside_dead = |block| constructs.parent(block).is_some_and(|it| !marker.is_kept[it]);
    for &inst in marker.suspects.iter().filter(|&&inst| !marker.is_live[inst]) {
        if ed.block_of(inst).is_some_and(|at| !is_inside_dead(at) && inst != ed.terminator(at)) {
            ed.remove(inst);
        }
    }
    let mut removes_constructs = false;
    for &block in cfg.order().iter().filter(|&&block| !is_inside_dead(block)) {
        if let Some(merge) = ed.merge(block).filter(|_| !marker.is_kept[block]) {
            for &inner in cfg.run(block, merge.block).iter().skip(1) {
                debug_info::forget_values_in(ed, inner, ed.terminator(block));
            }
            ed.set_merge(block, None);
            ed.set_branch(block, merge.block);
            removes_constructs = true;
        }
    }
    if removes_constructs {
        settle_lost_edges(ed, cx);
    }
}

/// The weakest effect that can make an instruction needed for its own sake.
fn least_root(ed: &Editor, cx: &Context) -> Effect {
    let may_wait = Volatility::is_declared(ed) || cx.features.has(Capability::VulkanMemoryModel);
    if may_wait { Effect::Reads } else { Effect::Writes }
}

struct Marker<'a> {
    cfg: &'a Cfg,
    constructs: &'a Constructs,
    is_live: OperandTable<Local, bool>,
    /// For each header, whether its construct stays.
    is_kept: Table<Block, bool>,
    least_root: Effect,
    /// The rank of the block that the walk has last left.
    passed: u32,
    /// Live instructions behind the walk, whose needs are still to be marked.
    pending: BumpVec<'a, Local>,
    /// The instructions that were not live when the walk passed them.
    suspects: BumpVec<'a, Local>,
    /// The suspects that store to a variable, each with that variable's number.
    stores: BumpVec<'a, (u32, Local)>,
}

impl Marker<'_> {
    fn mark(&mut self, ed: &Editor) {
        self.keep_branches(ed, self.cfg.order());
        for &block in self.cfg.order().iter().rev() {
            self.walk(ed, block);
            self.drain(ed, &Lists::default());
        }
        for variable in ed.variables() {
            let list = if self.is_live[variable] { &mut self.pending } else { &mut self.suspects };
            list.push(variable);
        }
        self.drain(ed, &Lists::group(&self.stores));
    }

    fn walk(&mut self, ed: &Editor, block: Block) {
        let mut has_live_code = false;
        for inst in ed.insts_backwards(block) {
            let it = ed.local(inst);
            if it.effect >= self.least_root && self.is_root(ed, block, inst) {
                self.is_live[inst] = true;
            }
            if !self.is_live[inst] {
                self.suspects.push(inst);
            } else if it.op == Op::Phi {
                self.pending.push(inst);
            } else {
                self.is_live.set_for_args(it, true);
                has_live_code = true;
            }
        }
        self.passed = self.cfg.rank(block);
        if has_live_code {
            self.keep_constructs(ed, block, self.is_live[ed.terminator(block)]);
        }
    }

    fn drain(&mut self, ed: &Editor, stores: &Lists<Local>) {
        while let Some(inst) = self.pending.pop() {
            let it = ed.local(inst);
            it.args().iter().for_each(|&arg| self.need(ed, arg));
            match it.op {
                Op::Phi => ed.incoming(inst).for_each(|(_, from)| self.need_branch(ed, from)),
                Op::Variable => stores.get(inst.number()).iter().for_each(|&it| self.need(ed, it)),
                _ => {}
            }
            if let Some(block) = ed.block_of(inst) {
                self.keep_constructs(ed, block, it.effect == Effect::Terminator);
            }
        }
    }

    #[inline]
    fn need(&mut self, ed: &Editor, value: impl Into<Ref>) {
        if let Some(inst) = value.into().local()
            && !std::mem::replace(&mut self.is_live[inst], true)
            && ed.block_of(inst).is_some_and(|block| self.cfg.rank(block) >= self.passed)
        {
            self.pending.push(inst);
        }
    }

    fn need_branch(&mut self, ed: &Editor, block: Block) {
        self.need(ed, ed.terminator(block));
    }

    /// Whether it must stay even if nothing uses its result.
    #[inline(never)]
    fn is_root(&mut self, ed: &Editor, block: Block, inst: Local) -> bool {
        let it = ed.local(inst);
        let is_watched = || match Volatility::of_access(ed, inst) {
            _ if matches!(it.op, Op::Variable | Op::FunctionParameter) => false,
            Volatility::Stable => false,
            Volatility::Coherent => {
                ed.is_loop_header(block) || self.constructs.nesting(block).inner_loop.is_some()
            }
            Volatility::Volatile => true,
        };
        match it.effect {
            Effect::Writes => match root_of(ed, it.arg(0)).local() {
                Some(root) if ed.op(root) == Op::Variable && !is_watched() => {
                    self.stores.extend((!self.is_live[root]).then_some((root.number(), inst)));
                    self.is_live[root]
                }
                _ => true,
            },
            Effect::Reads | Effect::Observes => is_watched(),
            Effect::Terminator => {
                let never_ends = ed
                    .merge(block)
                    .is_some_and(|merge| merge.is_loop() && !self.cfg.is_reachable(merge.block));
                never_ends || !(it.op.is_branch() || it.op == Op::Unreachable)
            }
            effect => effect.must_stay(),
        }
    }

    /// Keeps the constructs around live code in a block, which `is_branch` if it is the terminator.
    #[inline]
    fn keep_constructs(&mut self, ed: &Editor, block: Block, is_branch: bool) {
        // What is in a loop's header runs on every trip.
        let is_own = ed.merge(block).is_some_and(|merge| merge.is_loop() || is_branch);
        let mut around = if is_own { Some(block) } else { self.constructs.parent(block) };
        while let Some(header) = around.filter(|&header| !self.is_kept[header]) {
            self.keep(ed, header);
            around = self.constructs.parent(header);
        }
    }

    fn keep(&mut self, ed: &Editor, header: Block) {
        let cfg = self.cfg;
        self.is_kept[header] = true;
        self.need_branch(ed, header);
        if let Some(merge) = ed.merge(header) {
            self.keep_branches(ed, cfg.run(header, merge.block).get(1..).unwrap_or_default());
            for exit in [merge.block].into_iter().chain(merge.continue_target) {
                cfg.predecessors(exit).iter().for_each(|&from| self.need_branch(ed, from));
            }
        }
    }

    /// Marks the branches in a run of blocks, but not those of the constructs in it.
    fn keep_branches(&mut self, ed: &Editor, mut blocks: &[Block]) {
        while let Some(&block) = blocks.first() {
            let nested = ed.merge(block).map(|merge| self.cfg.run(block, merge.block).len());
            if nested.is_none() {
                self.need_branch(ed, block);
            }
            blocks = blocks.get(nested.unwrap_or(1).max(1)..).unwrap_or_default();
        }
    }
}
