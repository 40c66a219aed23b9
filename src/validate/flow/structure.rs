//! Structured control flow (section 2.11 of the specification).
//!
//! The structural graph adds an edge from each header to its merge block and continue target. In
//! its dominator tree, a block is in the construct that its immediate dominator branches within,
//! unless it is that dominator's merge block, continue target or case. One walk thus gives every
//! block its innermost construct, and each branch is judged by the constructs at its two ends.
//!
//! No post-dominators are needed: the back-edge block post-dominates the continue target exactly
//! when it is the only block that leaves the continue construct.

use super::graph::{Dominators, ENTRY, Graph, Node};
use super::{Body, targets};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::validate::error::{Check, Locate, within_limit};
use crate::validate::module::Module;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Function,
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

#[derive(Clone, Copy, Default)]
struct Construct {
    kind: Kind,
    /// For a case or a continue construct, the header of the switch or the loop.
    header: Node,
    /// The first block of a case.
    start: Node,
    /// The header of the loop that a branch from here may break or continue.
    breakable_loop: Option<Node>,
    /// The header of the switch that a branch from here may break.
    breakable_switch: Option<Node>,
    in_continue: bool,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    merge: Option<Node>,
    continue_target: Option<Node>,
    /// The header whose merge block this is.
    merges: Option<Node>,
    /// The construct around the block, and the one that its branch is in. They differ for a header.
    outer: usize,
    inner: usize,
    is_visited: bool,
    /// Whether an earlier merge instruction or multi-way branch names the block.
    is_announced: bool,
    has_back_edge: bool,
    /// The switch that last named the block as a target.
    case_of: Option<Node>,
    falls_to: Option<Node>,
    is_fallen_into: bool,
}

#[derive(Default)]
pub struct Structure {
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
    order: Vec<Node>,
    facts: Vec<Facts>,
    constructs: Vec<Construct>,
    max_depth: usize,
}

impl Structure {
    /// Builds the structural graph and its dominators.
    pub fn build(&mut self, body: &Body, module: &Module) -> Check {
        self.facts.clear();
        self.facts.resize(body.blocks.len(), Facts::default());
        self.successors.clear();
        for (node, block) in body.blocks.iter().enumerate() {
            body.successors.edges(node).iter().for_each(|&target| self.successors.add_edge(target));
            if let Some(merge) = &block.merge {
                self.add_header(body, module, node, merge).at(merge.at)?;
            }
            self.successors.finish_node();
        }

        self.predecessors.reverse(&self.successors);
        self.dominators.compute(&self.successors, &self.predecessors);
        Ok(())
    }

    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    pub fn check(&mut self, body: &Body, module: &Module) -> Check {
        self.max_depth = module.options.limits.control_flow_nesting_depth;
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        order.extend(self.dominators.reverse_postorder());
        self.constructs.clear();
        self.constructs.push(Construct::default());
        for &node in &order {
            self.place(body, node).at(body.blocks[node].at)?;
        }
        for &node in &order {
            self.check_branch(body, node).at(body.blocks[node].terminator.at)?;
        }
        for &node in &order {
            if let Some(merge) = &body.blocks[node].merge {
                self.check_header(body, module, node).at(merge.at)?;
            }
        }
        self.order = order;
        self.check_unreachable_cycles(body)
    }

    /// The one rule that holds for blocks that not even a merge instruction leads to.
    fn check_unreachable_cycles(&mut self, body: &Body) -> Check {
        if self.order.len() == self.facts.len() {
            return Ok(());
        }
        let nodes = 0..self.facts.len();
        let sources = nodes.clone().filter(|&node| self.predecessors.edges(node).is_empty());
        let mut is_open = vec![false; self.facts.len()];
        let mut stack = Vec::new();
        for root in sources.chain(nodes) {
            if !std::mem::replace(&mut self.facts[root].is_visited, true) {
                stack.push((root, self.successors.edges(root).iter().enumerate()));
            }
            while let Some(&mut (source, ref mut targets)) = stack.last_mut() {
                let next = targets.next();
                is_open[source] = next.is_some();
                let Some((index, &target)) = next else {
                    stack.pop();
                    continue;
                };
                if !std::mem::replace(&mut self.facts[target].is_visited, true) {
                    stack.push((target, self.successors.edges(target).iter().enumerate()));
                } else if is_open[target] && index < body.successors.edges(source).len() {
                    self.continue_target(body, target).at(body.blocks[source].terminator.at)?;
                }
            }
        }
        Ok(())
    }

