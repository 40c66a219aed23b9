//! Dissolves one-case switches and one-trip loops, which exist only to be broken out of.
//!
//! With no early break, the construct goes. A few breaks of the form `if (c) { ...; break; } rest`
//! become `if (c) { ... } else { rest }`. A one-trip loop that must stay becomes a switch, unless a
//! break has to cross another switch. A kernel's merges promise no structure, so they stay.

use smallvec::SmallVec;

use super::{is_left_in_order, remove_unreachable, retain_incoming};
use super::{spare_nesting, split_predecessors};
use crate::analysis::{Cfg, Constructs};
use crate::grammar::Op;
use crate::ir::{Block, Draft, Editor, Intern, Merge, View};
use crate::passes::Context;

/// Each early break costs a level of nesting and a copy of the merge's phis.
const MOST_NESTED_BREAKS: usize = 4;

pub fn dissolve_wrappers(ed: &mut Editor, cx: &Context) {
    if !cx.features.is_shader() || !ed.blocks().any(|header| may_be_wrapper(ed, header)) {
        return;
    }
    remove_unreachable(ed, cx);
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let may_nest = spare_nesting(&cfg, &constructs) >= MOST_NESTED_BREAKS;
    // What is inside a wrapper that changed has stale nesting, and waits for the next round.
    let mut resume_at = 0;
    for &header in cfg.order() {
        let Some(merge) = ed.merge(header).filter(|_| cfg.rank(header) >= resume_at) else {
            continue;
        };
        let comes_round = merge.continue_target.is_some_and(|target| cfg.is_reachable(target));
        let is_wrapper = may_be_wrapper(ed, header) && !comes_round;
        let wrapper = Wrapper { cfg: &cfg, constructs: &constructs, header, merge, may_nest };
        if is_wrapper && wrapper.dissolve(ed) {
            resume_at = cfg.rank(merge.block) + 1;
        }
    }
    remove_unreachable(ed, cx);
}

/// A test that needs no analysis: the continue target of a one-trip loop is a stub.
fn may_be_wrapper(ed: &Editor, header: Block) -> bool {
    ed.merge(header).is_some_and(|merge| match merge.continue_target {
        Some(target) => ed.is_empty_block(target),
        None => ed.defined_by::<2>(ed.terminator(header), Op::Switch).is_some(),
    })
}

struct Wrapper<'a> {
    cfg: &'a Cfg,
    constructs: &'a Constructs,
    header: Block,
    merge: Merge,
    /// Whether the function is far enough below the nesting limit to turn breaks into nested
    /// selections.
    may_nest: bool,
}

/// A selection to be given a new merge, and the blocks under it that branch to the wrapper's.
type Regrouping = (Block, SmallVec<[Block; 4]>);

