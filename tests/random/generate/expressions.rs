//! Expressions of a wanted type.

use spvopt::rspirv::spirv::{GlslStd450Op, Op};

use super::Generator;
use crate::random::ast::{Expr, Home, Node, Variable};
use crate::random::types::{BOOL, F32, I32, Scalar, Type, U32, UINT};

/// Makes one kind of expression with operands of the given depth, if the type allows that kind.
pub type Kind = fn(&mut Generator, &Type, u32) -> Option<Expr>;

pub const KINDS: &[(Kind, usize)] = &[
    (Generator::pattern, 12),
    (Generator::repeat, 4),
    (Generator::conversion, 2),
    (Generator::extract, 2),
    (Generator::construct, 3),
    (Generator::insert, 3),
    (Generator::shuffle, 3),
    (Generator::select, 1),
    (Generator::choose, 1),
    (Generator::linear_algebra, 2),
    (Generator::table, 1),
    (Generator::call_returning, 4),
    (Generator::atomic, 1),
    (Generator::guarded, 1),
    (Generator::copy, 1),
    (Generator::specialized, 1),
];

impl Generator {
    pub(super) fn expr(&mut self, ty: &Type, depth: u32) -> Expr {
        // Callers ask for the most that they can use; most operands should be simpler.
        let attempts = if depth == 0 || self.one_in(5) { 0 } else { 4 };
        for _ in 0..attempts {
            let kind = self.expression_kinds[self.rng.usize(..self.expression_kinds.len())];
            let depth = if self.budget > 0 { self.rng.u32(..depth) } else { 0 };
            if let Some(expr) = kind(self, ty, depth) {
                self.seen.push(expr.clone());
                return expr;
            }
        }
        self.leaf(ty)
    }

    pub(super) fn op(&mut self, op: Op, ty: &Type, args: Vec<Expr>) -> Expr {
        self.node(ty, Node::Op(op, Vec::new()), args)
    }

    pub(super) fn again(&mut self, expr: &Expr) -> Expr {
        self.budget -= expr.size() as isize;
        expr.clone()
    }

    /// Mostly something that depends on the input, or the whole program would fold away.
    pub(super) fn leaf(&mut self, ty: &Type) -> Expr {
        if self.one_in(7) {
            return self.constant(ty);
        }
        let place = self.place(ty, |_| true);
        let computed = place.or_else(|| match ty {
            Type::Lanes(_, 1) => {
                let word = self.place(&UINT, |_| true)?;
                Some(self.convert(word, ty))
            }
            _ if ty.leaves().len() <= 4 => self.construct(ty, 0),
            _ => None,
        });
        computed.unwrap_or_else(|| self.constant(ty))
    }

    /// A part of a variable that passes the test, often one that was used before.
    pub(super) fn place(&mut self, ty: &Type, test: impl Fn(&Variable) -> bool) -> Option<Expr> {
        let variables = &self.program.variables;
        let is_fit = |&at: &usize| test(&variables[at]) && variables[at].ty.contains(ty);
        let used =
            self.seen.iter().filter(|it| it.ty == *ty && it.root().as_ref().is_some_and(is_fit));
        if let Some(used) =
            self.rng.choice(used.collect::<Vec<_>>()).filter(|_| self.rng.u32(..3) == 0)
        {
            return Some(self.again(&used.clone()));
        }
        let fitting: Vec<_> = self.visible.iter().copied().filter(is_fit).collect();
        // The later of two draws favours locals, and the counter of the innermost loop most.
        let variable = self.rng.choice(&fitting).max(self.rng.choice(&fitting))?;
        let whole = self.variable(*variable);
        let place = self.descend(whole, ty);
        self.seen.push(place.clone());
        Some(place)
    }

