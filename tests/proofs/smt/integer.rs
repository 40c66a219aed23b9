//! Integer and boolean opcodes, core and GLSL, for one lane.

use super::term::{
    Kind, Outcome, Scalar, Term, all, any, bits, concat, field, ite, not, resize, terms,
};

/// The opcodes that are one operator of SMT-LIB.
fn operator(op: &str) -> Option<&'static str> {
    Some(match op {
        "IAdd" => "bvadd",
        "ISub" => "bvsub",
        "IMul" => "bvmul",
        "UDiv" => "bvudiv",
        "UMod" => "bvurem",
        "SDiv" => "bvsdiv",
        "SRem" => "bvsrem",
        "SMod" => "bvsmod",
        "SNegate" => "bvneg",
        "Not" => "bvnot",
        "BitwiseAnd" => "bvand",
        "BitwiseOr" => "bvor",
        "BitwiseXor" => "bvxor",
        "ShiftLeftLogical" => "bvshl",
        "ShiftRightLogical" => "bvlshr",
        "ShiftRightArithmetic" => "bvashr",
        "IEqual" | "LogicalEqual" => "=",
        "INotEqual" | "LogicalNotEqual" => "distinct",
        "ULessThan" => "bvult",
        "ULessThanEqual" => "bvule",
        "UGreaterThan" => "bvugt",
        "UGreaterThanEqual" => "bvuge",
        "SLessThan" => "bvslt",
        "SLessThanEqual" => "bvsle",
        "SGreaterThan" => "bvsgt",
        "SGreaterThanEqual" => "bvsge",
        "LogicalAnd" => "and",
        "LogicalOr" => "or",
        "LogicalNot" => "not",
        _ => return None,
    })
}

pub fn lane(op: &str, result: Kind, args: &[Scalar]) -> Option<Outcome> {
    let Some(operator) = operator(op) else { return compound(op, result, args) };
    let ([x, y], width) = (terms(args), args[0].kind.width());
    let plain = Outcome::from(format!("({operator} {x} {y})"));
    let is = |term, value| format!("(= {term} {})", bits(value, width));
    // A divisor that is poison may be zero.
    let is_by_zero = || any([is(y, 0), args[1].poison.clone()]);
    Some(match op {
        "UDiv" | "UMod" => plain.undefined_if(is_by_zero()),
        "SDiv" | "SRem" | "SMod" => {
            let may_be_least = any([is(x, 1 << (width - 1)), args[0].poison.clone()]);
            plain.undefined_if(is_by_zero()).undefined_if(all([may_be_least, is(y, u64::MAX)]))
        }
        "ShiftLeftLogical" | "ShiftRightLogical" | "ShiftRightArithmetic" => {
            let count_width = args[1].kind.width();
            Outcome::from(format!("({operator} {x} {})", resize(y, count_width, width, false)))
                .poison_if(format!("(bvuge {y} {})", bits(width.into(), count_width)))
        }
        _ => plain,
    })
}

fn compound(op: &str, result: Kind, args: &[Scalar]) -> Option<Outcome> {
    let ([x, y, z], width) = (terms(args), args[0].kind.width());
    let number = |value: i64| bits(value as u64, result.width());
    let is_signed = op.starts_with('S');
    let less =
        |x: &str, y: &str| format!("({} {x} {y})", if is_signed { "bvslt" } else { "bvult" });
    let min = |x: &str, y: &str| ite(&less(y, x), y, x);
    let max = |x: &str, y: &str| ite(&less(x, y), y, x);
    let is_negative = format!("(bvslt {x} {})", bits(0, width));
    // The index of the last bit in `order` that is set, or -1.
    let find = |x: &str, order: &mut dyn Iterator<Item = u32>| {
        order.fold(number(-1), |earlier, index| {
            ite(&format!("(= {} #b1)", field(x, index, 1)), &number(index.into()), &earlier)
        })
    };
    let term = match op {
        "UConvert" | "SConvert" => resize(x, width, result.width(), is_signed),
        "BitReverse" => concat((0..width).rev().map(|index| field(x, index, 1))),
        "BitCount" => {
            let ones =
                (0..width).map(|index| resize(&field(x, index, 1), 1, result.width(), false));
            format!("(bvadd {})", ones.collect::<Vec<_>>().join(" "))
        }
        "BitFieldInsert" | "BitFieldSExtract" | "BitFieldUExtract" => {
            return Some(bit_field(op, args));
        }
        "SAbs" => ite(&is_negative, &format!("(bvneg {x})"), x),
        "SSign" => max(&min(x, &number(1)), &number(-1)),
        "UMin" | "SMin" => min(x, y),
        "UMax" | "SMax" => max(x, y),
        "UClamp" | "SClamp" => {
            return Some(Outcome::from(min(&max(x, y), z)).poison_if(less(z, y)));
        }
        "FindILsb" => find(x, &mut (0..width).rev()),
        "FindUMsb" => find(x, &mut (0..width)),
        "FindSMsb" => find(&ite(&is_negative, &format!("(bvnot {x})"), x), &mut (0..width)),
        _ => return None,
    };
    Some(term.into())
}

