//! Between the IR's constants and the values that `eval` computes with.

use smallvec::SmallVec;

use super::Context;
use crate::analysis::Float;
use crate::eval::{self, Lane, MAX_LANES, Scalar, Shape, Value};
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::ir::{Draft, Ref, Traits, Type, View};

/// `None` for anything but scalars, vectors and matrices of booleans, integers and IEEE floats.
pub fn shape_of(view: &impl View, ty: Type) -> Option<Shape> {
    let peel = |ty, op| match view.defined_by(ty, op) {
        Some([part]) => Some((part, u8::try_from(view.part_count(ty)?).ok()?)),
        None => Some((ty, 1)),
    };
    let (column, columns) = peel(ty, Op::TypeMatrix)?;
    let (lane, rows) = peel(column, Op::TypeVector)?;
    let declaration = view.inst(lane);
    let scalar = match (declaration.op, declaration.literals()) {
        (Op::TypeFloat, &[width]) => Scalar::Float { width: width.try_into().ok()? },
        _ => whole_scalar(view, lane)?,
    };
    Some(Shape { scalar, rows, columns }).filter(|shape| shape.is_supported())
}

pub fn value_of(view: &impl View, constant: Ref) -> Option<Value> {
    view.is_constant(constant).then_some(())?;
    let shape = shape_of(view, view.type_of(constant))?;
    let mut value = Value { shape, lanes: [0; MAX_LANES] };
    fill(view, constant, &mut value.lanes[..shape.lanes()]).map(|()| value)
}

fn fill(view: &impl View, constant: Ref, lanes: &mut [u64]) -> Option<()> {
    let inst = view.inst(constant);
    match (inst.op, lanes) {
        (Op::ConstantNull, _) => Some(()),
        (_, [lane]) => view.scalar_bits(constant).map(|bits| *lane = bits),
        (Op::ConstantComposite, lanes) if inst.arg_count() > 1 => {
            let parts = lanes.chunks_mut((lanes.len() / inst.arg_count()).max(1));
            inst.args().iter().zip(parts).try_for_each(|(&part, lanes)| fill(view, part, lanes))
        }
        _ => None,
    }
}

/// An integer or a boolean.
#[inline]
fn whole_scalar(view: &impl View, ty: Type) -> Option<Scalar> {
    let declaration = view.inst(ty);
    let scalar = match (declaration.op, declaration.literals()) {
        (Op::TypeBool, _) => Scalar::Bool,
        (Op::TypeInt, &[width, sign]) => {
            Scalar::Int { width: width.try_into().ok()?, signed: sign != 0 }
        }
        _ => return None,
    };
    scalar.is_supported().then_some(scalar)
}

/// A fast path for an operation on two integer or boolean constants, which unrolling leaves many
/// of.
#[inline]
pub fn evaluate_integers(view: &impl View, inst: &Draft) -> Option<u64> {
    let &[a, b] = inst.args else { return None };
    let lane = |constant| {
        let scalar = whole_scalar(view, view.type_of(constant))?;
        Some(Lane { scalar, bits: view.scalar_bits(constant)? })
    };
    (inst.op.is_lanewise() && inst.decorations.is_empty()).then_some(())?;
    eval::core_lane(inst.op, whole_scalar(view, inst.ty)?, &[lane(a)?, lane(b)?]).ok()
}

/// Returns the result of an arithmetic instruction, if it is defined and is one that any device
/// could give.
pub fn evaluate(
    view: &impl View,
    cx: &Context,
    inst: &Draft,
    mut operand: impl FnMut(Ref) -> Option<Value>,
) -> Option<Value> {
    let is_extended = inst.op == Op::ExtInst;
    let mut args = SmallVec::<[Value; 3]>::new();
    for &arg in inst.args.get(usize::from(is_extended)..)? {
        args.push(operand(arg)?);
    }
    let shape = shape_of(view, inst.ty)?;
    let (result, is_exact) = match inst.glsl() {
        Some(glsl) => (eval::glsl(glsl, shape, &args), eval::glsl_is_correctly_rounded(glsl)),
        None if is_extended || !inst.literals.is_empty() => return None,
        None => (eval::core(inst.op, shape, &args), eval::is_correctly_rounded(inst.op)),
    };
    let result = result.ok()?;

    let moves_bits = matches!(inst.op, Op::Bitcast | Op::Select | Op::Transpose);
    let mut floats =
        args.iter().chain([&result]).filter(|value| value.shape.scalar.is_float()).peekable();
    let traits = view.decoration_sets().traits(inst.decorations);
    // `OTHER` may be a rounding mode or a saturation.
    if !moves_bits && traits.contains(Traits::OTHER) {
        return None;
    }
    if moves_bits || floats.peek().is_none() {
        return Some(result);
    }
    let own_mode = view.decoration_sets().get(inst.decorations).iter();
    let own_mode = own_mode.filter(|decoration| decoration.is(Decoration::FPFastMathMode));
    let must_be_exact = cx.float_freedoms().is_empty()
        || traits.contains(Traits::NO_CONTRACTION)
        || own_mode
            .flat_map(|mode| &mode.parameters)
            .any(|&mask| Float::from_mode(mask).is_empty());
    let is_refused = cx.features.has_float_modes
        || (must_be_exact && (!is_exact || floats.any(is_device_dependent)));
    (!is_refused).then_some(result)
}

/// A device may flush a denormal, and gives a NaN whatever bits it likes.
fn is_device_dependent(value: &Value) -> bool {
    let width = value.shape.scalar.width();
    let least_normal = match width {
        16 => half::f16::MIN_POSITIVE.to_f64(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let lanes = value.lanes[..value.shape.lanes()].iter().map(|&bits| eval::to_f64(bits, width));
    lanes.into_iter().any(|x| x.is_nan() || (x != 0.0 && x.abs() < least_normal))
}
