//! Float opcodes, core and GLSL, for one lane: as IEEE 754 has them, and over the reals.
//!
//! A float is held as its bits, so that what only moves it is exact even for a NaN. The operands of
//! sums and products are sorted, and signs are computed apart from magnitudes. Both are true of
//! IEEE 754, and spare the solver from comparing two multipliers gate by gate.

use rspirv::spirv::FPFastMathMode;

use super::term::{Kind, Outcome, Scalar, Term, all, any, bits, field, ite, not, resize, terms};

/// The IEEE format of a width.
#[derive(Clone, Copy)]
pub struct Format(pub u32);

/// Holds any float as a normal number, also after scaling: 16 bits of exponent and 52 of fraction.
const WIDE: &str = "(_ to_fp 16 53)";
const WIDE_BIAS: u64 = 32767;

impl Format {
    pub fn fraction_bits(self) -> u32 {
        match self.0 {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    fn exponent_bits(self) -> u32 {
        self.0 - 1 - self.fraction_bits()
    }

    fn to_fp(self) -> String {
        format!("(_ to_fp {} {})", self.exponent_bits(), self.fraction_bits() + 1)
    }

    /// From bits to the solver's own floats.
    pub fn decode(self, x: &str) -> Term {
        format!("({} {x})", self.to_fp())
    }

    fn encode(self, float: &str) -> Term {
        let nan = bits(u64::MAX, self.0);
        format!("(let ((f {float})) (ite (fp.isNaN f) {nan} (fp.to_ieee_bv f)))")
    }

    /// The bits nearest to a float of any format, a real, or a signed integer.
    pub fn nearest(self, number: &str) -> Term {
        self.encode(&format!("({} RNE {number})", self.to_fp()))
    }

    fn apply(self, operator: &str, args: &[&str]) -> Term {
        self.encode(&self.test(operator, args))
    }

    pub fn test(self, operator: &str, args: &[&str]) -> Term {
        format!("({operator} {})", args.iter().map(|arg| self.decode(arg)).collect::<String>())
    }

    fn infinity(self) -> Term {
        bits(u64::MAX << self.fraction_bits(), self.0 - 1)
    }

    fn negation_prefix(self) -> String {
        format!("(bvxor {} ", bits(1 << (self.0 - 1), self.0))
    }

    /// What `x` is the negation of, if it is written as one.
    fn negated(self, x: &str) -> Option<&str> {
        x.strip_prefix(&self.negation_prefix())?.strip_suffix(')')
    }

    fn negate(self, x: &str) -> Term {
        self.negated(x).map_or(format!("{}{x})", self.negation_prefix()), str::to_owned)
    }

    fn sign(self, x: &str) -> Term {
        field(x, self.0 - 1, 1)
    }

    fn magnitude(self, x: &str) -> Term {
        field(self.negated(x).unwrap_or(x), 0, self.0 - 1)
    }

    fn abs(self, x: &str) -> Term {
        format!("(concat #b0 {})", self.magnitude(x))
    }

    fn with_sign_of(self, signed: &str, x: &str) -> Term {
        format!("(concat {} {})", self.sign(signed), self.magnitude(x))
    }

    pub fn is_nan(self, x: &str) -> Term {
        format!("(bvugt {} {})", self.magnitude(x), self.infinity())
    }

    pub fn is_infinite(self, x: &str) -> Term {
        format!("(= {} {})", self.magnitude(x), self.infinity())
    }

    pub fn is_zero(self, x: &str) -> Term {
        format!("(= {} {})", self.magnitude(x), bits(0, self.0 - 1))
    }

    fn add(self, x: &str, y: &str) -> Term {
        self.apply("fp.add RNE", &[x.min(y), x.max(y)])
    }

    fn subtract(self, x: &str, y: &str) -> Term {
        self.add(x, &self.negate(y))
    }

    fn signed_like_product(self, x: &str, y: &str, size: &str) -> Term {
        format!("(concat (bvxor {} {}) {})", self.sign(x), self.sign(y), self.magnitude(size))
    }

    pub fn multiply(self, x: &str, y: &str) -> Term {
        let (a, b): (&str, &str) = (&self.abs(x), &self.abs(y));
        self.signed_like_product(x, y, &self.apply("fp.mul RNE", &[a.min(b), a.max(b)]))
    }

    pub fn divide(self, x: &str, y: &str) -> Term {
        self.signed_like_product(x, y, &self.apply("fp.div RNE", &[&self.abs(x), &self.abs(y)]))
    }

    fn round(self, mode: &str, x: &str) -> Term {
        self.apply(&format!("fp.roundToIntegral {mode}"), &[x])
    }

    /// The lesser or the greater, where -0 is less than +0. `if_nan` is the result with a NaN.
    fn extreme(self, is_min: bool, x: &str, y: &str, if_nan: &str) -> Term {
        let is_less = any([
            self.test("fp.lt", &[x, y]),
            format!("(bvugt {} {})", self.sign(x), self.sign(y)),
        ]);
        let ordered = if is_min { ite(&is_less, x, y) } else { ite(&is_less, y, x) };
        ite(&any([self.is_nan(x), self.is_nan(y)]), if_nan, &ordered)
    }

    /// As `extreme`, but a number is preferred to a NaN.
    fn extreme_number(self, is_min: bool, x: &str, y: &str) -> Term {
        self.extreme(is_min, x, y, &ite(&self.is_nan(x), y, x))
    }

    pub fn clamp(self, x: &str, low: &str, high: &str) -> Term {
        let raised = self.extreme_number(false, x, low);
        format!("(let ((raised {raised})) {})", self.extreme_number(true, "raised", high))
    }
}

pub fn lane(op: &str, result: Kind, args: &[Scalar]) -> Option<Outcome> {
    let (x, width) = (&args[0].term, args[0].kind.width());
    let f = Format(if let Kind::Float(_) = args[0].kind { width } else { result.width() });
    let term = match op {
        "ConvertSToF" | "ConvertUToF" => f.nearest(&resize(x, width, 65, op == "ConvertSToF")),
        "ConvertFToS" | "ConvertFToU" => return Some(truncate(f, x, result, op == "ConvertFToS")),
        "FConvert" => Format(result.width()).nearest(&f.decode(x)),
        "QuantizeToF16" => {
            let is_tiny = f.test("fp.lt", &[&f.abs(x), &f.nearest("(/ 1.0 16384.0)")]);
            let half = Format(16).decode(&Format(16).nearest(&f.decode(x)));
            ite(&is_tiny, &f.with_sign_of(x, &bits(0, width)), &f.nearest(&half))
        }
        "IsNan" => f.is_nan(x),
        "IsInf" => f.is_infinite(x),
        _ => return comparison(op, f, args).map(Outcome::from).or_else(|| arithmetic(op, f, args)),
    };
    Some(term.into())
}

fn truncate(f: Format, x: &str, result: Kind, signed: bool) -> Outcome {
    let (width, whole) = (result.width(), format!("({WIDE} RNE {})", f.decode(&f.round("RTZ", x))));
    let (least, end) =
        if signed { (1u128 << (width - 1), 1u128 << (width - 1)) } else { (0, 1 << width) };
    let is_in_range = all([
        format!("(fp.leq (fp.neg ({WIDE} RNE {least}.0)) {whole})"),
        format!("(fp.lt {whole} ({WIDE} RNE {end}.0))"),
    ]);
    let integer = format!("((_ fp.to_sbv 65) RTZ {whole})");
    Outcome::from(field(&integer, 0, width)).poison_if(not(&is_in_range))
}

fn comparison(op: &str, f: Format, args: &[Scalar]) -> Option<Term> {
    let [x, y] = terms(args);
    let holds = match op.strip_prefix("FOrd").or(op.strip_prefix("FUnord"))? {
        "Equal" => f.test("fp.eq", &[x, y]),
        "NotEqual" => not(&f.test("fp.eq", &[x, y])),
        "LessThan" => f.test("fp.lt", &[x, y]),
        "LessThanEqual" => f.test("fp.leq", &[x, y]),
        "GreaterThan" => f.test("fp.gt", &[x, y]),
        "GreaterThanEqual" => f.test("fp.geq", &[x, y]),
        _ => return None,
    };
    Some(ite(&any([f.is_nan(x), f.is_nan(y)]), &op.starts_with("FUnord").to_string(), &holds))
}

fn arithmetic(op: &str, f: Format, args: &[Scalar]) -> Option<Outcome> {
    let [x, y, z] = terms(args);
    let (zero, one) = (bits(0, f.0), f.nearest("1.0"));
    // Which operand these give for a NaN is the device's choice.
    let either = |is_min, x: &str, y: &str| {
        let [a, b] = [x, y].map(|term| resize(term, f.0, 64, false));
        f.extreme(is_min, x, y, &ite(&format!("(picks_first {is_min} {a} {b})"), x, y))
    };
    let clamped = |term: Term| Outcome::from(term).poison_if(f.test("fp.gt", &[y, z]));
    let term = match op {
        "FNegate" => f.negate(x),
        "FAdd" => f.add(x, y),
        "FSub" => f.subtract(x, y),
        "FMul" => f.multiply(x, y),
        "FDiv" => f.divide(x, y),
        "FAbs" => f.abs(x),
        "FSign" => {
            let sign = ite(&f.is_zero(x), x, &f.with_sign_of(x, &one));
            return Some(Outcome::from(sign).poison_if(f.is_nan(x)));
        }
        "RoundEven" => f.round("RNE", x),
        "Trunc" => f.round("RTZ", x),
        "Floor" => f.round("RTN", x),
        "Ceil" => f.round("RTP", x),
        "Fract" => f.subtract(x, &f.round("RTN", x)),
        "Sqrt" => {
            let root = Outcome::from(f.apply("fp.sqrt RNE", &[x]));
            return Some(root.poison_if(f.test("fp.lt", &[x, &zero])));
        }
        "Step" => ite(&f.test("fp.lt", &[y, x]), &zero, &one),
        "FMin" | "FMax" => either(op == "FMin", x, y),
        "NMin" | "NMax" => f.extreme_number(op == "NMin", x, y),
        "FClamp" => {
            let (raised, lowered) = (either(false, x, y), either(true, "raised", z));
            return Some(clamped(format!("(let ((raised {raised})) {lowered})")));
        }
        "NClamp" => return Some(clamped(f.clamp(x, y, z))),
        "FMix" => f.add(&f.multiply(x, &f.subtract(&one, z)), &f.multiply(y, z)),
        "Ldexp" => return Some(scale(f, x, &args[1])),
        _ => return None,
    };
    Some(term.into())
}

fn scale(f: Format, x: &str, exponent: &Scalar) -> Outcome {
    let exponent = resize(&exponent.term, exponent.kind.width(), 64, true);
    // Any lower exponent gives zero as well.
    let floor = bits(-4096i64 as u64, 64);
    let raised = ite(&format!("(bvslt {exponent} {floor})"), &floor, &exponent);
    let biased = format!("(bvadd {} {})", field(&raised, 0, 16), bits(WIDE_BIAS, 16));
    let power = format!("(fp #b0 {biased} {})", bits(0, 52));
    let scaled = f.nearest(&format!("(fp.mul RNE ({WIDE} RNE {}) {power})", f.decode(x)));
    let overflows = all([f.is_infinite(&scaled), not(&f.is_infinite(x))]);
    let is_too_large = format!("(bvsgt {exponent} {})", bits(1 << (f.exponent_bits() - 1), 64));
    Outcome::from(scaled).poison_if(overflows).poison_if(is_too_large)
}

/// Both members of `ModfStruct` or `FrexpStruct`. `second` is the kind of the second.
pub fn pair(op: &str, second: Kind, arg: &Scalar) -> Option<[Outcome; 2]> {
    let (x, f) = (&arg.term, Format(arg.kind.width()));
    match op {
        "ModfStruct" => {
            let whole = f.round("RTZ", x);
            let fraction = ite(&f.is_infinite(x), &bits(0, f.0), &f.subtract(x, &whole));
            Some([f.with_sign_of(x, &fraction).into(), whole.into()])
        }
        "FrexpStruct" => {
            let wide = format!("(fp.to_ieee_bv ({WIDE} RNE {}))", f.decode(x));
            let half = bits(WIDE_BIAS - 1, 16);
            let significand =
                f.nearest(&format!("(fp {} {half} {})", f.sign(x), field(&wide, 0, 52)));
            let exponent = format!("(bvsub {} {half})", field(&wide, 52, 16));
            let exponent = resize(&exponent, 16, second.width(), true);
            let members = [(x.clone(), significand), (bits(0, second.width()), exponent)];
            Some(members.map(|(of_zero, term)| {
                Outcome::from(ite(&f.is_zero(x), &of_zero, &term))
                    .poison_if(any([f.is_nan(x), f.is_infinite(x)]))
            }))
        }
        _ => None,
    }
}

/// When an operand or result breaks what the instruction was allowed to assume.
pub fn breaks_assumptions(value: &Scalar, freedoms: FPFastMathMode) -> Term {
    let Kind::Float(width) = value.kind else { return any([]) };
    let nan = freedoms.contains(FPFastMathMode::NOT_NAN).then(|| Format(width).is_nan(&value.term));
    let infinite =
        freedoms.contains(FPFastMathMode::NOT_INF).then(|| Format(width).is_infinite(&value.term));
    any(nan.into_iter().chain(infinite))
}

/// Over the reals. Nothing is known of the rounding of an instruction that may not be reassociated,
/// or of a division that may not use a reciprocal.
pub fn real_lane(op: &str, args: &[Scalar], freedoms: FPFastMathMode) -> Option<Outcome> {
    let [x, y] = terms(args);
    let exact: Outcome = match op {
        "FNegate" => return Some(format!("(- {x})").into()),
        "FAdd" => format!("(+ {x} {y})").into(),
        "FSub" => format!("(- {x} {y})").into(),
        "FMul" => format!("(* {x} {y})").into(),
        "FDiv" if freedoms.contains(FPFastMathMode::ALLOW_RECIP) => {
            format!("(* {x} (/ 1.0 {y}))").into()
        }
        "FDiv" => format!("(quotient {x} {y})").into(),
        "Pow" => Outcome::from(format!("(^ {x} {y})"))
            .poison_if(format!("(or (< {x} 0.0) (and (= {x} 0.0) (<= {y} 0.0)))")),
        _ => return None,
    };
    if freedoms.contains(FPFastMathMode::ALLOW_REASSOC) {
        return Some(exact);
    }
    Some(Outcome { term: format!("(rounded {})", exact.term), ..exact })
}