    /// A part of `whole`, whose type contains `ty`.
    fn descend(&mut self, whole: Expr, ty: &Type) -> Expr {
        if whole.ty == *ty {
            return whole;
        }
        let holders = (0..whole.ty.member_count()).filter(|&at| whole.ty.member(at).contains(ty));
        let index = self.pick(&holders.collect::<Vec<_>>());
        let is_pushed = whole
            .root()
            .is_some_and(|root| self.program.variables[root].home == Home::PushConstant);
        let part =
            if matches!(whole.ty, Type::Struct(_)) || !self.one_in(if is_pushed { 1 } else { 4 }) {
                self.node(&whole.ty.member(index), Node::Member(index), vec![whole])
            } else if is_pushed {
                let args = vec![whole, self.descriptor_index()];
                self.node(&args[0].ty.member(0), Node::Element, args)
            } else {
                self.element(whole)
            };
        self.descend(part, ty)
    }

    fn element(&mut self, whole: Expr) -> Expr {
        let ty = Type::Lanes(self.pick(&[U32, U32, I32]), 1);
        let index = self.leaf(&ty);
        self.node(&whole.ty.member(0), Node::Element, vec![whole, index])
    }

    /// An element or a quotient, under a test of the index or the divisor.
    fn guarded(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let holder =
            self.type_where(|it| matches!(it, Type::Array(element, _) if **element == *ty));
        let (op, x) = match holder.and_then(|holder| self.place(&holder, |_| true)) {
            Some(array) => (Op::AccessChain, array),
            None if *ty == UINT => (self.pick(&[Op::UDiv, Op::UMod]), self.expr(ty, depth)),
            None => return None,
        };
        let args = vec![x, self.leaf(&UINT)];
        Some(self.node(ty, Node::Guarded(op), args))
    }

