//! Statements and control flow.

use spvopt::rspirv::spirv::{LoopControl, Op};

use super::Generator;
use super::globals::WORDS;
use crate::random::ast::{Action, Case, Expr, Jump, Loop, Node, Stage, Stmt, Test};
use crate::random::types::{BOOL, I32, Scalar, Type, U32, UINT};

/// What encloses a statement.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    depth: u32,
    loops: u32,
    can_break: bool,
}

const MAX_DEPTH: u32 = 4;
const MAX_LOOPS: u32 = 3;

/// Makes one kind of statement, if it fits there.
pub type Kind = fn(&mut Generator, Nesting) -> Option<Stmt>;

pub const KINDS: &[(Kind, usize)] = &[
    (Generator::assignment, 8),
    (Generator::accumulation, 4),
    (Generator::rotation, 1),
    (Generator::observation, 2),
    (Generator::evaluation, 3),
    (Generator::synchronization, 1),
    (Generator::selection, 5),
    (Generator::switch, 2),
    (Generator::counted_loop, 4),
    (Generator::exit, 4),
];

impl Generator {
    pub(super) fn function_body(&mut self) -> Vec<Stmt> {
        let mut body = Vec::new();
        while self.budget > 0 {
            body.push(self.statement(Nesting::default()));
        }
        body
    }

    fn statement(&mut self, nesting: Nesting) -> Stmt {
        loop {
            let kind = self.statement_kinds[self.rng.usize(..self.statement_kinds.len())];
            if let Some(stmt) = kind(self, nesting) {
                return stmt;
            }
        }
    }

    pub(super) fn stmt(
        &mut self,
        action: Action,
        exprs: Vec<Expr>,
        blocks: Vec<Vec<Stmt>>,
    ) -> Stmt {
        self.budget -= 1 + blocks.len() as isize;
        Stmt { action, exprs, blocks, style: self.style() }
    }

    fn block(&mut self, nesting: Nesting, least: u32) -> Vec<Stmt> {
        let count = if self.budget > 0 { self.rng.u32(least..=3) } else { least };
        (0..count).map(|_| self.statement(nesting)).collect()
    }

    /// A block that often ends by leaving.
    pub(super) fn arm(&mut self, nesting: Nesting, least: u32) -> Vec<Stmt> {
        let mut block = self.block(nesting, least);
        if self.one_in(if nesting.can_break { 5 } else { 10 }) {
            block.push(self.leave(nesting));
        }
        block
    }

    pub(super) fn inside(&self, nesting: Nesting) -> Option<Nesting> {
        let has_room = nesting.depth < MAX_DEPTH && self.budget > 0;
        has_room.then_some(Nesting { depth: nesting.depth + 1, ..nesting })
    }

    fn target(&mut self) -> Option<Expr> {
        let ty = self.any_type();
        self.place(&ty, |variable| variable.is_writable)
    }

    fn assignment(&mut self, nesting: Nesting) -> Option<Stmt> {
        let Some(target) = self.target() else { return self.observation(nesting) };
        let depth = self.pick(&[0, 1, 2, 3]);
        let value = self.expr(&target.ty, depth);
        Some(self.stmt(Action::Assign, vec![target, value], Vec::new()))
    }

    /// `x += y`, which makes every trip of a loop count.
    fn accumulation(&mut self, _: Nesting) -> Option<Stmt> {
        let target = self.target().filter(|target| target.ty.is_lanes())?;
        let op = match target.ty.scalar() {
            Scalar::Bool => Op::LogicalNotEqual,
            Scalar::Int { .. } => self.pick(&[Op::IAdd, Op::IAdd, Op::ISub, Op::BitwiseXor]),
            Scalar::Float(_) => Op::FAdd,
        };
        let args = vec![self.again(&target), self.expr(&target.ty, 1)];
        let value = self.op(op, &target.ty, args);
        Some(self.stmt(Action::Assign, vec![target, value], Vec::new()))
    }

    /// `(a, b, c) = (b, c, a)`.
    fn rotation(&mut self, _: Nesting) -> Option<Stmt> {
        let mut ring = vec![self.target()?];
        for _ in 0..2 {
            let other = self.place(&ring[0].ty, |variable| variable.is_writable);
            ring.extend(other.filter(|other| !ring.contains(other)));
        }
        let pairs = ring.iter().zip(ring.iter().cycle().skip(1));
        let exprs = pairs.flat_map(|(to, from)| [to.clone(), from.clone()]).collect();
        Some(self.stmt(Action::Assign, exprs, Vec::new()))
    }