    /// The continue target of the block that a back edge leads to.
    fn continue_target(&self, body: &Body, header: Node) -> Check<Node> {
        match self.facts[header].continue_target {
            Some(target) => Ok(target),
            None => fail!(
                "this branch goes back to %{}, which is not a loop header",
                body.label(header)
            ),
        }
    }

    fn add_header(&mut self, body: &Body, module: &Module, header: Node, inst: &RawInst) -> Check {
        let merge = body.labelled(module, inst.inputs[0])?;
        if let Some(other) = self.facts[merge].merges.replace(header) {
            fail!("%{} is already the merge block of %{}", inst.inputs[0], body.label(other));
        }
        self.facts[header].merge = Some(merge);
        self.successors.add_edge(merge);
        if inst.op == Op::LoopMerge {
            let continue_target = body.labelled(module, inst.inputs[1])?;
            self.facts[header].continue_target = Some(continue_target);
            self.successors.add_edge(continue_target);
        }
        Ok(())
    }

    /// Finds the constructs of a block whose dominators have been placed.
    fn place(&mut self, body: &Body, node: Node) -> Check {
        let outer = match self.dominators.immediate(node) {
            None => 0,
            Some(dominator) => self.construct_under(dominator, node),
        };
        let around = self.constructs[outer];
        let nested = Construct { header: node, depth: around.depth + 1, ..around };
        let block = &body.blocks[node];
        let opened = block.merge.map(|merge| match (merge.op, block.terminator.op) {
            (Op::LoopMerge, _) => Construct {
                kind: Kind::Loop,
                breakable_loop: Some(node),
                breakable_switch: None,
                ..nested
            },
            (_, Op::Switch) => {
                Construct { kind: Kind::Switch, breakable_switch: Some(node), ..nested }
            }
            _ => Construct { kind: Kind::Selection, ..nested },
        });
        self.facts[node].outer = outer;
        self.facts[node].inner = opened.map_or(outer, |construct| self.add(construct));
        if block.terminator.op == Op::Switch {
            body.successors
                .edges(node)
                .iter()
                .for_each(|&case| self.facts[case].case_of = Some(node));
        }
        within_limit("the nesting depth of control flow", around.depth, self.max_depth)
    }

    fn construct_under(&mut self, dominator: Node, node: Node) -> usize {
        let above = self.facts[dominator];
        let within = self.constructs[above.inner];
        if above.merge == Some(node) {
            above.outer
        } else if above.continue_target == Some(node) {
            let kind = Kind::Continue;
            self.add(Construct { kind, breakable_loop: None, in_continue: true, ..within })
        } else if within.kind == Kind::Switch && self.facts[node].case_of == Some(dominator) {
            self.add(Construct { kind: Kind::Case, start: node, ..within })
        } else {
            above.inner
        }
    }

    fn add(&mut self, construct: Construct) -> usize {
        self.constructs.push(construct);
        self.constructs.len() - 1
    }

    /// Must be called in reverse postorder.
    fn check_branch(&mut self, body: &Body, node: Node) -> Check {
        self.facts[node].is_visited = true;
        let Facts { merge, continue_target, inner, .. } = self.facts[node];
        for named in merge.into_iter().chain(continue_target) {
            self.facts[named].is_announced = true;
        }
        let (op, successors) = (body.blocks[node].terminator.op, body.successors.edges(node));
        if op != Op::Branch {
            let announce =
                |&&to: &&Node| !std::mem::replace(&mut self.facts[to].is_announced, true);
            let new_paths = successors.iter().filter(announce).count();
            let is_selection = merge.is_some() && continue_target.is_none();
            let diverges = op == Op::Switch || new_paths > 1;
            ensure!(is_selection || !diverges, "this branch needs an OpSelectionMerge");
        }
        ensure!(
            !(successors.is_empty() && self.constructs[inner].in_continue),
            "every path through a continue construct must reach the loop's back edge"
        );
        for &target in successors {
            if self.facts[target].is_visited {
                self.check_back_edge(body, node, target)?;
            } else if self.facts[target].outer != inner {
                self.check_crossing(body, node, target)?;
            }
        }
        Ok(())
    }

