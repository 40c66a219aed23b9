//! Opcodes that regroup bits between lanes. The first lane takes the lowest bits.

use super::float::Format;
use super::integer::fits;
use super::term::{Kind, Outcome, Scalar, Term, any, bits, concat, field, ite, not, resize};

const SINGLE: Format = Format(32);
const HALF: Format = Format(16);

/// The lanes of a bitcast. Each is poison only if some of its bits come from poison.
pub fn bitcast(result: &[Kind], source: &[Scalar]) -> Vec<Scalar> {
    let whole = concat(source.iter().map(|lane| lane.term.clone()));
    let (from, to) = (source[0].kind.width(), result[0].width());
    let lane = |(index, &kind): (u32, &Kind)| {
        let origins =
            &source[(index * to / from) as usize..((index + 1) * to).div_ceil(from) as usize];
        let poison = any(origins.iter().map(|origin| origin.poison.clone()));
        Scalar { kind, term: field(&whole, index * to, to), poison }
    };
    (0..).zip(result).map(lane).collect()
}

/// The factor between a normalized float and its field.
fn unit(op: &str, width: u32) -> Term {
    SINGLE.nearest(&format!("{}.0", (1u32 << (width - u32::from(op.contains("Snorm")))) - 1))
}

/// `PackHalf2x16` and the packing of normalized numbers.
pub fn pack(op: &str, lanes: &[Scalar]) -> Outcome {
    let floats = lanes.iter().map(|lane| &lane.term);
    if op == "PackHalf2x16" {
        return concat(floats.map(|x| HALF.nearest(&SINGLE.decode(x)))).into();
    }
    let width = 32 / lanes.len() as u32;
    let least = SINGLE.nearest(if op.contains("Snorm") { "(- 1.0)" } else { "0.0" });
    let fields = floats.clone().map(|x| {
        let scaled =
            SINGLE.multiply(&SINGLE.clamp(x, &least, &SINGLE.nearest("1.0")), &unit(op, width));
        let whole = format!("(fp.roundToIntegral RNE {})", SINGLE.decode(&scaled));
        field(&format!("((_ fp.to_sbv 32) RTZ {whole})"), 0, width)
    });
    Outcome::from(concat(fields)).poison_if(any(floats.map(|x| SINGLE.is_nan(x))))
}

/// One lane of the reverse of `pack`.
pub fn unpack(op: &str, packed: &str, index: u32, count: u32) -> Outcome {
    let width = 32 / count;
    let field = field(packed, index * width, width);
    if op == "UnpackHalf2x16" {
        return SINGLE.nearest(&HALF.decode(&field)).into();
    }
    let whole = SINGLE.nearest(&resize(&field, width, 32, op.contains("Snorm")));
    let [low, high] = ["(- 1.0)", "1.0"].map(|bound| SINGLE.nearest(bound));
    SINGLE.clamp(&SINGLE.divide(&whole, &unit(op, width)), &low, &high).into()
}

/// `SDot`, `UDot`, `SUDot` and their saturating forms. A scalar operand holds four bytes.
pub fn integer_dot(op: &str, result: Kind, args: &[Vec<Scalar>]) -> Outcome {
    const EXACT: u32 = 136;
    let (width, signed) = (result.width(), op.starts_with('S'));
    let widen = |lane: &Scalar, signed| resize(&lane.term, lane.kind.width(), EXACT, signed);
    let factors = |lanes: &[Scalar], signed| -> Vec<Term> {
        let bytes = || bitcast(&[Kind::Int { width: 8, signed }; 4], lanes);
        let lanes = if lanes.len() == 1 { bytes() } else { lanes.to_vec() };
        lanes.iter().map(|lane| widen(lane, signed)).collect()
    };
    let pairs =
        factors(&args[0], signed).into_iter().zip(factors(&args[1], op.starts_with("SDot")));
    let sum =
        format!("(bvadd {})", pairs.map(|(x, y)| format!("(bvmul {x} {y})")).collect::<String>());
    let Some(accumulator) = args.get(2) else { return field(&sum, 0, width).into() };

    let total = format!("(bvadd {sum} {})", widen(&accumulator[0], signed));
    let greatest = bits(u64::MAX >> (64 - width + u32::from(signed)), width);
    let is_negative = format!("(bvslt {total} {})", bits(0, EXACT));
    let limit = ite(&is_negative, &format!("(bvnot {greatest})"), &greatest);
    Outcome::from(ite(&fits(&total, EXACT, width, signed), &field(&total, 0, width), &limit))
        .poison_if(not(&fits(&sum, EXACT, width, signed)))
}
