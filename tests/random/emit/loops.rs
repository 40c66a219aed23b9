//! Loops, in the shapes that front ends give them. A counter that only the loop writes runs to a
//! small bound, so each one ends.

use spvopt::rspirv::spirv::Op;

use super::control::{Exits, Target};
use super::convergence::Flow;
use super::uniformity::Agreed;
use super::{Emitter, Value};
use crate::random::ast::{Action, Expr, Home, Loop, Node, Stmt, Style, Test};
use crate::random::types::{BOOL, UINT};

/// One loop while it is emitted.
struct Frame<'s> {
    stmt: &'s Stmt,
    shape: Loop,
    counter: Expr,
    /// Where the counter ends, unless that is computed anew on each trip.
    end: Option<Value>,
    header: Target,
    merge: Target,
}

fn is_straight(stmt: &Stmt) -> bool {
    matches!(stmt.action, Action::Assign | Action::Evaluate)
        && !stmt.exprs.iter().any(Expr::branches)
}

/// The comparison that holds exactly when this one does not.
fn opposite(comparison: Op) -> Op {
    match comparison {
        Op::ULessThan => Op::UGreaterThanEqual,
        Op::SLessThan => Op::SGreaterThanEqual,
        Op::ULessThanEqual => Op::UGreaterThan,
        Op::SLessThanEqual => Op::SGreaterThan,
        Op::SGreaterThan => Op::SLessThanEqual,
        Op::SGreaterThanEqual => Op::SLessThan,
        _ => Op::IEqual,
    }
}

