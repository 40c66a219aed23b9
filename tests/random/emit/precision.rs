//! Marks `RelaxedPrecision` only where 16 bits give the same result as 32.
//!
//! A program then means the same on every device. It stops doing so if an optimizer lets a relaxed
//! instruction or variable take over a large value from its neighbours of full precision.

use spvopt::rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::floats::Range;
use super::{Emitter, Value};
use crate::random::ast::{Expr, Node, Style};
use crate::random::types::{F32, I32, Scalar, Type, U32};

/// Too large for an integer of 16 bits.
const LARGE: i64 = 1 << 17;
/// A float of 16 bits holds this and its inverse, but not its sums and products with others.
const SCALE: i64 = 1 << 14;

/// The least and the greatest value of 32-bit integers, read as signed.
#[derive(Clone, Copy)]
pub struct Bounds(i64, i64);

impl Bounds {
    pub const ANY: Self = Self(i32::MIN as i64, i32::MAX as i64);
    /// What relaxed variables, arguments and results hold.
    const STORED: Self = Self(0, 255);
    const SIGNED_HALF: Self = Self(i16::MIN as i64, i16::MAX as i64);
    /// What 16 bits hold, whether they are read as signed or not.
    const EITHER_HALF: Self = Self(0, i16::MAX as i64);

    fn around(numbers: impl IntoIterator<Item = i64>) -> Self {
        let each = numbers.into_iter().map(|number| Self(number, number));
        let all = each.reduce(|x, y| Self(x.0.min(y.0), x.1.max(y.1)));
        all.filter(|all| all.is_within(Self::ANY)).unwrap_or(Self::ANY)
    }

    fn is_within(self, other: Self) -> bool {
        other.0 <= self.0 && self.1 <= other.1
    }

    fn unsigned(self) -> Self {
        if self.0 < 0 { Self(0, u32::MAX.into()) } else { self }
    }

    /// The bounds of an operation that is monotonic in each operand.
    fn corners(self, other: Self, op: fn(i64, i64) -> i64) -> Self {
        Self::around([self.0, self.1].into_iter().flat_map(|x| [op(x, other.0), op(x, other.1)]))
    }

    pub fn of_constant(ty: &Type, leaves: &[u64]) -> Self {
        match ty.scalar() {
            U32 | I32 => Self::around(leaves.iter().map(|&bits| (bits as i32).into())),
            _ => Self::ANY,
        }
    }

    pub fn of_result(node: &Node, ty: &Type, operands: &[Value]) -> Self {
        if !matches!(ty.scalar(), U32 | I32) {
            return Self::ANY;
        }
        let [x, y] = [0, 1].map(|at| operands.get(at).map_or(Self::ANY, |it| it.bounds));
        let one_of = |values: &[Value]| {
            Self::around(values.iter().flat_map(|it| [it.bounds.0, it.bounds.1]))
        };
        let op = match *node {
            Node::Op(op, _) => op,
            Node::Glsl(
                Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax | Glsl::UClamp | Glsl::SClamp,
            ) => {
                return one_of(operands);
            }
            _ => return Self::ANY,
        };
        let (is_shift, is_divisor) = (y.is_within(Self(0, 31)), y.0 > 0);
        match op {
            Op::IAdd => x.corners(y, |x, y| x + y),
            Op::ISub => x.corners(y, |x, y| x - y),
            Op::IMul => x.corners(y, |x, y| x * y),
            Op::SNegate => Self::around([-x.0, -x.1]),
            Op::ShiftLeftLogical if is_shift => x.corners(y, |x, y| x << y),
            Op::ShiftRightArithmetic if is_shift => x.corners(y, |x, y| x >> y),
            Op::ShiftRightLogical if is_shift => x.unsigned().corners(y, |x, y| x >> y),
            Op::SDiv if is_divisor => x.corners(y, |x, y| x / y),
            Op::UDiv if is_divisor => x.unsigned().corners(y, |x, y| x / y),
            Op::UMod | Op::SMod if is_divisor => Self(0, y.1 - 1),
            Op::BitwiseAnd => Self::around([0, x.unsigned().1.min(y.unsigned().1)]),
            Op::BitwiseOr | Op::BitwiseXor => Self::around([0, x.unsigned().1 + y.unsigned().1]),
            Op::Select => one_of(&operands[1..]),
            Op::Bitcast | Op::CopyObject | Op::VectorShuffle => one_of(operands),
            Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert => one_of(operands),
            _ => Self::ANY,
        }
    }
}

impl Value {
    /// Whether a relaxed variable may hold it, given that it is at rest.
    pub(super) fn is_storable(&self) -> bool {
        self.ty.has_floats() || self.bounds.is_within(Bounds::STORED)
    }
}

