//! Statements, selections and jumps.
//!
//! Every edge records what the registers hold along it, and a block gets a phi for each register on
//! which its edges disagree. Code that nothing reaches is left out.

use spvopt::rspirv::spirv::{Capability, Op, SelectionControl};

use super::convergence::Flow;
use super::globals::literal;
use super::uniformity::Agreed;
use super::{Emitter, Value};
use crate::random::ast::{Action, Case, Expr, Jump, Node, Stmt, Style};
use crate::random::types::{BOOL, UINT};

/// A block that is not emitted yet, with the block and the bindings of each edge into it.
pub struct Join {
    label: u32,
    edges: Vec<(u32, Vec<u32>)>,
}

/// An index into the emitter's joins.
#[derive(Clone, Copy)]
pub struct Target(usize);

/// The ways out of the present construct.
#[derive(Clone, Copy, Default)]
pub struct Exits {
    pub innermost_merge: Option<Target>,
    pub loop_merge: Option<Target>,
    pub loop_continue: Option<Target>,
    pub may_return: bool,
    pub has_relaxed_result: bool,
    /// In a continue construct, even a merge block that nothing reaches must lead to the back edge.
    pub must_go_on: bool,
    /// Whether a workgroup has several invocations and all are sure to come here.
    pub is_in_step: bool,
    pub flow: Flow,
}