impl Emitter<'_> {
    pub(super) fn counted_loop(&mut self, stmt: &Stmt, shape: Loop) {
        let frame = self.enter_loop(stmt, shape);
        let phis = self.header_phis(&frame);
        let (depth, has_jumped) = (self.agreed.len(), self.departures.has_jumped);
        let has_even_test = stmt.exprs.iter().all(|expr| self.is_uniform(expr));
        if shape.step > 0 {
            self.agree(Agreed::Counter(frame.counter.clone()));
        }
        if !has_even_test || self.departures.may_leave(stmt) {
            self.exits.flow = match shape.step {
                1.. => self.first_trip_only(|this| this.expr(&frame.counter), shape.origin),
                _ => Flow::Divergent,
            };
        }
        let is_plain = !stmt.exprs.iter().any(Expr::branches);
        let is_one_block =
            shape.test == Test::AtEnd && is_plain && stmt.blocks.iter().flatten().all(is_straight);
        let continuing = if is_one_block { frame.header } else { self.target() };
        let loop_merge = [self.label(frame.merge), self.label(continuing), shape.control.bits()];
        if is_one_block {
            self.statements(&stmt.blocks[0]);
        } else {
            self.exits.innermost_merge = Some(frame.merge);
            self.exits.loop_merge = Some(frame.merge);
            self.exits.loop_continue = Some(continuing);
            self.test_first(&frame, &loop_merge, is_plain);
            if !has_even_test && !matches!(shape.test, Test::AtEnd | Test::Never) {
                self.exits.flow = Flow::Divergent;
            }
            self.statements(&stmt.blocks[0]);
            self.branch(continuing);
        }

        let is_reached = is_one_block || self.open(continuing);
        if is_reached {
            self.exits = Exits { must_go_on: true, flow: self.exits.flow, ..Exits::default() };
            self.statements(&stmt.blocks[1]);
            let count = self.expr(&frame.counter);
            let subtracts = shape.step < 0 && !stmt.style.has(2, 2);
            let (op, step) =
                if subtracts { (Op::ISub, -shape.step) } else { (Op::IAdd, shape.step) };
            let next = self.with_number(op, &count, step);
            self.write(&frame.counter, next);
        }
        let test = match shape.test {
            Test::AtEnd if is_reached => Some(self.test(&frame, frame.header)),
            Test::Never if is_reached => {
                Some((self.number(&BOOL, 0).id, [frame.header, frame.merge]))
            }
            _ => None,
        };
        let latch = self.block.expect("nothing leaves a continue construct");
        for (variable, at) in phis {
            let value = if is_reached { self.bindings[variable] } else { self.code[at - 2] };
            self.code[at..at + 2].copy_from_slice(&[value, latch]);
        }
        if is_one_block {
            self.push(Op::LoopMerge, &loop_merge);
        }
        match test {
            Some((condition, targets)) => self.branch_on(condition, targets),
            None => self.branch(frame.header),
        }
        self.open_merge(frame.merge);
        self.agreed.truncate(depth);
        self.departures.has_jumped = has_jumped;
    }

    /// `do { value = ..; } while (trip++ < bound)`, with the value in a register or in a variable
    /// that nothing else writes.
    pub(super) fn last_trip(&mut self, expr: &Expr) -> Value {
        let (bound, zero) = (self.below(&expr.args[0], 4), self.globals.word(0));
        let before = self.block.expect("only an open block can start a loop");
        let [header, body, latch, merge] = [(); 4].map(|()| self.target());
        self.branch(header);
        self.open(header);
        let trip = self.compute(Op::Phi, &UINT, &[zero, before, 0, self.label(latch)]);
        let back_edge = self.code.len() - 2;
        let flow = self.exits.flow;
        self.exits.flow = self.first_trip_only(|_| trip.clone(), 0);
        self.push(Op::LoopMerge, &[self.label(merge), self.label(latch), 0]);
        self.branch(body);

        self.open(body);
        self.agree(Agreed::Value(trip.clone()));
        let value = self.settled(&expr.args[1]);
        self.agreed.pop();
        self.exits.flow = flow;
        let variable = expr.style.has(0, 2).then(|| self.temporary(&expr.ty, None));
        variable.into_iter().for_each(|variable| self.push(Op::Store, &[variable, value.id]));
        self.branch(latch);

        self.open(latch);
        self.code[back_edge] = self.with_number(Op::IAdd, &trip, 1).id;
        let goes_on = self.op(Op::ULessThan, &BOOL, &[trip, bound]).id;
        self.branch_on(goes_on, [header, merge]);
        self.open(merge);
        variable.map_or(value, |variable| self.compute(Op::Load, &expr.ty, &[variable]))
    }

    fn bound(&mut self, stmt: &Stmt) -> Value {
        let bound = &stmt.exprs[0];
        self.below(bound, if bound.is_constant(|leaf| leaf == 4) { 5 } else { 4 })
    }

    /// Starts the counter and opens the header.
    fn enter_loop<'s>(&mut self, stmt: &'s Stmt, shape: Loop) -> Frame<'s> {
        let counter = Expr::new(&stmt.exprs[0].ty, Node::Variable(shape.counter), Vec::new());
        let origin = self.number(&counter.ty, shape.origin);
        let (start, end) = match shape.step {
            ..0 => (self.bound(stmt), Some(origin)),
            // A moving end could slip past a test for equality.
            _ if shape.comparison == Op::INotEqual || stmt.style.has(0, 2) => {
                (origin, Some(self.bound(stmt)))
            }
            _ => (origin, None),
        };
        self.write(&counter, start);
        Frame { stmt, shape, counter, end, header: self.target(), merge: self.target() }
    }

    /// Opens the header. Returns each register with a phi there, and where its back edge goes.
    fn header_phis(&mut self, frame: &Frame<'_>) -> Vec<(usize, usize)> {
        let before = self.block.expect("only an open block can start a loop");
        self.branch(frame.header);
        self.open(frame.header);
        let mut phis = Vec::new();
        for (at, variable) in self.program.variables.iter().enumerate() {
            if variable.home == Home::Register && frame.stmt.assigns(at) {
                self.bindings[at] =
                    self.compute(Op::Phi, &variable.ty, &[self.bindings[at], before, 0, 0]).id;
                phis.push((at, self.code.len() - 2));
                self.relax_if(variable.is_relaxed, self.bindings[at]);
            }
        }
        phis
    }

    /// A condition and its two targets, one of which is `go_on`.
    fn test(&mut self, frame: &Frame<'_>, go_on: Target) -> (u32, [Target; 2]) {
        let Frame { stmt, shape, merge, .. } = *frame;
        let operands =
            [self.expr(&frame.counter), frame.end.clone().unwrap_or_else(|| self.bound(stmt))];
        let has_further = !stmt.exprs[1].is_constant(|leaf| leaf == 1);
        if !has_further && stmt.style.has(1, 3) {
            return (self.op(opposite(shape.comparison), &BOOL, &operands).id, [merge, go_on]);
        }
        let mut condition = self.op(shape.comparison, &BOOL, &operands);
        if has_further {
            let both = [condition, self.expr(&stmt.exprs[1])];
            condition = self.op(Op::LogicalAnd, &BOOL, &both);
        }
        (condition.id, [go_on, merge])
    }

    /// Ends the header and opens the body.
    fn test_first(&mut self, frame: &Frame<'_>, loop_merge: &[u32], is_plain: bool) {
        let body = self.target();
        if frame.shape.test == Test::InHeader && is_plain {
            let (condition, targets) = self.test(frame, body);
            self.push(Op::LoopMerge, loop_merge);
            self.branch_on(condition, targets);
            self.open(body);
            return;
        }
        self.push(Op::LoopMerge, loop_merge);
        self.branch(body);
        self.open(body);
        if matches!(frame.shape.test, Test::AtEnd | Test::Never) {
            return;
        }
        let rest = self.target();
        let (condition, targets) = self.test(frame, rest);
        if frame.shape.test == Test::InBody {
            let leaves = targets.map(|target| self.label(target) == self.label(frame.merge));
            self.select(condition, [true; 2], Style::default(), |this, arm| {
                if leaves[arm] {
                    this.branch(frame.merge);
                }
            });
        } else {
            self.branch_on(condition, targets);
            self.open(rest);
        }
    }
}