    fn observation(&mut self, _: Nesting) -> Option<Stmt> {
        let ty = self.type_where(|ty| ty.member_count() == 0)?;
        let value = self.expr(&ty, 2);
        Some(self.observe(value))
    }

    /// Mixes a value into the output.
    pub(super) fn observe(&mut self, value: Expr) -> Stmt {
        let slot = self.output_words().member(self.rng.u32(..WORDS));
        let mixed = self.mix(slot.clone(), value);
        self.stmt(Action::Assign, vec![slot, mixed], Vec::new())
    }

    /// Mixes in some parts only, so that others are dead.
    fn mix(&mut self, digest: Expr, mut value: Expr) -> Expr {
        let count = value.ty.member_count();
        if count > 0 {
            let first = self.rng.u32(..count);
            let indexes = (0..self.rng.u32(1..=count.min(3))).map(|step| (first + step) % count);
            return indexes.fold(digest, |digest, at| self.mix(digest, value.clone().member(at)));
        }
        let bits = value.ty.with(value.ty.scalar().as_int(false));
        if value.ty.scalar().is_float() {
            value = self.op(Op::Bitcast, &bits, vec![value]);
        }
        if value.ty.scalar().width() == 64 {
            // The remainder by a prime depends on the high bits too.
            value = self.op(Op::UMod, &bits, vec![value, Expr::number(&bits, 4_294_967_291)]);
        }
        let args = vec![
            self.op(Op::IMul, &UINT, vec![digest, Expr::number(&UINT, 31)]),
            self.convert(value, &UINT),
        ];
        self.op(Op::IAdd, &UINT, args)
    }

    fn evaluation(&mut self, _: Nesting) -> Option<Stmt> {
        let effect = match self.rng.choice(0..self.callees) {
            Some(callee) => self.call(callee, 1),
            None => self.one_in(3).then(|| self.atomic(&UINT, 1))??,
        };
        Some(match self.place(&effect.ty, |it| it.is_writable).filter(|_| !self.one_in(4)) {
            Some(target) => self.stmt(Action::Assign, vec![target, effect], Vec::new()),
            None => self.stmt(Action::Evaluate, vec![effect], Vec::new()),
        })
    }

    fn synchronization(&mut self, _: Nesting) -> Option<Stmt> {
        if self.stage() != Stage::Compute {
            return None;
        }
        if self.program.settings.invocations == 1 {
            return Some(self.stmt(Action::Barrier, Vec::new(), Vec::new()));
        }
        let target = self.target()?;
        let source = self.shared_place(&target.ty)?;
        Some(self.stmt(Action::Exchange, vec![target, source], Vec::new()))
    }

    fn selection(&mut self, nesting: Nesting) -> Option<Stmt> {
        let inside = self.inside(nesting)?;
        let condition = self.condition();
        let mut arms = vec![self.arm(inside, 1), Vec::new()];
        if self.rng.bool() {
            arms[1] = self.arm(inside, 0);
        }
        if self.one_in(4) {
            self.add_common_statement(&mut arms, inside);
        }
        arms.rotate_left(usize::from(self.one_in(4)));
        Some(self.stmt(Action::If, vec![condition], arms))
    }

    pub(super) fn add_common_statement(&mut self, arms: &mut [Vec<Stmt>], inside: Nesting) {
        let common =
            if self.rng.bool() { self.assignment(inside) } else { self.observation(inside) };
        let (common, is_first) =
            (common.expect("every program has a scalar type"), self.rng.bool());
        for arm in arms {
            arm.insert(if is_first { 0 } else { arm.len() }, common.clone());
        }
    }