impl Emitter<'_> {
    pub(super) fn target(&mut self) -> Target {
        self.joins.push(Join { label: self.globals.fresh(), edges: Vec::new() });
        Target(self.joins.len() - 1)
    }

    pub(super) fn label(&self, target: Target) -> u32 {
        self.joins[target.0].label
    }

    /// Records an edge from the open block, and returns the label that it leads to.
    fn edge(&mut self, target: Target) -> u32 {
        let from = self.block.expect("only an open block can branch");
        let Join { label, edges } = &mut self.joins[target.0];
        if edges.iter().all(|edge| edge.0 != from) {
            edges.push((from, self.bindings.clone()));
        }
        *label
    }

    pub(super) fn terminate(&mut self, op: Op, operands: &[u32]) {
        self.push(op, operands);
        self.block = None;
    }

    /// Does nothing if no block is open.
    pub(super) fn branch(&mut self, target: Target) {
        if self.block.is_some() {
            let label = self.edge(target);
            self.terminate(Op::Branch, &[label]);
        }
    }

    pub(super) fn branch_on(&mut self, condition: u32, [then, otherwise]: [Target; 2]) {
        let operands = [condition, self.edge(then), self.edge(otherwise)];
        self.terminate(Op::BranchConditional, &operands);
    }

    /// Opens a block, and tells whether anything reaches it.
    pub(super) fn open(&mut self, target: Target) -> bool {
        let (label, edges) = (self.label(target), std::mem::take(&mut self.joins[target.0].edges));
        self.push(Op::Label, &[label]);
        self.block = Some(label);
        let Some((_, first)) = edges.first() else { return false };
        self.bindings.clone_from(first);
        for (at, variable) in self.program.variables.iter().enumerate() {
            if edges.iter().any(|(_, bindings)| bindings[at] != first[at]) {
                let pairs: Vec<_> = edges.iter().flat_map(|(from, it)| [it[at], *from]).collect();
                self.bindings[at] = self.compute(Op::Phi, &variable.ty, &pairs).id;
                self.relax_if(variable.is_relaxed, self.bindings[at]);
            }
        }
        true
    }

    pub(super) fn open_merge(&mut self, merge: Target) {
        if !self.open(merge) {
            self.terminate(Op::Unreachable, &[]);
        }
    }

    pub(super) fn statements(&mut self, block: &[Stmt]) {
        for stmt in block {
            if self.block.is_some() {
                self.next_line();
                let exits = self.exits;
                self.exits.is_in_step &= stmt.blocks.is_empty();
                self.statement(stmt);
                self.exits = exits;
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.action {
            Action::Assign => self.assign(stmt),
            Action::Evaluate => drop(self.expr(&stmt.exprs[0])),
            Action::Exchange if self.is_writable(&stmt.exprs[0]) => {
                let value = self.exchange(&stmt.exprs[1]);
                self.write(&stmt.exprs[0], value);
            }
            Action::Barrier | Action::Exchange => self.barrier(stmt.style),
            Action::If => {
                let condition = self.expr(&stmt.exprs[0]).id;
                if !self.is_uniform(&stmt.exprs[0]) {
                    self.exits.flow = Flow::Divergent;
                }
                self.if_else(condition, stmt);
            }
            Action::Split => self.split(stmt),
            Action::Switch(cases) => self.switch(stmt, cases),
            Action::Loop(header) => self.counted_loop(stmt, *header),
            Action::Jump(jump) => self.jump(*jump, stmt),
            Action::Return if self.exits.may_return => {
                self.departures.has_left = true;
                self.return_from_function(stmt.exprs.first())
            }
            Action::Return => {}
            Action::Discard(op) => self.discard(*op),
        }
    }

    fn if_else(&mut self, condition: u32, stmt: &Stmt) {
        let has_code = [0, 1].map(|arm| !stmt.blocks[arm].is_empty());
        self.select(condition, has_code, stmt.style, |this, arm| {
            this.statements(&stmt.blocks[arm])
        });
    }

    fn split(&mut self, stmt: &Stmt) {
        let word = self.expr(&stmt.exprs[0]);
        let operands = [self.with_number(Op::BitwiseAnd, &word, 1), self.number(&UINT, 0)];
        let condition = self.op(Op::IEqual, &BOOL, &operands).id;
        self.exits.flow = Flow::Divergent;
        self.agreed.push(Agreed::Value(operands[0].clone()));
        self.if_else(condition, stmt);
        self.agreed.pop();
    }

    fn discard(&mut self, op: Op) {
        if op == Op::DemoteToHelperInvocation {
            self.allow_demotion();
            return self.push(op, &[]);
        }
        if op == Op::TerminateInvocation {
            self.extend_before(6, "SPV_KHR_terminate_invocation");
        }
        if self.exits.may_return {
            self.departures.has_left = true;
            self.terminate(op, &[]);
        }
    }

    pub(super) fn allow_demotion(&mut self) {
        self.globals.capabilities.insert(Capability::DemoteToHelperInvocation);
        self.globals.extensions.insert("SPV_EXT_demote_to_helper_invocation");
    }

    fn assign(&mut self, stmt: &Stmt) {
        let pairs = stmt.exprs.chunks(2).filter(|pair| self.is_writable(&pair[0]));
        let pairs: Vec<_> = pairs.collect();
        if matches!(pairs[..], [[target, source]] if stmt.style.has(0, 3) && self.copy(target, source))
        {
            return;
        }
        let values: Vec<_> = pairs.iter().map(|pair| self.settled(&pair[1])).collect();
        pairs.iter().zip(values).for_each(|(pair, value)| self.write(&pair[0], value));
    }

    pub(super) fn return_from_function(&mut self, result: Option<&Expr>) {
        let Some(result) = result else { return self.terminate(Op::Return, &[]) };
        let value = self.settled(result);
        let value = self.fit_if(self.exits.has_relaxed_result, value, result.style);
        self.terminate(Op::ReturnValue, &[value.id]);
    }

    fn jump(&mut self, jump: Jump, stmt: &Stmt) {
        let target = match jump {
            Jump::Break => self.exits.innermost_merge,
            Jump::BreakLoop => self.exits.loop_merge,
            Jump::Continue => self.exits.loop_continue,
        };
        let Some(target) = target else { return };
        self.departures.has_jumped = true;
        let always = self.exits.must_go_on.then(|| Expr::number(&BOOL, 1));
        let Some(condition) = stmt.exprs.first().or(always.as_ref()) else {
            return self.branch(target);
        };
        let (condition, next) = (self.expr(condition).id, self.target());
        self.branch_on(
            condition,
            if stmt.style.has(0, 2) { [next, target] } else { [target, next] },
        );
        self.open(next);
    }

    /// Emits a selection and opens its merge block. An arm without code may get no block either.
    pub(super) fn select(
        &mut self,
        condition: u32,
        has_code: [bool; 2],
        style: Style,
        mut emit_arm: impl FnMut(&mut Self, usize),
    ) {
        let merge = self.target();
        let skipped = has_code.iter().rposition(|&has_code| !has_code && !style.has(0, 3));
        let arms = [0, 1].map(|arm| if skipped == Some(arm) { merge } else { self.target() });
        let hints = [SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN];
        let hint = hints.into_iter().zip(1..).find(|&(_, choice)| style.has(choice, 12));
        self.push(Op::SelectionMerge, &[self.label(merge), hint.map_or(0, |it| it.0.bits())]);
        let header = self.block;
        self.branch_on(condition, arms);
        for (arm, target) in arms.into_iter().enumerate() {
            if skipped == Some(arm) {
                self.block = header;
                emit_arm(self, arm);
                self.block = None;
            } else {
                self.open(target);
                emit_arm(self, arm);
                self.branch(merge);
            }
        }
        self.open_merge(merge);
    }

    pub(super) fn choose(&mut self, expr: &Expr) -> Value {
        let condition = self.expr(&expr.args[0]);
        let has_code = [1, 2].map(|arm| !matches!(expr.args[arm].node, Node::Constant(_)));
        let arm = |this: &mut Self, arm: usize| match &expr.args[arm + 1] {
            // `a && b` and `a || b` as glslang has them, with `a` itself in the phi.
            it if it.ty == condition.ty
                && it.is_constant(|leaf| leaf != arm as u64)
                && it.style.has(1, 2) =>
            {
                condition.id
            }
            it => this.settled(it).id,
        };
        if !expr.style.has(3, 4) {
            return self.phi(condition.id, has_code, expr, arm);
        }
        // `if (c) t = a; ... c ? t : b`, where `t` is undefined on the path that does not use it.
        let undefined = self.globals.blank(Op::Undef, &expr.ty);
        let early = self.phi(condition.id, [true, false], expr, |this, at| {
            if at == 0 { arm(this, 0) } else { undefined }
        });
        self.phi(
            condition.id,
            [false, true],
            expr,
            |this, at| if at == 0 { early.id } else { arm(this, 1) },
        )
    }

    /// A selection whose arms each give a value for `expr`.
    pub(super) fn phi(
        &mut self,
        condition: u32,
        has_code: [bool; 2],
        expr: &Expr,
        value: impl Fn(&mut Self, usize) -> u32,
    ) -> Value {
        let mut pairs = Vec::new();
        let flow = std::mem::replace(&mut self.exits.flow, Flow::Divergent);
        self.select(condition, has_code, expr.style, |this, arm| {
            pairs.push(value(this, arm));
            pairs.extend(this.block);
        });
        self.exits.flow = flow;
        self.compute(Op::Phi, &expr.ty, &pairs)
    }

    fn switch(&mut self, stmt: &Stmt, cases: &[Case]) {
        let (selector, merge) = (self.expr(&stmt.exprs[0]), self.target());
        let scalar = selector.ty.scalar();
        let targets: Vec<_> = cases.iter().map(|_| self.target()).collect();
        let default = cases.iter().position(|case| case.is_default).map_or(merge, |at| targets[at]);
        let mut operands = vec![selector.id, self.edge(default)];
        for (case, &target) in cases.iter().zip(&targets) {
            for &number in &case.literals {
                operands.extend(literal(scalar, scalar.bits_of(number)));
                operands.push(self.edge(target));
            }
        }
        self.push(Op::SelectionMerge, &[self.label(merge), 0]);
        self.terminate(Op::Switch, &operands);
        self.exits.innermost_merge = Some(merge);
        self.exits.flow = Flow::Divergent;
        for (at, (case, block)) in cases.iter().zip(&stmt.blocks).enumerate() {
            self.open(targets[at]);
            let depth = self.agreed.len();
            let is_fallen_into = at > 0 && cases[at - 1].falls_through;
            if case.literals.len() == 1 && !case.is_default && !is_fallen_into {
                self.agree(Agreed::Value(selector.clone()));
            }
            self.statements(block);
            self.agreed.truncate(depth);
            self.branch(
                targets.get(at + 1).copied().filter(|_| case.falls_through).unwrap_or(merge),
            );
        }
        self.open_merge(merge);
    }
}
