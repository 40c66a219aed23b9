use std::hash::Hasher;

use super::Unevaluated::{Undefined, Unmodelled};
use super::*;
use crate::hash::MixedFx;

const BOOL: Scalar = Scalar::Bool;
const I8: Scalar = Scalar::Int { width: 8, signed: true };
const I32: Scalar = Scalar::Int { width: 32, signed: true };
const U64: Scalar = Scalar::Int { width: 64, signed: false };
const F16: Scalar = Scalar::Float { width: 16 };
const F32: Scalar = Scalar::Float { width: 32 };

fn vector(scalar: Scalar, lanes: &[u64]) -> Value {
    let shape = Shape { scalar, rows: lanes.len() as u8, columns: 1 };
    Value::collect(shape, lanes.iter().map(|bits| bits & scalar.mask())).unwrap()
}

fn int(x: i32) -> Value {
    vector(I32, &[x as u64])
}

fn floats(lanes: &[f32]) -> Value {
    vector(F32, &lanes.iter().map(|x| x.to_bits().into()).collect::<Vec<_>>())
}

fn float(x: f32) -> Value {
    floats(&[x])
}

fn matrix(columns: u8, lanes: &[f32]) -> Value {
    let shape = Shape { scalar: F32, rows: lanes.len() as u8 / columns, columns };
    Value { shape, ..floats(lanes) }
}

#[track_caller]
fn core_gives(op: Op, args: &[Value], expected: Value) {
    assert_eq!(core(op, expected.shape, args), Ok(expected));
}

#[track_caller]
fn glsl_gives(inst: Glsl, args: &[Value], expected: Value) {
    assert_eq!(glsl(inst, expected.shape, args), Ok(expected));
}

#[test]
fn remainders_take_the_sign_that_the_specification_names() {
    core_gives(Op::SRem, &[int(-7), int(3)], int(-1));
    core_gives(Op::SMod, &[int(-7), int(3)], int(2));
    core_gives(Op::SMod, &[int(7), int(-3)], int(-2));
    core_gives(Op::SDiv, &[int(-7), int(2)], int(-3));
    core_gives(Op::UDiv, &[int(-2), int(2)], int(i32::MAX));
    core_gives(Op::FRem, &[float(-7.0), float(3.0)], float(-1.0));
    core_gives(Op::FMod, &[float(-7.0), float(3.0)], float(2.0));
}

#[test]
fn narrow_integers_wrap_and_extend_by_the_opcode() {
    core_gives(Op::IAdd, &[vector(I8, &[200]), vector(I8, &[100])], vector(I8, &[44]));
    core_gives(Op::SConvert, &[vector(I8, &[0x80])], int(-128));
    core_gives(Op::UConvert, &[vector(I8, &[0x80])], int(128));
    core_gives(Op::ShiftRightArithmetic, &[vector(I8, &[0x80]), int(7)], vector(I8, &[0xff]));
    core_gives(Op::BitReverse, &[vector(I8, &[1])], vector(I8, &[0x80]));
}

#[test]
fn undefined_results_are_named() {
    let undefined_core = [
        (Op::UMod, vec![int(1), int(0)]),
        (Op::SDiv, vec![int(i32::MIN), int(-1)]),
        (Op::ShiftLeftLogical, vec![int(1), int(32)]),
        (Op::ShiftRightLogical, vec![int(1), int(-1)]),
        (Op::BitFieldUExtract, vec![int(1), int(30), int(3)]),
        (Op::ConvertFToU, vec![float(-1.0)]),
        (Op::ConvertFToS, vec![float(2_147_483_648.0)]),
        (Op::ConvertFToS, vec![float(f32::NAN)]),
    ];
    for (op, args) in undefined_core {
        assert_eq!(core(op, int(0).shape, &args), Err(Undefined), "{op:?}");
    }
    let undefined_glsl: [(Glsl, &[f32]); 6] = [
        (Glsl::Pow, &[-1.0, 2.0]),
        (Glsl::Pow, &[0.0, 0.0]),
        (Glsl::Log, &[0.0]),
        (Glsl::FMin, &[f32::NAN, 1.0]),
        (Glsl::FClamp, &[0.0, 2.0, 1.0]),
        (Glsl::SmoothStep, &[1.0, 1.0, 0.5]),
    ];
    for (inst, args) in undefined_glsl {
        let args: Vec<_> = args.iter().map(|&x| float(x)).collect();
        assert_eq!(glsl(inst, float(0.0).shape, &args), Err(Undefined), "{inst:?}");
    }
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    core_gives(Op::BitFieldSExtract, &[int(0xf0), int(4), int(4)], int(-1));
    core_gives(Op::BitFieldSExtract, &[int(-1), int(32), int(0)], int(0));
    core_gives(Op::BitFieldUExtract, &[int(-5), int(0), int(32)], int(-5));
    core_gives(Op::BitFieldInsert, &[int(-1), int(0x10), int(4), int(4)], int(!0xf0));
    glsl_gives(Glsl::FindSMsb, &[int(-1)], int(-1));
    glsl_gives(Glsl::FindSMsb, &[int(-3)], int(1));
    glsl_gives(Glsl::FindILsb, &[int(0)], int(-1));
    glsl_gives(Glsl::FindILsb, &[int(12)], int(2));
}