impl Wrapper<'_> {
    fn exits(&self) -> impl Iterator<Item = Block> {
        let inside = self.cfg.rank(self.header)..self.cfg.rank(self.merge.block);
        let sources = self.cfg.predecessors(self.merge.block).iter().copied();
        sources.filter(move |&from| inside.contains(&self.cfg.rank(from)))
    }

    /// Whether the nesting inside has changed.
    fn dissolve(&self, ed: &mut Editor) -> bool {
        let first = ed.targets(self.header).next().unwrap_or(self.header);
        let forks = ed.targets(self.header).any(|target| target != first);
        if !forks && is_left_in_order(ed, self.cfg, self.constructs, self.header) {
            self.unwrap(ed, None);
            ed.set_branch(self.header, first);
            return false;
        }
        let mut plan = Vec::new();
        let start = if forks { self.header } else { first };
        if self.is_worth_nesting(ed) && self.plan_nesting(ed, start, &mut plan, 0).is_some() {
            self.unwrap(ed, None);
            if !forks {
                ed.set_branch(self.header, first);
            }
            self.nest(ed, plan);
            return true;
        }
        let crosses_switch = |from| self.constructs.nesting(from).breakable != Some(self.header);
        if self.merge.is_loop() && !forks && !self.exits().any(crosses_switch) {
            self.unwrap(ed, Some(Merge::selection(self.merge.block)));
            let (selector, terminator) = (ed.uint(0), ed.terminator(self.header));
            ed.rewrite(terminator, Draft::untyped(Op::Switch, &[selector, first.into()]));
            return true;
        }
        false
    }

    fn unwrap(&self, ed: &mut Editor, merge: Option<Merge>) {
        ed.set_merge(self.header, merge);
        if let Some(stub) = self.merge.continue_target {
            retain_incoming(ed, self.header, |from| from != stub);
            ed.remove_block(stub);
        }
    }

    fn is_worth_nesting(&self, ed: &Editor) -> bool {
        let breaks = self.exits().count().saturating_sub(1);
        let has_few_phis = || ed.phis(self.merge.block).count() <= 1;
        self.may_nest && (breaks <= 1 || (breaks <= MOST_NESTED_BREAKS && has_few_phis()))
    }

    /// Follows the straight path from `block` to the wrapper's end. Gives the blocks that reach the
    /// wrapper's merge, and plans a new merge for each selection that holds some of them.
    fn plan_nesting(
        &self,
        ed: &Editor,
        mut block: Block,
        plan: &mut Vec<Regrouping>,
        depth: usize,
    ) -> Option<SmallVec<[Block; 4]>> {
        let end = self.merge.block;
        let inside = self.cfg.rank(self.header)..self.cfg.rank(end);
        loop {
            if !inside.contains(&self.cfg.rank(block)) || !self.cfg.is_reachable(block) {
                return Some(SmallVec::new());
            }
            let own = ed.merge(block).filter(|_| block != self.header).map(|merge| merge.block);
            let holds_exit = |merge| {
                let construct = self.cfg.rank(block)..self.cfg.rank(merge);
                self.exits().any(|from| construct.contains(&self.cfg.rank(from)))
            };
            let next = match (own, self.cfg.successors(block)) {
                (Some(merge), _) if !holds_exit(merge) => merge,
                (None, []) => return Some(SmallVec::new()),
                (None, &[(target, _)]) if target == end => {
                    return Some(SmallVec::from_elem(block, 1));
                }
                (None, &[(target, _)]) => target,
                (_, &[(a, _), (b, _)]) if depth < MOST_NESTED_BREAKS => {
                    return self.plan_fork(ed, block, [a, b], plan, depth + 1);
                }
                _ => return None,
            };
            if self.cfg.rank(next) <= self.cfg.rank(block) {
                return None;
            }
            block = next;
        }
    }

    fn plan_fork(
        &self,
        ed: &Editor,
        fork: Block,
        arms: [Block; 2],
        plan: &mut Vec<Regrouping>,
        depth: usize,
    ) -> Option<SmallVec<[Block; 4]>> {
        let old_merge = ed.merge(fork).filter(|_| fork != self.header).map(|merge| merge.block);
        // What follows the selection must belong to one arm alone.
        let rejoins = old_merge.is_some_and(|merge| self.cfg.predecessors(merge).len() > 1);
        if rejoins || ed.op(ed.terminator(fork)) != Op::BranchConditional {
            return None;
        }
        let mut exits = SmallVec::new();
        for arm in arms {
            if arm == self.merge.block {
                exits.push(fork);
            } else {
                exits.extend(self.plan_nesting(ed, arm, plan, depth)?);
            }
        }
        plan.push((fork, exits));
        Some(SmallVec::from_elem(fork, 1))
    }

    /// Inner forks come first in the plan. An outer one names them for the merge that they get.
    fn nest(&self, ed: &mut Editor, plan: Vec<Regrouping>) {
        for (fork, exits) in plan {
            let source =
                |&exit: &Block| ed.merge(exit).filter(|_| exit != fork).map_or(exit, |m| m.block);
            let sources: SmallVec<[Block; 4]> = exits.iter().map(source).collect();
            let merge = split_predecessors(ed, self.merge.block, &sources);
            ed.set_merge(fork, Some(Merge::selection(merge)));
        }
    }
}
