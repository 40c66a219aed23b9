//! Operations that see other invocations, and where all of a quad are sure to take part.
//!
//! A derivative is undefined unless they do. In a loop that they leave on different trips it is
//! computed on every trip, and used only on the first. Elsewhere in divergent code it is left out.

use spvopt::rspirv::spirv::{Capability, GroupOperation, Op, Scope};

use super::floats::Range;
use super::{Emitter, Value};
use crate::random::ast::{Action, Expr, Node, Program, Stage, Stmt};
use crate::random::types::{BOOL, Scalar};

/// Whether the enclosing constructs keep all invocations together.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flow {
    #[default]
    Uniform,
    /// Only while this Boolean is true.
    UniformWhile(u32),
    Divergent,
}

/// Whether some invocations may have gone ahead.
pub struct Departures {
    /// By a break or a continue, within the present loop.
    pub has_jumped: bool,
    /// By returning from the present function, or by ending.
    pub has_left: bool,
    calls_may_kill: bool,
    /// The functions that some caller calls without all invocations.
    called_apart: Vec<usize>,
}

fn is_kill(stmt: &Stmt) -> bool {
    matches!(stmt.action, Action::Discard(Op::Kill | Op::TerminateInvocation))
}

impl Departures {
    pub fn new(program: &Program) -> Self {
        let callees = &program.functions[..program.entry_points().start];
        let calls_may_kill = callees.iter().flat_map(|it| &it.body).any(|stmt| stmt.any(&is_kill));
        Self { has_jumped: false, has_left: false, calls_may_kill, called_apart: Vec::new() }
    }

    /// All the callers of the function must have been emitted.
    pub fn enter_function(&mut self, function: usize) -> Flow {
        (self.has_jumped, self.has_left) = (false, false);
        if self.called_apart.contains(&function) { Flow::Divergent } else { Flow::Uniform }
    }

    fn reduce(&self, flow: Flow) -> Flow {
        if self.has_jumped || self.has_left { Flow::Divergent } else { flow }
    }

    pub fn call(&mut self, callee: usize, flow: Flow) {
        if self.reduce(flow) != Flow::Uniform {
            self.called_apart.push(callee);
        }
        self.has_left |= self.calls_may_kill;
    }

    pub fn may_leave(&self, stmt: &Stmt) -> bool {
        stmt.any(&|it| is_kill(it) || matches!(it.action, Action::Jump(_) | Action::Return))
            || self.calls_may_kill && stmt.has_expr(&|it| matches!(it.node, Node::Call(_)))
    }
}

impl Emitter<'_> {
    /// Only a fragment shader is sure to have quads.
    pub(super) fn quad_flow(&self) -> Flow {
        match self.settings.stage {
            Stage::Fragment => self.departures.reduce(self.exits.flow),
            _ => Flow::Divergent,
        }
    }

    /// The flow within a loop that invocations may leave on different trips.
    pub(super) fn first_trip_only(
        &mut self,
        counter: impl Fn(&mut Self) -> Value,
        origin: i64,
    ) -> Flow {
        if self.quad_flow() != Flow::Uniform {
            return Flow::Divergent;
        }
        let counter = counter(self);
        let origin = self.number(&counter.ty, origin);
        Flow::UniformWhile(self.op(Op::IEqual, &BOOL, &[counter, origin]).id)
    }

    /// A value that a whole quad computes, or zero on the trips where it is undefined.
    pub(super) fn where_defined(&mut self, value: Value) -> Value {
        let Flow::UniformWhile(mut condition) = self.quad_flow() else { return value };
        if let lanes @ 2.. = value.ty.member_count() {
            let lanes = vec![condition; lanes as usize];
            condition =
                self.compute(Op::CompositeConstruct, &value.ty.with(Scalar::Bool), &lanes).id;
        }
        let operands = [condition, value.id, self.number(&value.ty, 0).id];
        Value { range: value.range, ..self.compute(Op::Select, &value.ty, &operands) }
    }

    pub(super) fn quad_operation(&mut self, op: Op, expr: &Expr) -> Value {
        let value = self.settled(&expr.args[0]);
        if self.quad_flow() == Flow::Divergent {
            return value;
        }
        let result = if op == Op::GroupNonUniformQuadSwap {
            self.globals.capabilities.insert(Capability::GroupNonUniformQuad);
            let [scope, direction] =
                [Scope::Subgroup as u32, expr.style.among(0, 3)].map(|it| self.globals.word(it));
            self.compute(op, &expr.ty, &[scope, value.id, direction])
        } else {
            if !matches!(op, Op::DPdx | Op::DPdy | Op::Fwidth) {
                self.globals.capabilities.insert(Capability::DerivativeControl);
            }
            Value { range: Range::DERIVATIVE, ..self.compute(op, &expr.ty, &[value.id]) }
        };
        self.where_defined(result)
    }

    /// These are defined for whichever invocations are active.
    pub(super) fn subgroup_operation(
        &mut self,
        op: Op,
        operation: Option<GroupOperation>,
        expr: &Expr,
    ) -> Value {
        if op == Op::IsHelperInvocationEXT {
            self.allow_demotion();
            return self.compute(op, &BOOL, &[]);
        }
        self.globals.capabilities.insert(match op {
            _ if operation.is_some() => Capability::GroupNonUniformArithmetic,
            Op::GroupNonUniformElect => Capability::GroupNonUniform,
            Op::GroupNonUniformBallot | Op::GroupNonUniformBroadcastFirst => {
                Capability::GroupNonUniformBallot
            }
            _ => Capability::GroupNonUniformVote,
        });
        let mut operands = vec![self.globals.word(Scope::Subgroup as u32)];
        operands.extend(operation.map(|it| it as u32));
        operands.extend(expr.args.iter().map(|arg| self.settled(arg).id));
        self.compute(op, &expr.ty, &operands)
    }
}