/// Whether an operation's operands and its result all fit in 16 bits.
pub fn fits_half(node: &Node, ty: &Type, operands: &[Value]) -> bool {
    let op = if let Node::Op(op, _) = node { *op } else { Op::ExtInst };
    let takes_negatives =
        matches!(
            op,
            Op::IAdd
                | Op::ISub
                | Op::IMul
                | Op::SNegate
                | Op::SDiv
                | Op::Select
                | Op::SLessThan
                | Op::SGreaterThan
        ) && operands.iter().map(|it| &it.ty).chain([ty]).all(|it| it.scalar() != U32);
    let half = if takes_negatives { Bounds::SIGNED_HALF } else { Bounds::EITHER_HALF };
    let fits = |ty: &Type, range: Range, bounds: Bounds| match ty.scalar() {
        Scalar::Bool => ty.is_lanes(),
        F32 => range.fits_half(),
        _ => bounds.is_within(half),
    };
    let is_shift =
        matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);
    op != Op::Bitcast
        && !(is_shift && operands[1].bounds.1 >= 16)
        && operands.iter().any(|it| it.ty.scalar() != Scalar::Bool)
        && operands.iter().all(|it| fits(&it.ty, it.range, it.bounds))
        && Range::of_result(node, operands)
            .is_some_and(|range| fits(ty, range, Bounds::of_result(node, ty, operands)))
}

impl Emitter<'_> {
    pub(super) fn wants_relaxed(&self, style: Style) -> bool {
        self.settings.has_relaxed && style.among(4, 4) > 0
    }

    pub(super) fn relax_if(&mut self, is_relaxed: bool, id: u32) {
        if is_relaxed && self.settings.has_relaxed {
            self.globals.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
    }

    /// Prepares a value at rest for a variable, parameter or result that may be relaxed.
    pub(super) fn fit_if(&mut self, is_relaxed: bool, value: Value, style: Style) -> Value {
        if is_relaxed && !value.is_storable() { self.narrow(value, style) } else { value }
    }

    /// Tells what is known of a value that comes out of one.
    pub(super) fn fetched_if(&self, is_relaxed: bool, value: Value) -> Value {
        if is_relaxed && !value.ty.has_floats() {
            Value { bounds: Bounds::STORED, ..value }
        } else {
            value
        }
    }

    /// How many of the first entries of a constant table are read, if it is to be relaxed. The
    /// others are too large, and tell whether it is confused with its twin of full precision.
    pub(super) fn narrow_entries(&self, element: &Expr) -> Option<u32> {
        let Expr { ty: Type::Array(..), node: Node::Constant(leaves), .. } = &element.args[0]
        else {
            return None;
        };
        if !(self.settings.has_relaxed
            && element.style.has(4, 2)
            && element.ty.is_lanes()
            && element.ty.can_relax())
        {
            return None;
        }
        let fits = |entry: &&[u64]| {
            element.ty.has_floats()
                || Bounds::of_constant(&element.ty, entry).is_within(Bounds::STORED)
        };
        let entries = leaves.chunks(element.ty.member_count().max(1) as usize);
        Some(entries.take_while(fits).count() as u32).filter(|&count| count > 0)
    }

    /// A storable value whose last step has a large operand. It takes a value of 32 bits at rest.
    pub(super) fn narrow(&mut self, value: Value, style: Style) -> Value {
        let steps: &[(Op, i64)] = match (value.ty.scalar(), style.among(7, 8)) {
            (F32, _) => return self.narrow_float(value, style),
            (_, 0) => &[(Op::BitwiseAnd, 255)],
            (U32, 1) => &[(Op::UDiv, 17_000_000)],
            (U32, 2) => &[(Op::UMod, 251)],
            (_, 3) => &[(Op::BitwiseAnd, 255), (Op::BitwiseOr, LARGE), (Op::ISub, LARGE)],
            (_, 4) => &[(Op::ShiftRightLogical, 24)],
            // Here only the operand is large, and not the constant.
            (U32, 5) => &[(Op::UMod, 250_001), (Op::UDiv, 1000)],
            _ => &[(Op::SMod, 262_139), (Op::ShiftRightLogical, 10)],
        };
        let small = steps.iter().fold(value, |value, &(op, by)| self.with_number(op, &value, by));
        Value { bounds: Bounds::STORED, ..small }
    }

    /// The same value, made large and small again.
    fn narrow_float(&mut self, value: Value, style: Style) -> Value {
        let (there, back) =
            [(Op::FAdd, Op::FSub), (Op::FMul, Op::FDiv)][style.among(7, 2) as usize];
        // The maximum changes nothing, but keeps the two steps from cancelling.
        let operands = [self.with_number(there, &value, SCALE), self.number(&value.ty, -8 * SCALE)];
        let large = self.glsl(Glsl::NMax, &operands);
        self.with_number(back, &large, SCALE)
    }
}