    fn check_back_edge(&mut self, body: &Body, source: Node, header: Node) -> Check {
        let (label, merge) = (body.label(header), self.facts[header].merge);
        let continue_target = self.continue_target(body, header)?;
        let from = self.constructs[self.facts[source].inner];
        let is_in_continue = if continue_target == header {
            source == header
        } else {
            from.kind == Kind::Continue && from.header == header
        };
        ensure!(
            is_in_continue,
            "only the end of its continue construct may branch back to %{label}"
        );
        let is_second = std::mem::replace(&mut self.facts[header].has_back_edge, true);
        ensure!(!is_second, "the loop %{label} has more than one back edge");
        let stays_or_breaks = |&target: &Node| target == header || Some(target) == merge;
        ensure!(
            body.successors.edges(source).iter().all(stays_or_breaks),
            "a back-edge block may branch only to its loop's header and merge block"
        );
        Ok(())
    }

    /// A forward branch whose ends are in different constructs.
    fn check_crossing(&mut self, body: &Body, source: Node, target: Node) -> Check {
        let from = self.constructs[self.facts[source].inner];
        let to = self.constructs[self.facts[target].outer];
        let merges = |header: Node| self.facts[header].merge == Some(target);
        let continues = |header: Node| self.facts[header].continue_target == Some(target);
        let is_sibling_case =
            to.kind == Kind::Case && to.header == from.header && to.start == target;
        let is_allowed = match from.kind {
            Kind::Function => false,
            Kind::Switch if source == from.header => is_sibling_case || merges(source),
            Kind::Case if is_sibling_case => return self.fall_through(body, from.start, target),
            Kind::Continue => {
                merges(from.header) && body.successors.edges(source).contains(&from.header)
            }
            _ => {
                merges(from.header)
                    || from.breakable_switch.is_some_and(merges)
                    || from.breakable_loop.is_some_and(|header| merges(header) || continues(header))
            }
        };
        let name = match from.kind {
            _ if is_allowed => return Ok(()),
            Kind::Function => {
                fail!("%{} is inside a construct; enter by its header", body.label(target))
            }
            Kind::Selection => "selection",
            Kind::Switch => "switch",
            Kind::Case => "case of the switch",
            Kind::Loop => "loop",
            Kind::Continue => "continue construct of the loop",
        };
        let (target, header) = (body.label(target), body.label(from.header));
        fail!(
            "the branch to %{target} is not a structured exit from the {name} headed by %{header}"
        )
    }

    fn fall_through(&mut self, body: &Body, case: Node, next: Node) -> Check {
        match self.facts[case].falls_to.replace(next) {
            None => {
                let is_second = std::mem::replace(&mut self.facts[next].is_fallen_into, true);
                ensure!(!is_second, "more than one case falls through to %{}", body.label(next));
            }
            Some(other) => {
                ensure!(other == next, "the case %{} falls through to two cases", body.label(case));
            }
        }
        Ok(())
    }

    fn check_header(&self, body: &Body, module: &Module, header: Node) -> Check {
        let Facts { merge, continue_target, has_back_edge, .. } = self.facts[header];
        let is_under = |node: Node| self.dominators.immediate(node) == Some(header);
        ensure!(merge.is_some_and(is_under), "a header must strictly dominate its merge block");
        if let Some(target) = continue_target {
            let is_own = target == header || is_under(target);
            ensure!(is_own, "a loop's header must dominate its continue target");
            ensure!(has_back_edge, "this loop has no back edge");
        }
        if body.blocks[header].terminator.op == Op::Switch {
            self.check_case_order(body, module, header)?;
        }
        Ok(())
    }

    /// A case must come right before the one that it falls through to. The default has no place
    /// in that order unless it shares a block with a case.
    fn check_case_order(&self, body: &Body, module: &Module, header: Node) -> Check {
        let labels = || targets(module, &body.blocks[header].terminator);
        let mut cases = labels().filter_map(|label| body.block_of(module, label)).peekable();
        let default = cases.next().unwrap_or(ENTRY);
        let is_default_listed = labels().skip(1).any(|label| label == body.label(default));
        while let Some(case) = cases.next() {
            let mut next =
                self.facts[case].falls_to.filter(|_| self.facts[header].merge != Some(case));
            if next == Some(default) && !is_default_listed {
                next = self.facts[default].falls_to;
            }
            if let Some(next) = next
                && !cases.peek().is_some_and(|&listed| listed == case || listed == next)
            {
                let (case, next) = (body.label(case), body.label(next));
                fail!(
                    "the case %{case} falls through to %{next}, so it must be listed right before it"
                );
            }
        }
        Ok(())
    }
}
