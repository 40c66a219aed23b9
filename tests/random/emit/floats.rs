//! Keeps float arithmetic exact, so that no legal rewrite can change a result.
//!
//! A tolerance would not do: one comparison that rounds the other way changes everything after it.
//! So each float is a small multiple of a power of two, and the emitter knows how small. Before an
//! operation could round, and whenever a value is stored, it is clamped and floored back to rest.

use spvopt::rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::{Emitter, Value};
use crate::random::ast::{Expr, Node};
use crate::random::types::{Scalar, Type};

/// The multiples of `2^-fraction` from `-2^whole` to `2^whole`.
#[derive(Clone, Copy)]
pub struct Range {
    whole: u32,
    fraction: u32,
}

impl Range {
    /// Any one operation on such values is exact, even in 16 bits.
    pub const AT_REST: Self = Self { whole: 3, fraction: 1 };
    pub const UNKNOWN: Self = Self { whole: 100, fraction: 100 };
    /// The sum of two differences of values at rest.
    pub const DERIVATIVE: Self = Self { whole: 5, fraction: 1 };
    const UNIT: Self = Self { whole: 0, fraction: 0 };

    fn cover(self, other: Self) -> Self {
        Self { whole: self.whole.max(other.whole), fraction: self.fraction.max(other.fraction) }
    }

    fn doubled(self, times: u32) -> Self {
        Self { whole: self.whole + times, ..self }
    }

    fn times(self, other: Self) -> Self {
        Self { whole: self.whole + other.whole, fraction: self.fraction + other.fraction }
    }

    pub fn fits_half(self) -> bool {
        self.whole + self.fraction <= 11
    }

    fn fits(self, ty: &Type) -> bool {
        match ty.scalar() {
            Scalar::Float(16) => self.fits_half(),
            Scalar::Float(_) => self.whole + self.fraction <= 24,
            _ => true,
        }
    }

    /// The range of a result, or `None` if it is rounded whatever the operands are.
    pub fn of_result(node: &Node, operands: &[Value]) -> Option<Self> {
        let floats = operands.iter().filter(|it| it.ty.has_floats()).map(|it| it.range);
        let all = floats.fold(Self::UNIT, Self::cover);
        let product = || operands[0].range.times(operands[1].range);
        Some(match node {
            Node::Op(Op::FAdd | Op::FSub, _) => all.doubled(1),
            Node::Op(
                Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::OuterProduct,
                _,
            ) => product(),
            Node::Op(
                Op::Dot | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix,
                _,
            )
            | Node::Glsl(Glsl::Cross) => product().doubled(2),
            Node::Op(Op::FDiv, _) => operands[0].range.times(Self { whole: 0, fraction: 2 }),
            Node::Op(Op::ConvertSToF | Op::ConvertUToF, _) => Self { fraction: 0, ..Self::AT_REST },
            Node::Glsl(Glsl::Fma) => product().cover(all).doubled(1),
            Node::Glsl(Glsl::FMix) => all.times(all).doubled(3),
            Node::Glsl(
                Glsl::Sqrt | Glsl::Sin | Glsl::Cos | Glsl::Atan | Glsl::Tanh | Glsl::Length,
            ) => return None,
            _ => all,
        })
    }
}

fn is_exact_divisor(divisor: &Expr) -> bool {
    divisor.is_constant(|bits| [1.0, 2.0, 4.0].contains(&f64::from_bits(bits).abs()))
}