fn bit_field(op: &str, args: &[Scalar]) -> Outcome {
    let ([base, insert], width) = (terms(args), args[0].kind.width());
    let [.., offset, count] = args else { panic!("{op} takes an offset and a count") };
    let both = |to| [offset, count].map(|arg| resize(&arg.term, arg.kind.width(), to, false));
    let ([offset, count], [wide_offset, wide_count]) = (both(width), both(65));
    let low_ones = format!("(bvnot (bvshl {} {count}))", bits(u64::MAX, width));
    let unsigned = format!("(bvand (bvlshr {base} {offset}) {low_ones})");
    let term = match op {
        "BitFieldUExtract" => unsigned,
        "BitFieldSExtract" => {
            let spare = format!("(bvsub {} {count})", bits(width.into(), width));
            format!("(bvashr (bvshl {unsigned} {spare}) {spare})")
        }
        _ => {
            let mask = format!("(bvshl {low_ones} {offset})");
            format!("(bvor (bvand {base} (bvnot {mask})) (bvand (bvshl {insert} {offset}) {mask}))")
        }
    };
    let end = format!("(bvadd {wide_offset} {wide_count})");
    Outcome::from(term).poison_if(format!("(bvugt {end} {})", bits(width.into(), 65)))
}

/// The low and the high member of an opcode that gives both.
pub fn pair(op: &str, args: &[Scalar]) -> Option<[Outcome; 2]> {
    let width = args[0].kind.width();
    let operator = match op {
        "IAddCarry" => "bvadd",
        "ISubBorrow" => "bvsub",
        "UMulExtended" | "SMulExtended" => "bvmul",
        _ => return None,
    };
    let [x, y] = terms(args).map(|term| resize(term, width, 2 * width, op == "SMulExtended"));
    let whole = format!("({operator} {x} {y})");
    let high_width = if op == "ISubBorrow" { 1 } else { width };
    let high = resize(&field(&whole, width, high_width), high_width, width, false);
    Some([field(&whole, 0, width).into(), high.into()])
}

/// Whether the value is the same after a trip through `narrow` bits.
pub fn fits(x: &str, width: u32, narrow: u32, signed: bool) -> Term {
    format!("(= {x} {})", resize(&field(x, 0, narrow), narrow, width, signed))
}

/// When a `RelaxedPrecision` instruction, which may run at 16 bits, cannot be relied on.
pub fn exceeds_relaxed_range(op: &str, result: &Scalar, args: &[Scalar]) -> Term {
    let Kind::Int { width: 32, signed } = result.kind else { return any([]) };
    // The low bits of these depend only on the low bits of their operands.
    let wraps = op.starts_with("Bitwise")
        || matches!(op, "IAdd" | "ISub" | "IMul" | "SNegate" | "Not" | "ShiftLeftLogical");
    let reads_signed = op.starts_with('S') && op != "ShiftRightLogical";
    let operands = args.iter().filter(|arg| !wraps && arg.kind.width() == 32);
    let operands_fit = operands.map(|arg| fits(&arg.term, 32, 16, reads_signed));
    not(&all(operands_fit.chain([fits(&result.term, 32, 16, signed)])))
}

/// When a sum, difference or negation breaks a promise of `NoSignedWrap`.
pub fn wraps_signed(op: &str, args: &[Scalar]) -> Term {
    let width = args[0].kind.width();
    let wide: Vec<Term> =
        args.iter().map(|arg| resize(&arg.term, width, width + 1, true)).collect();
    let exact = format!("({} {})", operator(op).unwrap(), wide.join(" "));
    not(&fits(&exact, width + 1, width, true))
}
