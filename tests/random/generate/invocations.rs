//! What depends on other invocations: divergence, uniform values, derivatives and subgroups.

use spvopt::rspirv::spirv::{GroupOperation, Op};

use super::Generator;
use super::features::can_diverge;
use super::statements::Nesting;
use crate::random::ast::{Action, Expr, Home, Node, Stage, Stmt};
use crate::random::types::{BOOL, F32, FLOAT, Scalar, Type, UINT, UVEC4};

impl Generator {
    /// A word that tends to differ between invocations, if there are several.
    pub(super) fn varying(&mut self) -> Option<Expr> {
        if !can_diverge(&self.program.settings) {
            return None;
        }
        let is_input = |&at: &usize| matches!(self.program.variables[at].home, Home::Input(_));
        let input = self.visible.iter().copied().rfind(is_input)?;
        let input = self.variable(input);
        if self.stage() == Stage::Compute {
            return Some(input.member(0));
        }
        let lane = input.member(self.rng.u32(..4));
        Some(self.op(Op::ConvertFToS, &UINT, vec![lane]))
    }

    fn varying_or_any(&mut self) -> Expr {
        self.varying().filter(|_| !self.one_in(4)).unwrap_or_else(|| self.leaf(&UINT))
    }

    pub(super) fn agreed(&mut self) -> Expr {
        let skipped = self.pick(&[0, 0, 0, 1]);
        self.node(&UINT, Node::Agreed(skipped), Vec::new())
    }

    /// An index that is mostly uniform where it stands.
    pub(super) fn descriptor_index(&mut self) -> Expr {
        match self.rng.u32(..8) {
            0 => Expr::number(&UINT, self.rng.i64(0..4)),
            1 => self.varying_or_any(),
            2 => self.agreed_arithmetic(&UINT, 0).expect("a word is a scalar"),
            _ => self.agreed(),
        }
    }

    pub(super) fn agreed_arithmetic(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        let Type::Lanes(_, 1) = ty else { return None };
        let args = vec![self.agreed(), self.constant(&UINT)];
        let op = self.pick(&[Op::IAdd, Op::IMul, Op::BitwiseXor]);
        let word = self.op(op, &UINT, args);
        Some(self.convert(word, ty))
    }

    /// Arms that mostly begin or end alike.
    pub(super) fn split(&mut self, nesting: Nesting) -> Option<Stmt> {
        let inside = self.inside(nesting)?;
        let word = self.varying_or_any();
        let mut arms = vec![self.arm(inside, 0), self.arm(inside, 0)];
        if !self.one_in(4) {
            self.add_common_statement(&mut arms, inside);
        }
        Some(self.stmt(Action::Split, vec![word], arms))
    }

    pub(super) fn last_trip(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let args = vec![self.varying_or_any(), self.expr(ty, depth + 1)];
        Some(self.node(ty, Node::LastTrip, args))
    }

    /// Computes again the latest thing that depends on which invocations compute it.
    pub(super) fn recomputation(&mut self, _: Nesting) -> Option<Stmt> {
        let minds = |it: &&Expr| match it.node {
            Node::Quad(_) | Node::Subgroup(..) | Node::Image(..) | Node::ArrayLength => true,
            _ => it.root().is_some() && it.any(&|inner| matches!(inner.node, Node::Agreed(_))),
        };
        let latest = self.seen.iter().rfind(minds)?.clone();
        let value = self.again(&latest);
        Some(self.observe(value))
    }

    pub(super) fn discard(&mut self, _: Nesting) -> Option<Stmt> {
        let op = self.pick(&[Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation]);
        // It is rare, since the outputs of the invocation are lost.
        let both = vec![self.condition(), self.condition()];
        let condition = self.op(Op::LogicalAnd, &BOOL, both);
        let discard = self.stmt(Action::Discard(op), Vec::new(), Vec::new());
        Some(self.stmt(Action::If, vec![condition], vec![vec![discard], Vec::new()]))
    }

    pub(super) fn is_helper(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        let is_helper =
            Expr::new(&BOOL, Node::Subgroup(Op::IsHelperInvocationEXT, None), Vec::new());
        self.adapt(is_helper, ty)
    }

    pub(super) fn quad_operation(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let floats = ty.is_lanes().then(|| ty.with(F32))?;
        let op = match self.features.has_subgroups && self.one_in(3) {
            true => Op::GroupNonUniformQuadSwap,
            false => self.pick(&[Op::DPdx, Op::DPdy, Op::Fwidth, Op::DPdxFine, Op::DPdyCoarse]),
        };
        let mut operand = self.expr(&floats, depth);
        if self.rng.bool() {
            let input = self.place(&FLOAT, |it| matches!(it.home, Home::Input(_)))?;
            let args = vec![operand, self.adapt(input, &floats)?];
            operand = self.op(Op::FAdd, &floats, args);
        }
        let result = self.node(&floats, Node::Quad(op), vec![operand]);
        self.seen.push(result.clone());
        self.adapt(result, ty)
    }

    pub(super) fn subgroup_operation(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
        let &Type::Lanes(scalar, _) = ty else { return None };
        let (op, operation, operand, result) = match (self.rng.u32(..8), scalar) {
            (0, _) => (Op::GroupNonUniformElect, None, None, BOOL),
            (1, _) => (
                self.pick(&[Op::GroupNonUniformAll, Op::GroupNonUniformAny]),
                None,
                Some(BOOL),
                BOOL,
            ),
            (2, _) => (Op::GroupNonUniformAllEqual, None, Some(UINT), BOOL),
            (3, _) => (Op::GroupNonUniformBallot, None, Some(BOOL), UVEC4),
            (5.., Scalar::Int { is_signed, .. }) => {
                let least =
                    if is_signed { Op::GroupNonUniformSMin } else { Op::GroupNonUniformUMin };
                let op =
                    self.pick(&[Op::GroupNonUniformIAdd, least, Op::GroupNonUniformBitwiseXor]);
                (
                    op,
                    Some(self.pick(&[Reduce, InclusiveScan, ExclusiveScan])),
                    Some(ty.clone()),
                    ty.clone(),
                )
            }
            _ => (Op::GroupNonUniformBroadcastFirst, None, Some(ty.clone()), ty.clone()),
        };
        let args = operand.iter().map(|operand| self.expr(operand, depth)).collect();
        let result = self.node(&result, Node::Subgroup(op, operation), args);
        self.seen.push(result.clone());
        self.adapt(if op == Op::GroupNonUniformBallot { result.member(0) } else { result }, ty)
    }
}
