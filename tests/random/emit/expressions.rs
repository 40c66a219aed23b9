//! Expressions, with guards around operands that could make a result undefined.

use spvopt::rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::floats::Range;
use super::precision::{Bounds, fits_half};
use super::{Emitter, Known, Value};
use crate::random::ast::{Expr, Node};
use crate::random::types::{BOOL, Type};

/// Whether a shader may have the operation in an `OpSpecConstantOp`.
fn is_spec_op(op: Op) -> bool {
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    is_within(Op::LogicalEqual, Op::SLessThanEqual)
        || is_within(Op::ShiftRightLogical, Op::Not)
        || is_within(Op::UMod, Op::SMod)
        || [Op::SConvert, Op::SNegate, Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv]
            .contains(&op)
        || [Op::VectorShuffle, Op::CompositeExtract, Op::CompositeInsert].contains(&op)
}

impl Emitter<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let ty = &expr.ty;
        match &expr.node {
            Node::Constant(leaves) => {
                let id = if expr.is_constant(|leaf| leaf == 0) && expr.style.has(0, 3) {
                    self.globals.blank(Op::ConstantNull, ty)
                } else {
                    self.globals.constant(ty, leaves)
                };
                Value {
                    known: Known::Now,
                    bounds: Bounds::of_constant(ty, leaves),
                    ..Value::at_rest(id, ty)
                }
            }
            Node::Spec(default) => {
                let id = self.globals.spec_constant(ty, *default);
                let (range, known) = (Range::UNKNOWN, Known::WhenSpecialized);
                self.settle(Value { range, known, ..Value::at_rest(id, ty) })
            }
            Node::Variable(_) | Node::Member(_) | Node::Element => self.read(expr),
            Node::Op(..) | Node::Glsl(_) => self.operation(expr),
            Node::Choose => self.choose(expr),
            Node::Atomic(op) => self.atomic(*op, expr),
            Node::Call(callee) => self.call(*callee, expr),
            Node::Guarded(op) => self.guarded(*op, expr),
            Node::LastTrip => self.last_trip(expr),
            Node::Agreed(skipped) => self.agreed_word(*skipped),
            Node::Narrow => {
                let value = self.settled(&expr.args[0]);
                self.narrow(value, expr.style)
            }
            Node::Quad(op) => self.quad_operation(*op, expr),
            Node::Subgroup(op, operation) => self.subgroup_operation(*op, *operation, expr),
            Node::Image(op, image) => self.image_operation(*op, *image, expr),
            Node::ArrayLength => self.array_length(&expr.args[0]),
        }
    }

    pub(super) fn settled(&mut self, expr: &Expr) -> Value {
        let value = self.expr(expr);
        self.settle(value)
    }

    pub(super) fn number(&mut self, ty: &Type, number: i64) -> Value {
        self.expr(&Expr::number(ty, number))
    }

    /// Emits an `Op` or `Glsl` node as it is.
    pub(super) fn apply(&mut self, node: &Node, ty: &Type, operands: &[Value]) -> Value {
        let ids: Vec<_> = operands.iter().map(|operand| operand.id).collect();
        let (op, words) = match node {
            Node::Op(op, literals) => (*op, [&ids[..], literals].concat()),
            Node::Glsl(op) => (Op::ExtInst, [&[self.glsl, *op as u32], &ids[..]].concat()),
            _ => unreachable!("{node:?} is no operation"),
        };
        let known = operands.iter().map(|operand| operand.known).max();
        let is_open = known == Some(Known::WhenSpecialized) && self.settings.has_spec_ops;
        let (op, words) = match op {
            Op::CompositeConstruct if is_open && ids.len() == ty.member_count() as usize => {
                (Op::SpecConstantComposite, words)
            }
            _ if is_open && is_spec_op(op) => {
                (Op::SpecConstantOp, [vec![op as u32], words].concat())
            }
            _ => {
                let bounds = Bounds::of_result(node, ty, operands);
                return Value { bounds, ..self.compute(op, ty, &words) };
            }
        };
        let type_id = self.globals.ty(ty);
        let id = self.globals.intern(op, Some(type_id), &words);
        Value { known: Known::WhenSpecialized, ..Value::at_rest(id, ty) }
    }

    pub(super) fn op(&mut self, op: Op, ty: &Type, operands: &[Value]) -> Value {
        self.apply(&Node::Op(op, Vec::new()), ty, operands)
    }

    pub(super) fn with_number(&mut self, op: Op, value: &Value, number: i64) -> Value {
        let operands = [value.clone(), self.number(&value.ty, number)];
        self.op(op, &value.ty, &operands)
    }

    /// An extended instruction whose result has the type of its first operand.
    pub(super) fn glsl(&mut self, op: Glsl, operands: &[Value]) -> Value {
        self.apply(&Node::Glsl(op), &operands[0].ty, operands)
    }

    pub(super) fn extract(&mut self, whole: &Value, path: Vec<u32>) -> Value {
        let ty = path.iter().fold(whole.ty.clone(), |ty, &index| ty.member(index));
        let part =
            self.apply(&Node::Op(Op::CompositeExtract, path), &ty, std::slice::from_ref(whole));
        Value { range: whole.range, ..part }
    }

    /// Makes a `ty` from the members of `whole`, each changed to the type that it has there.
    pub(super) fn rebuild(
        &mut self,
        whole: &Value,
        ty: &Type,
        change: impl Fn(&mut Self, Value, &Type) -> Value,
    ) -> Value {
        let changed = |index| {
            let part = self.extract(whole, vec![index]);
            change(self, part, &ty.member(index))
        };
        let parts: Vec<_> = (0..ty.member_count()).map(changed).collect();
        self.op(Op::CompositeConstruct, ty, &parts)
    }

    /// Changes the signedness, where an instruction insists on one.
    pub(super) fn cast(&mut self, value: Value, ty: &Type) -> Value {
        if value.ty == *ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    /// An integer from zero to `limit`, exclusive.
    pub(super) fn below(&mut self, expr: &Expr, limit: u32) -> Value {
        let value = self.expr(expr);
        if expr.is_constant(|leaf| leaf < limit.into()) {
            value
        } else if limit.is_power_of_two() {
            self.with_number(Op::BitwiseAnd, &value, i64::from(limit) - 1)
        } else if expr.style.has(3, 2) {
            let last = self.number(&value.ty, i64::from(limit) - 1);
            self.glsl(Glsl::UMin, &[value, last])
        } else {
            self.with_number(Op::SMod, &value, limit.into())
        }
    }

    fn operation(&mut self, expr: &Expr) -> Value {
        let node = self.tame(expr);
        let mut ty = expr.ty.clone();
        if matches!(node, Node::Op(Op::UDiv | Op::UMod, _)) {
            ty = ty.with(ty.scalar().as_int(false));
        }
        let operand = |(at, arg)| self.operand(&node, &ty, at, arg);
        let mut operands: Vec<_> = expr.args.iter().enumerate().map(operand).collect();
        match node {
            Node::Op(Op::Bitcast, _) if operands[0].ty.has_floats() => {
                return self.float_digest(operands.remove(0), &ty);
            }
            Node::Op(Op::CompositeConstruct, _)
                if expr.style.has(0, 4) && operands.len() == ty.member_count() as usize =>
            {
                let blank = Value::at_rest(self.globals.blank(Op::Undef, &ty), &ty);
                return operands.into_iter().zip(0..).fold(blank, |whole, (part, at)| {
                    self.apply_exactly(
                        &Node::Op(Op::CompositeInsert, vec![at]),
                        &ty,
                        vec![part, whole],
                    )
                });
            }
            Node::Glsl(clamp @ (Glsl::UClamp | Glsl::SClamp | Glsl::FClamp | Glsl::NClamp)) => {
                operands[2] = self.upper_bound(clamp, operands[1..].to_vec());
            }
            _ => {}
        }
        let is_relaxed = self.wants_relaxed(expr.style) && fits_half(&node, &ty, &operands);
        let value = self.apply_exactly(&node, &ty, operands);
        if value.known == Known::WhenRun {
            self.relax_if(is_relaxed, value.id);
            self.mark_uniform(expr, &value);
        }
        let may_contract = matches!(node, Node::Op(Op::FAdd | Op::FSub | Op::FMul | Op::Dot, _));
        if may_contract && expr.style.has(1, 8) {
            self.globals.decorate(value.id, Decoration::NoContraction, &[]);
        }
        self.cast(value, &expr.ty)
    }

    /// `y` is tested and not mended, so the instruction is undefined anywhere above its branch.
    fn guarded(&mut self, op: Op, expr: &Expr) -> Value {
        let [x, y] = &expr.args[..] else { unreachable!("a guarded operation has two operands") };
        if op == Op::AccessChain && !self.takes_any_index(x) {
            return self.read(&Expr { node: Node::Element, ..expr.clone() });
        }
        let (test, limit) = if op == Op::AccessChain {
            (Op::ULessThan, x.ty.member_count())
        } else {
            (Op::INotEqual, 0)
        };
        let tested = [self.expr(y), self.number(&y.ty, limit.into())];
        let is_safe = self.op(test, &BOOL, &tested).id;
        self.phi(is_safe, [true, false], expr, |this, arm| match (arm, op) {
            (0, Op::AccessChain) => this.load_element(x, tested[0].id, expr).id,
            (0, _) => {
                let operands = [this.expr(x).id, tested[0].id];
                this.compute(op, &expr.ty, &operands).id
            }
            _ => this.number(&expr.ty, 0).id,
        })
    }

    /// The bounds of a clamp must be in order.
    fn upper_bound(&mut self, clamp: Glsl, bounds: Vec<Value>) -> Value {
        let max = match clamp {
            Glsl::UClamp => Glsl::UMax,
            Glsl::SClamp => Glsl::SMax,
            _ => Glsl::NMax,
        };
        self.apply_exactly(&Node::Glsl(max), &bounds[0].ty.clone(), bounds)
    }

    /// The operand at position `at` of an operation with a result of type `ty`.
    fn operand(&mut self, node: &Node, ty: &Type, at: usize, arg: &Expr) -> Value {
        use Op::{
            BitFieldInsert, BitFieldSExtract, BitFieldUExtract, SDiv, SMod, SRem, UDiv, UMod,
        };
        let op = if let Node::Op(op, _) = node { *op } else { Op::ExtInst };
        let value = match (op, at) {
            (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 1) => {
                return self.below(arg, ty.scalar().width());
            }
            (BitFieldUExtract | BitFieldSExtract, 1..) | (BitFieldInsert, 2..) => {
                return self.below(arg, 16);
            }
            (Op::VectorInsertDynamic, 2) => return self.below(arg, ty.member_count()),
            _ => self.expr(arg),
        };
        let minus_one = arg.ty.scalar().bits_of(-1);
        match (op, at) {
            (UDiv | UMod, 1) if !arg.is_constant(|leaf| leaf != 0) => {
                let odd = self.with_number(Op::BitwiseOr, &value, 1);
                self.cast(odd, ty)
            }
            (SDiv | SRem | SMod, 1) if !arg.is_constant(|leaf| leaf != 0 && leaf != minus_one) => {
                let even = self.with_number(Op::BitwiseAnd, &value, -2);
                self.with_number(Op::BitwiseOr, &even, 2)
            }
            (
                UDiv | UMod | Op::BitReverse | BitFieldInsert | BitFieldSExtract | BitFieldUExtract,
                _,
            )
            | (Op::Select, 1..) => self.cast(value, ty),
            (Op::ConvertSToF | Op::ConvertUToF, _) => {
                self.small_integer(value, op == Op::ConvertSToF)
            }
            (Op::ConvertFToS | Op::ConvertFToU, _) => {
                self.small_float(value, op == Op::ConvertFToS)
            }
            _ if *node == Node::Glsl(Glsl::Sqrt) => {
                self.apply_exactly(&Node::Glsl(Glsl::FAbs), ty, vec![value])
            }
            _ => value,
        }
    }
}
