//! Aggressive dead code removal: everything is dead until a side effect is shown to need it.
//!
//! A store to a local variable is needed only if something reads the variable. A construct is needed
//! only if something in it is, and then so is every branch that leaves it. A loop that nothing needs
//! is taken to end, as Vulkan requires, unless it has no way out at all.

use std::rc::Rc;

use crate::analysis::{Cfg, Constructs, Lists, root_of};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Head, Local, Table, Traits, View};
use crate::passes::control::{match_phis_to_edges, remove_unreachable};
use crate::passes::{Context, Worklist, notes};

pub fn remove_dead_code(ed: &mut Editor, cx: &Context) {
    remove_unreachable(ed, cx);
    ed.resolve_uses();
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    let mut marker = Marker {
        live: Worklist::new(ed, cx.scratch),
        is_kept: ed.block_table(false),
        cfg: cfg.clone(),
        constructs: constructs.clone(),
    };
    marker.mark(ed);
    notes::salvage(ed, |value| !marker.live.has_seen(value));

    // A dead construct goes whole, further down.
    let is_inside_dead = |block| constructs.parent(block).is_some_and(|it| !marker.is_kept[it]);
    for inst in ed.locals_if(|inst| !marker.live.has_seen(inst)) {
        let Head { op, effect, .. } = ed.local_head(inst);
        let block = ed.block_of(inst).filter(|&block| !is_inside_dead(block));
        if block.is_some() && effect != Effect::Terminator && op != Op::FunctionParameter {
            ed.remove(inst);
        }
    }
    let mut removes_constructs = false;
    for &block in cfg.order().iter().filter(|&&block| !is_inside_dead(block)) {
        if let Some(merge) = ed.merge(block).filter(|_| !marker.is_kept[block]) {
            for &inner in cfg.run(block, merge.block).iter().skip(1) {
                notes::forget_values_in(ed, inner, ed.terminator(block));
            }
            ed.set_merge(block, None);
            ed.set_branch(block, merge.block);
            removes_constructs = true;
        }
    }
    if removes_constructs {
        remove_unreachable(ed, cx);
        match_phis_to_edges(ed, cx);
    }
}

struct Marker<'s> {
    live: Worklist<'s>,
    /// For each header, whether its construct stays.
    is_kept: Table<Block, bool>,
    cfg: Rc<Cfg>,
    constructs: Rc<Constructs>,
}

impl Marker<'_> {
    fn mark(&mut self, ed: &Editor) {
        let stores = self.mark_roots(ed);
        self.keep_branches(ed, self.cfg.clone().order());
        let mut has_live_code = ed.block_table(false);
        while let Some(inst) = self.live.pop() {
            let it = ed.local(inst);
            it.for_each_padded(|arg| self.live.push(arg));
            match it.op {
                Op::Phi => self.live.extend(ed.incoming(inst).map(|(_, from)| ed.terminator(from))),
                Op::Variable => self.live.extend(stores.get(inst.number()).iter().copied()),
                _ => {}
            }
            let Some(block) = ed.block_of(inst) else { continue };
            if std::mem::replace(&mut has_live_code[block], true) && it.effect != Effect::Terminator
            {
                continue;
            }
            // What is in a loop's header runs on every trip.
            let is_own = ed
                .merge(block)
                .is_some_and(|merge| merge.is_loop() || it.effect == Effect::Terminator);
            let around = if is_own { Some(block) } else { self.constructs.parent(block) };
            if around.is_some_and(|header| !self.is_kept[header]) {
                self.keep_constructs(ed, around);
            }
        }
    }

    /// Marks what must stay in any case, and gives each local variable's stores.
    fn mark_roots(&mut self, ed: &Editor) -> Lists<Local> {
        let mut stores = Vec::new();
        let has_volatiles = ed.decoration_sets().all_traits().contains(Traits::VOLATILE);
        let least = if has_volatiles { Effect::Reads } else { Effect::Writes };
        for inst in ed.locals_where(|head| head.effect >= least) {
            let it = ed.local(inst);
            match it.effect {
                Effect::Writes => match root_of(ed, it.arg(0)).local() {
                    Some(root) if ed.op(root) == Op::Variable && !is_volatile(ed, root) => {
                        stores.push((root.number(), inst))
                    }
                    _ => self.live.push(inst),
                },
                Effect::Reads => {
                    self.live.extend(is_volatile(ed, root_of(ed, it.arg(0))).then_some(inst));
                }
                Effect::Terminator => {
                    let merge = ed.block_of(inst).and_then(|block| ed.merge(block));
                    let never_ends = merge.is_some_and(|merge| {
                        merge.is_loop() && !self.cfg.is_reachable(merge.block)
                    });
                    self.live.extend(
                        (never_ends || !(it.op.is_branch() || it.op == Op::Unreachable))
                            .then_some(inst),
                    );
                }
                Effect::Observes => {}
                _ => self.live.push(inst),
            }
        }
        Lists::group(&stores)
    }

    fn keep_constructs(&mut self, ed: &Editor, mut around: Option<Block>) {
        let cfg = self.cfg.clone();
        while let Some(header) = around.filter(|&header| !self.is_kept[header]) {
            self.is_kept[header] = true;
            self.live.push(ed.terminator(header));
            if let Some(merge) = ed.merge(header) {
                self.keep_branches(ed, cfg.run(header, merge.block).get(1..).unwrap_or_default());
                let exits = [merge.block].into_iter().chain(merge.continue_target);
                self.live.extend(
                    exits.flat_map(|exit| cfg.predecessors(exit)).map(|&from| ed.terminator(from)),
                );
            }
            around = self.constructs.parent(header);
        }
    }

    /// Marks the branches in a run of blocks, but not those of the constructs in it.
    fn keep_branches(&mut self, ed: &Editor, mut blocks: &[Block]) {
        while let Some(&block) = blocks.first() {
            let nested = ed.merge(block).map(|merge| self.cfg.run(block, merge.block).len());
            self.live.extend(nested.is_none().then(|| ed.terminator(block)));
            blocks = blocks.get(nested.unwrap_or(1).max(1)..).unwrap_or_default();
        }
    }
}

fn is_volatile(ed: &Editor, root: impl Into<crate::ir::Ref>) -> bool {
    let root = root.into();
    let is_marked = |value| ed.traits(value).contains(Traits::VOLATILE);
    ed.decoration_sets().all_traits().contains(Traits::VOLATILE)
        && (is_marked(root) || ed.holds(ed.pointee(ed.type_of(root)), is_marked))
}