    fn switch(&mut self, nesting: Nesting) -> Option<Stmt> {
        let inside = Nesting { can_break: true, ..self.inside(nesting)? };
        let ty = self.type_where(|ty| ty.member_count() == 0 && ty.scalar().is_int())?;
        let selector = if self.one_in(4) {
            Expr::number(&ty, self.rng.i64(0..3))
        } else {
            let (op, by) = self.pick(&[(Op::BitwiseAnd, 3), (Op::UMod, 5), (Op::SRem, 3)]);
            let any = self.expr(&ty, 1);
            self.op(op, &ty, vec![any, Expr::number(&ty, by)])
        };
        let mut literals = vec![0, 1, 2, 3, 4, -1];
        self.rng.shuffle(&mut literals);
        let count = self.rng.usize(1..=3);
        let default = self.rng.usize(..=count);
        let case = |at| {
            let taken = self.rng.usize(usize::from(at != default)..=2);
            Case {
                literals: literals.drain(..taken).collect(),
                is_default: at == default,
                falls_through: self.one_in(3),
            }
        };
        let cases = (0..count).map(case).collect();
        let blocks = (0..count).map(|_| self.arm(inside, u32::from(count < 3))).collect();
        Some(self.stmt(Action::Switch(cases), vec![selector], blocks))
    }

    fn counted_loop(&mut self, nesting: Nesting) -> Option<Stmt> {
        let inside = self.inside(nesting).filter(|_| nesting.loops < MAX_LOOPS)?;
        let inside = Nesting { loops: nesting.loops + 1, can_break: true, ..inside };
        let other = self.type_where(|ty| ty.scalar().is_int())?.scalar();
        let ty = Type::Lanes(self.pick(&[U32, I32, other]), 1);
        let bound = match self.rng.u32(..8) {
            0 => self.node(&ty, Node::Spec(2), Vec::new()),
            1..=3 => match self.varying().filter(|_| self.rng.bool()) {
                Some(word) => self.convert(word, &ty),
                None => self.expr(&ty, 1),
            },
            _ => Expr::number(&ty, self.pick(&[0, 1, 1, 2, 2, 3, 3, 4])),
        };
        use Test::{AfterHeader, AtEnd, InBody, InHeader, Never};
        let test =
            self.pick(&[InHeader, InHeader, AfterHeader, AfterHeader, InBody, AtEnd, AtEnd, Never]);
        let (origin, step, comparison) = self.pick(&[
            (0, 1, Op::ULessThan),
            (0, 1, Op::SLessThan),
            (0, 1, if test == AtEnd { Op::ULessThan } else { Op::INotEqual }),
            (1, 1, Op::ULessThanEqual),
            (-2, 2, Op::SLessThanEqual),
            (0, 3, Op::ULessThan),
            (0, -1, Op::SGreaterThan),
            (-1, -2, Op::SGreaterThanEqual),
        ]);
        let (none, unroll) = (LoopControl::NONE, LoopControl::UNROLL);
        let control = self.pick(&[none, none, unroll, unroll, unroll, LoopControl::DONT_UNROLL]);
        let home = self.local_home();
        let counter = self.declare(ty.clone(), home, false);
        self.locals.push((counter, Expr::number(&ty, 0)));

        let condition = if self.one_in(6) { self.condition() } else { Expr::number(&BOOL, 1) };
        let mut body = self.block(inside, 1);
        if self.one_in(10) {
            body.push(self.leave(inside));
        }
        let least = u32::from(self.one_in(4));
        let continuing =
            (0..least).map(|_| self.statement(Nesting { can_break: false, ..inside })).collect();
        let header = Loop { counter, origin, step, comparison, test, control };
        Some(self.stmt(Action::Loop(header), vec![bound, condition], vec![body, continuing]))
    }

    /// Leaves on a condition, with or without a selection around it.
    fn exit(&mut self, nesting: Nesting) -> Option<Stmt> {
        if !nesting.can_break && self.result_type == Type::Void && !self.one_in(4) {
            return None;
        }
        let (condition, leave) = (self.condition(), self.leave(nesting));
        Some(match leave.action {
            Action::Jump(_) if self.rng.bool() => Stmt { exprs: vec![condition], ..leave },
            _ => self.stmt(Action::If, vec![condition], vec![vec![leave], Vec::new()]),
        })
    }

    fn leave(&mut self, nesting: Nesting) -> Stmt {
        // A return from the entry point skips the observations at its end.
        let odds = if self.result_type == Type::Void { 8 } else { 3 };
        if !nesting.can_break || self.one_in(odds) {
            let value = self.result();
            return self.stmt(Action::Return, value.into_iter().collect(), Vec::new());
        }
        let jumps = [Jump::Break, Jump::BreakLoop, Jump::Continue, Jump::Continue];
        let jump = self.pick(if nesting.loops > 0 { &jumps } else { &jumps[..1] });
        self.stmt(Action::Jump(jump), Vec::new(), Vec::new())
    }
}