    /// A number that relaxed instructions can take.
    pub(super) fn narrowed(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let Type::Lanes(U32 | I32 | F32, _) = ty else { return None };
        let value = self.expr(ty, depth);
        let value = if ty.has_floats() { value } else { self.spread(value) };
        Some(self.node(ty, Node::Narrow, vec![value]))
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Expr {
        let mut leaves: Vec<_> = ty.leaves().into_iter().map(|it| self.constant_bits(it)).collect();
        if self.one_in(8) {
            leaves.fill(0);
        } else if ty.is_lanes() && self.rng.bool() {
            leaves = vec![leaves[0]; leaves.len()];
        }
        self.node(ty, Node::Constant(leaves), Vec::new())
    }

    fn constant_bits(&mut self, scalar: Scalar) -> u64 {
        let Scalar::Float(width) = scalar else {
            let (top, any) = (1i64 << (scalar.width() - 1), self.rng.i64(..));
            let edges =
                [0, 1, -1, top, !top, top | 1, top >> 1, 31, 32, 255, 65535, any, any >> 32];
            return scalar.bits_of(if self.one_in(3) {
                self.pick(&edges)
            } else {
                self.rng.i64(-2..10)
            });
        };
        if !self.program.settings.has_wild_floats || self.rng.bool() {
            return (f64::from(self.rng.i32(-6..=8)) / 2.0).to_bits();
        }
        let (least, most) = match width {
            16 => (6e-8, 65504.0),
            32 => (1e-45, f32::MAX.into()),
            _ => (5e-324, f64::MAX),
        };
        let edge =
            self.pick(&[0.0, least, most, f64::INFINITY, f64::NAN, 0.1, 3.0, 1e3, 1.0 / 3.0]);
        (if self.rng.bool() { edge } else { -edge }).to_bits()
    }

    fn specialized(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        let &Type::Lanes(scalar, 1) = ty else { return None };
        let default = self.constant_bits(scalar);
        let constant = self.node(ty, Node::Spec(default), Vec::new());
        if !scalar.is_int() || self.rng.bool() {
            return Some(constant);
        }
        let op = self.pick(&[Op::IAdd, Op::IMul, Op::ISub, Op::UDiv, Op::ShiftLeftLogical]);
        let other = self.constant(ty);
        Some(self.op(op, ty, vec![constant, other]))
    }

    fn repeat(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        let fitting = self.seen.iter().filter(|it| it.ty == *ty && (2..12).contains(&it.size()));
        let earlier = self.rng.choice(fitting.collect::<Vec<_>>())?.clone();
        Some(self.again(&earlier))
    }

    fn copy(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let original = self.expr(ty, depth);
        Some(self.op(Op::CopyObject, ty, vec![original]))
    }

    fn conversion(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let other =
            self.type_where(|it| ty.is_lanes() && it.is_lanes() && it.scalar() != ty.scalar())?;
        let other = ty.with(other.scalar());
        let is_round_trip = self.one_in(3);
        let source = self.expr(if is_round_trip { ty } else { &other }, depth);
        let source = self.convert(source, &other);
        Some(self.convert(source, ty))
    }

    /// Turns a scalar or vector into another with as many lanes.
    pub(super) fn convert(&mut self, value: Expr, ty: &Type) -> Expr {
        use Scalar::{Bool, Float, Int};
        let (from, to) = (value.ty.scalar(), ty.scalar());
        let [zero, one] = [0, 1].map(|number| Expr::number(&value.ty, number));
        let op = match (from, to) {
            _ if from == to => return value,
            (Bool, _) => {
                return self.op(
                    Op::Select,
                    ty,
                    vec![value, Expr::number(ty, 1), Expr::number(ty, 0)],
                );
            }
            (Float(_), Bool) => return self.op(Op::FOrdLessThan, ty, vec![value, one]),
            (_, Bool) => {
                let low_bit = self.op(Op::BitwiseAnd, &one.ty.clone(), vec![value, one]);
                return self.op(Op::INotEqual, ty, vec![low_bit, zero]);
            }
            (Int { .. }, Int { .. }) if from.width() == to.width() => Op::Bitcast,
            (Int { .. }, Int { is_signed: false, .. }) if self.rng.bool() => Op::UConvert,
            (Int { .. }, Int { .. }) => Op::SConvert,
            (Float(_), Float(_)) => Op::FConvert,
            _ if from.width() == to.width() && self.one_in(4) => Op::Bitcast,
            (Float(_), Int { is_signed: false, .. }) => Op::ConvertFToU,
            (Float(_), _) => Op::ConvertFToS,
            _ => self.pick(&[Op::ConvertSToF, Op::ConvertUToF]),
        };
        self.op(op, ty, vec![value])
    }

    /// Turns a scalar or vector into any other, by picking or repeating lanes.
    pub(super) fn adapt(&mut self, value: Expr, ty: &Type) -> Option<Expr> {
        let &Type::Lanes(_, wanted) = ty else { return None };
        let (lanes, resized) = (value.ty.member_count().max(1), ty.with(value.ty.scalar()));
        let value = match (lanes, wanted) {
            _ if lanes == wanted => value,
            (_, 1) => value.member(self.rng.u32(..lanes)),
            (1, _) => self.op(Op::CompositeConstruct, &resized, vec![value; wanted as usize]),
            _ => {
                let picks = (0..wanted).map(|_| self.rng.u32(..lanes)).collect();
                let args = vec![value.clone(), Expr::number(&value.ty, 0)];
                self.node(&resized, Node::Op(Op::VectorShuffle, picks), args)
            }
        };
        Some(self.convert(value, ty))
    }

    fn extract(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let holder = self.type_where(|it| it != ty && it.contains(ty))?;
        let whole = self.expr(&holder, depth + 1);
        Some(self.descend(whole, ty))
    }

    pub(super) fn table(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        ty.is_lanes().then_some(())?;
        let used = self.tables.iter().rfind(|table| table.ty.member(0) == *ty).cloned();
        let table = used.filter(|_| !self.one_in(3)).unwrap_or_else(|| {
            let array = Type::Array(ty.clone().into(), self.rng.u32(2..=4));
            self.constant(&array)
        });
        self.tables.push(table.clone());
        Some(self.element(table))
    }

    fn construct(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let count = Some(ty.member_count()).filter(|&count| count > 0)?;
        // Parts of one value, in or out of order, are what turns into a shuffle or a copy.
        let source = self.place(ty, |_| true).filter(|_| self.rng.bool());
        let mut parts: Vec<Expr> = Vec::new();
        let mut index = 0;
        while index < count {
            let part = match (&source, parts.last()) {
                (Some(source), _) if !self.one_in(5) => {
                    let is_moved = ty.is_lanes() && self.one_in(3);
                    let from = if is_moved { self.rng.u32(..count) } else { index };
                    self.again(source).member(from)
                }
                _ if ty.is_lanes() && count > 2 && index + 2 <= count && self.one_in(4) => {
                    index += 1;
                    self.expr(&Type::Lanes(ty.scalar(), 2), depth)
                }
                (_, Some(last)) if last.ty == ty.member(index) && self.one_in(3) => {
                    self.again(last)
                }
                _ => self.expr(&ty.member(index), depth),
            };
            parts.push(part);
            index += 1;
        }
        Some(self.op(Op::CompositeConstruct, ty, parts))
    }

    fn insert(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let count = Some(ty.member_count()).filter(|&count| count > 0)?;
        let mut whole = self.expr(ty, depth);
        for _ in 0..self.rng.u32(1..=count) {
            let mut path = vec![self.rng.u32(..count)];
            let mut part = ty.member(path[0]);
            while part.member_count() > 0 && self.rng.bool() {
                let index = self.rng.u32(..part.member_count());
                part = part.member(index);
                path.push(index);
            }
            let part = self.expr(&part, 0);
            whole = if ty.is_lanes() && self.one_in(6) {
                let index = self.leaf(&UINT);
                self.op(Op::VectorInsertDynamic, ty, vec![whole, part, index])
            } else {
                self.node(ty, Node::Op(Op::CompositeInsert, path), vec![part, whole])
            };
        }
        Some(whole)
    }

    fn shuffle(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let &Type::Lanes(scalar, lanes @ 2..) = ty else { return None };
        let is_source = |it: &Type| matches!(*it, Type::Lanes(lane, 2..) if lane == scalar);
        let [first, second] = [0, 1].map(|_| self.type_where(is_source).unwrap_or(ty.clone()));
        let first = self.expr(&first, depth + 1);
        let second = if self.rng.bool() { self.again(&first) } else { self.expr(&second, depth) };
        let total = first.ty.member_count() + second.ty.member_count();
        let picks =
            (0..lanes).map(|lane| if self.one_in(3) { lane } else { self.rng.u32(..total) });
        let node = Node::Op(Op::VectorShuffle, picks.collect());
        Some(self.node(ty, node, vec![first, second]))
    }

    fn select(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let is_whole =
            self.program.settings.minor_version >= 4 && (!ty.is_lanes() || self.rng.bool());
        let condition =
            if is_whole { BOOL } else { ty.is_lanes().then(|| ty.with(Scalar::Bool))? };
        let args =
            vec![self.expr(&condition, depth + 1), self.expr(ty, depth), self.expr(ty, depth)];
        Some(self.op(Op::Select, ty, args))
    }

    fn choose(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let mut args = vec![self.expr(&BOOL, 1), self.expr(ty, depth + 1), self.expr(ty, depth)];
        if *ty == BOOL {
            // `a || b` or `a && b`.
            let arm = self.rng.usize(1..=2);
            args[arm] = Expr::number(ty, i64::from(arm == 1));
        }
        Some(self.node(ty, Node::Choose, args))
    }

    pub(super) fn linear_algebra(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let core = |op| Node::Op(op, Vec::new());
        let vector = |lanes| Type::Lanes(ty.scalar(), lanes);
        let matrix = |columns, rows| Type::Matrix { columns, rows };
        let like = self.type_where(|it| it.is_lanes() && it.member_count() > 0);
        let inner = like.map_or(2, |it| it.member_count());
        let (node, operands) = match (ty, self.rng.u32(..4)) {
            (&BOOL, _) => (core(self.pick(&[Op::Any, Op::All])), vec![vector(inner)]),
            (Type::Lanes(Scalar::Float(_), 1), 0) => {
                (Node::Glsl(GlslStd450Op::Length), vec![vector(inner)])
            }
            (Type::Lanes(Scalar::Float(_), 1), _) => (core(Op::Dot), vec![vector(inner); 2]),
            (Type::Lanes(Scalar::Float(_), 3), 0) => {
                (Node::Glsl(GlslStd450Op::Cross), vec![vector(3); 2])
            }
            (&Type::Lanes(F32, rows), 1) => {
                (core(Op::MatrixTimesVector), vec![matrix(inner, rows), vector(inner)])
            }
            (&Type::Lanes(F32, columns), 2) => {
                (core(Op::VectorTimesMatrix), vec![vector(inner), matrix(columns, inner)])
            }
            (Type::Lanes(Scalar::Float(_), _), _) => {
                (core(Op::VectorTimesScalar), vec![ty.clone(), vector(1)])
            }
            (&Type::Matrix { columns, rows }, choice) => match choice {
                0 => (core(Op::Transpose), vec![matrix(rows, columns)]),
                1 => (core(Op::OuterProduct), vec![vector(rows), vector(columns)]),
                2 => (core(Op::MatrixTimesScalar), vec![ty.clone(), vector(1)]),
                _ => (core(Op::MatrixTimesMatrix), vec![ty.clone(), matrix(columns, columns)]),
            },
            _ => return None,
        };
        // Chains of products are what reassociation looks for.
        let operand = |operand: &Type| {
            let chain =
                (depth > 0 && self.rng.bool()).then(|| self.linear_algebra(operand, depth - 1));
            chain.flatten().unwrap_or_else(|| self.expr(operand, depth))
        };
        let args = operands.iter().map(operand).collect();
        Some(self.node(ty, node, args))
    }

    fn call_returning(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let functions = &self.program.functions;
        let fitting = (0..self.callees).filter(|&at| functions[at].result_type() == *ty);
        let callee = self.rng.choice(fitting.collect::<Vec<_>>())?;
        Some(self.call(callee, depth))
    }

    pub(super) fn call(&mut self, callee: usize, depth: u32) -> Expr {
        let mut args = Vec::new();
        for parameter in self.program.functions[callee].parameters.clone() {
            let ty = self.program.variables[parameter].ty.clone();
            // Calls that agree on a constant let it move into the callee.
            let is_fixed = parameter % 4 == 0;
            args.push(if is_fixed { Expr::number(&ty, 1) } else { self.expr(&ty, depth) });
        }
        self.node(&self.program.functions[callee].result_type(), Node::Call(callee), args)
    }

    pub(super) fn shared_place(&mut self, ty: &Type) -> Option<Expr> {
        self.place(ty, |it| it.is_writable && it.home.is_shared())
    }

    pub(super) fn atomic(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let Type::Lanes(U32 | I32, 1) = ty else { return None };
        let mut args = vec![self.shared_place(ty)?];
        let (op, operands) = self.pick(&[
            (Op::AtomicLoad, 0),
            (Op::AtomicIIncrement, 0),
            (Op::AtomicIAdd, 1),
            (Op::AtomicExchange, 1),
            (Op::AtomicUMax, 1),
            (Op::AtomicXor, 1),
            (Op::AtomicCompareExchange, 2),
        ]);
        args.extend((0..operands).map(|_| self.expr(ty, depth)));
        Some(self.node(ty, Node::Atomic(op), args))
    }
}