#[test]
fn conversions_round_once() {
    // Each lies just above a tie, by less than an intermediate type could hold.
    let above_tie = (1 << 60) + (1 << 36) + 1;
    core_gives(Op::ConvertUToF, &[vector(U64, &[above_tie])], vector(F32, &[0x5d80_0001]));
    assert_eq!(from_f64(1.0 + 0.5f64.powi(11) + 0.5f64.powi(50), 16), 0x3c01);
    core_gives(Op::FConvert, &[float(65520.0)], vector(F16, &[0x7c00]));
    core_gives(Op::ConvertFToU, &[float(-0.9)], int(0));
    core_gives(Op::QuantizeToF16, &[floats(&[-1e-6, 1e6])], floats(&[-0.0, f32::INFINITY]));
}

#[test]
fn nans_and_zeros() {
    let (nan, yes, no) = (float(f32::NAN), vector(BOOL, &[1]), vector(BOOL, &[0]));
    core_gives(Op::FOrdNotEqual, &[nan, nan], no);
    core_gives(Op::FUnordLessThan, &[nan, float(0.0)], yes);
    core_gives(Op::FOrdEqual, &[float(0.0), float(-0.0)], yes);
    core_gives(Op::FDiv, &[float(0.0), float(0.0)], vector(F32, &[0x7fc0_0000]));
    core_gives(Op::FNegate, &[float(0.0)], float(-0.0));
    glsl_gives(Glsl::NMax, &[nan, float(-2.0)], float(-2.0));
    glsl_gives(Glsl::NMin, &[float(0.0), float(-0.0)], float(-0.0));
    glsl_gives(Glsl::RoundEven, &[floats(&[2.5, -0.5])], floats(&[2.0, -0.0]));
}