impl Emitter<'_> {
    /// The operation to emit in place of one that might round or be undefined.
    pub(super) fn tame(&self, expr: &Expr) -> Node {
        let is_wild = self.settings.has_wild_floats;
        let instead = |op| Node::Op(op, Vec::new());
        match expr.node {
            Node::Op(Op::FDiv, _) if is_wild => instead(Op::FDiv),
            Node::Op(Op::FDiv | Op::FMod | Op::FRem, _) if !is_exact_divisor(&expr.args[1]) => {
                instead(Op::FMul)
            }
            Node::Op(Op::Bitcast, _) if !is_wild && expr.ty.has_floats() => {
                instead(Op::ConvertSToF)
            }
            Node::Glsl(Glsl::FMin) if is_wild => Node::Glsl(Glsl::NMin),
            Node::Glsl(Glsl::FMax) if is_wild => Node::Glsl(Glsl::NMax),
            Node::Glsl(Glsl::FClamp) if is_wild => Node::Glsl(Glsl::NClamp),
            _ => expr.node.clone(),
        }
    }

    /// Applies an operation, after bringing its operands to rest if it might round otherwise.
    pub(super) fn apply_exactly(
        &mut self,
        node: &Node,
        ty: &Type,
        mut operands: Vec<Value>,
    ) -> Value {
        let is_aggregate = matches!(ty, Type::Array(..) | Type::Struct(_));
        if is_aggregate || !Range::of_result(node, &operands).is_some_and(|range| range.fits(ty)) {
            operands = operands.into_iter().map(|operand| self.settle(operand)).collect();
        }
        let value = self.apply(node, ty, &operands);
        match Range::of_result(node, &operands) {
            Some(range) => Value { range, ..value },
            None => self.settle(Value { range: Range::UNKNOWN, ..value }),
        }
    }

    /// Brings a value into the range that variables, arguments and phis hold.
    pub(super) fn settle(&mut self, mut value: Value) -> Value {
        let Range { whole, fraction } = value.range;
        let (is_large, is_fine) =
            (whole > Range::AT_REST.whole, fraction > Range::AT_REST.fraction);
        if !(is_large || is_fine) || self.settings.has_wild_floats || !value.ty.has_floats() {
            return Value { range: Range::AT_REST, ..value };
        }
        if !value.ty.is_lanes() {
            return self.rebuild(&value, &value.ty, |this, part, _| this.settle(part));
        }
        if whole >= Range::UNKNOWN.whole {
            // Inputs and sines are mostly below one, and would all be floored to zero.
            value = self.with_number(Op::FMul, &value, 4);
        }
        if is_large {
            value = self.clamp(&value, -8, 8);
        }
        if is_fine { self.glsl(Glsl::Floor, &[value]) } else { value }
    }

    fn clamp(&mut self, value: &Value, least: i64, most: i64) -> Value {
        let [least, most] = [least, most].map(|bound| self.number(&value.ty, bound));
        self.glsl(Glsl::NClamp, &[value.clone(), least, most])
    }

    /// An integer that converts exactly.
    pub(super) fn small_integer(&mut self, value: Value, is_signed: bool) -> Value {
        match is_signed {
            _ if self.settings.has_wild_floats => value,
            true => {
                let low_bits = self.with_number(Op::BitwiseAnd, &value, 7);
                self.with_number(Op::ISub, &low_bits, 3)
            }
            false => self.with_number(Op::BitwiseAnd, &value, 7),
        }
    }

    /// A float that every integer type can hold.
    pub(super) fn small_float(&mut self, value: Value, is_signed: bool) -> Value {
        if is_signed && value.range.whole < 7 && !self.settings.has_wild_floats {
            return value;
        }
        Value { range: value.range, ..self.clamp(&value, if is_signed { -100 } else { 0 }, 100) }
    }

    /// An integer that tells floats apart, except for what an optimizer is free to change: the
    /// payload of a NaN and, unless floats are wild, the sign of a zero.
    pub(super) fn float_digest(&mut self, value: Value, ty: &Type) -> Value {
        if self.settings.has_wild_floats {
            let is_nan = self.op(Op::IsNan, &ty.with(Scalar::Bool), std::slice::from_ref(&value));
            let choice = [is_nan, self.number(ty, 77), self.op(Op::Bitcast, ty, &[value])];
            return self.op(Op::Select, ty, &choice);
        }
        let fits = value.range.whole + value.range.fraction < 11;
        let value = if fits { value } else { self.settle(value) };
        let whole = self.with_number(Op::FMul, &value, 1 << value.range.fraction);
        self.op(Op::ConvertFToS, ty, &[whole])
    }
}