#[test]
fn matrices_are_column_major() {
    let wide = matrix(3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    core_gives(Op::MatrixTimesVector, &[wide, floats(&[1.0, 0.0, 2.0])], floats(&[11.0, 14.0]));
    core_gives(Op::VectorTimesMatrix, &[floats(&[1.0, 2.0]), wide], floats(&[5.0, 11.0, 17.0]));
    core_gives(Op::Transpose, &[wide], matrix(2, &[1.0, 3.0, 5.0, 2.0, 4.0, 6.0]));
    let (x, y) = (floats(&[1.0, 2.0]), floats(&[3.0, 4.0]));
    core_gives(Op::OuterProduct, &[x, y], matrix(2, &[3.0, 6.0, 4.0, 8.0]));
    core_gives(Op::Dot, &[x, y], float(11.0));
    let square = matrix(2, &[1.0, 2.0, 3.0, 4.0]);
    glsl_gives(Glsl::Determinant, &[square], float(-2.0));
    glsl_gives(Glsl::MatrixInverse, &[square], matrix(2, &[-2.0, 1.0, 1.5, -0.5]));
    let (x, y) = (floats(&[1.0, 2.0, 3.0]), floats(&[4.0, 5.0, 6.0]));
    glsl_gives(Glsl::Cross, &[x, y], floats(&[-3.0, 6.0, -3.0]));
}

#[test]
fn packing_puts_the_first_lane_lowest() {
    core_gives(Op::Bitcast, &[vector(I32, &[1, 2])], vector(U64, &[2 << 32 | 1]));
    core_gives(Op::Bitcast, &[int(0x0403_0201)], vector(I8, &[1, 2, 3, 4]));
    glsl_gives(Glsl::PackSnorm4x8, &[floats(&[-2.0, 1.0, 0.0, 0.5])], int(0x4000_7f81));
    glsl_gives(Glsl::UnpackSnorm2x16, &[int(0x7fff_8000)], floats(&[-1.0, 1.0]));
    glsl_gives(Glsl::PackHalf2x16, &[floats(&[1.0, 2.0])], int(0x4000_3c00));
    core_gives(Op::SUDot, &[int(0xff02), int(0xff03)], int(6 - 255));
    core_gives(Op::SDotAccSat, &[int(2), int(3), int(i32::MAX)], int(i32::MAX));
}

#[test]
fn pairs_hold_the_low_part_first() {
    let lane = |x: i32| int(x).lane(0);
    assert_eq!(core_pair(Op::IAddCarry, lane(-1), lane(3)), Ok([2, 1]));
    assert_eq!(core_pair(Op::ISubBorrow, lane(1), lane(2)), Ok([0xffff_ffff, 1]));
    assert_eq!(core_pair(Op::SMulExtended, lane(-1), lane(2)), Ok([0xffff_fffe, 0xffff_ffff]));
    assert_eq!(core_pair(Op::UMulExtended, lane(-1), lane(2)), Ok([0xffff_fffe, 1]));
    assert_eq!(glsl_pair(Glsl::FrexpStruct, float(12.0).lane(0), I32), Ok([0x3f40_0000, 4]));
}

#[test]
fn operands_of_any_shape_give_an_answer_that_fits() {
    assert_eq!(core(Op::FAdd, float(0.0).shape, &[int(1), int(2)]), Err(Unmodelled));
    assert_eq!(core(Op::Dot, float(0.0).shape, &[floats(&[1.0; 2]), float(1.0)]), Err(Unmodelled));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random_value = || {
        let scalar = rng.choice([BOOL, I8, I32, I32, U64, F16, F32, F32]).unwrap();
        let (rows, columns) = rng.choice([(1, 1), (1, 1), (3, 1), (4, 4), (0, 1), (9, 9)]).unwrap();
        let bits = rng.choice([0, 1, 64, 1 << 63, u64::MAX]).unwrap() & scalar.mask();
        Value { shape: Shape { scalar, rows, columns }, lanes: [bits; MAX_LANES] }
    };
    for round in 0..400 {
        let shape = random_value().shape;
        let args: Vec<_> = (0..round % 5).map(|_| random_value()).collect();
        let core_results = (100..210).filter_map(Op::from_code).map(|op| core(op, shape, &args));
        let glsl_results = (0..90).filter_map(Glsl::from_u32).map(|inst| glsl(inst, shape, &args));
        for value in core_results.chain(glsl_results).flatten() {
            assert!(value.bits().iter().all(|bits| bits & !shape.scalar.mask() == 0));
        }
    }
}

/// Hosts differ in the NaNs that they make, in the zeros of a minimum, and in their C libraries.
/// The digest changes only when an instruction is added or is meant to give something else.
#[test]
fn every_host_gives_the_same_bits() {
    let numbers = [0.0, 0.1, 0.5, 1.0, 2.5, 700.0, 3e9, 1e30, 1e-7, 1e-40, 1e-310, f64::INFINITY];
    let mut digest = MixedFx::default();
    let mut note = |result: Evaluated<Value>| {
        result.iter().flat_map(Value::bits).for_each(|&bits| digest.write_u64(bits));
    };
    for width in [16, 32, 64] {
        let scalar = Scalar::Float { width };
        let signalling_nan = from_f64(f64::INFINITY, width) | 5;
        let positive = numbers.iter().map(|&x| from_f64(x, width)).chain([signalling_nan]);
        let edges = positive.flat_map(|bits| [bits, bits | scalar.sign_bit()]);
        let edges: Vec<_> = edges.map(|bits| vector(scalar, &[bits])).collect();
        let shape = edges[0].shape;
        for (first, &x) in edges.iter().enumerate() {
            for (second, &y) in edges.iter().enumerate() {
                let z = edges[(3 * first + second) % edges.len()];
                for op in [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FMod, Op::Dot] {
                    note(core(op, shape, &[x, y]));
                }
                for inst in (1..=81).filter_map(Glsl::from_u32) {
                    note(glsl(inst, shape, &[x, y]));
                    note(glsl(inst, shape, &[x, y, z]));
                }
            }
            (1..=81).filter_map(Glsl::from_u32).for_each(|inst| note(glsl(inst, shape, &[x])));
            for op in [Op::FConvert, Op::QuantizeToF16, Op::ConvertFToS, Op::ConvertFToU] {
                for scalar in [F16, F32, I32, U64] {
                    note(core(op, Shape { scalar, ..shape }, &[x]));
                }
            }
        }
    }
    assert_eq!(digest.finish(), 0xf17fef6aa0a24680);
}
