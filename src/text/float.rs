//! Float literals of every width.
//!
//! In hexadecimal, the largest exponent is written like any other: `0x1p+128` is the 32-bit
//! infinity and `0x1.8p+128` a NaN. Digits that do not fit are cut off, not rounded, and so is a
//! decimal on its way from 32 bits to fewer: spirv-as does the same, and the words must agree.

use crate::grammar::spirv::FPEncoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
}

/// `significand * 2^exponent`, without its sign.
struct Magnitude {
    significand: u64,
    exponent: i64,
}

impl FloatFormat {
    pub const SINGLE: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };
    const E4M3: Self = Self { exponent_bits: 4, fraction_bits: 3 };

    /// The format that the operands of an `OpTypeFloat` describe.
    pub fn of_type(operands: &[u32]) -> Option<Self> {
        const BFLOAT: u32 = FPEncoding::BFloat16KHR as u32;
        const E4M3: u32 = FPEncoding::Float8E4M3EXT as u32;
        const E5M2: u32 = FPEncoding::Float8E5M2EXT as u32;
        let exponent_bits = match operands {
            [8, E4M3] => 4,
            [16] | [8, E5M2] => 5,
            [32] | [16, BFLOAT] => 8,
            [64] => 11,
            _ => return None,
        };
        Some(Self { exponent_bits, fraction_bits: operands[0] - exponent_bits - 1 })
    }

    pub fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub fn type_name(self) -> &'static str {
        match (self.width(), self.exponent_bits) {
            (8, 4) => "fp8e4m3",
            (8, _) => "fp8e5m2",
            (16, 5) => "half",
            (16, _) => "bfloat16",
            (32, _) => "float",
            _ => "double",
        }
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The first pattern past the finite numbers: infinity, or NaN where there is no infinity.
    fn first_non_finite(self) -> u64 {
        if self == Self::E4M3 { 0x7f } else { self.sign_bit() - (1 << self.fraction_bits) }
    }

    /// `None` if the text is no number, or is too large.
    pub fn parse(self, text: &str) -> Option<u64> {
        let (sign, digits) = match text.strip_prefix('-') {
            Some(digits) => (self.sign_bit(), digits),
            None => (0, text.strip_prefix('+').unwrap_or(text)),
        };
        let infinity = (self != Self::E4M3).then(|| self.first_non_finite());
        let magnitude = match digits.to_ascii_lowercase().as_str() {
            "inf" => infinity,
            "nan" => Some(self.first_non_finite() | 1 << (self.fraction_bits - 1)),
            digits => match digits.strip_prefix("0x") {
                Some(hex) => self.encode(parse_hex(hex)?).or(infinity),
                None => self.parse_decimal(digits).filter(|&bits| bits < self.first_non_finite()),
            },
        };
        Some(sign | magnitude?)
    }

    fn parse_decimal(self, digits: &str) -> Option<u64> {
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            None
        } else if self == Self::DOUBLE {
            digits.parse().ok().map(f64::to_bits)
        } else {
            self.encode(Self::SINGLE.decode(digits.parse::<f32>().ok()?.to_bits().into()))
        }
    }

    fn decode(self, bits: u64) -> Magnitude {
        let biased = (bits & (self.sign_bit() - 1)) >> self.fraction_bits;
        let fraction = bits & ((1 << self.fraction_bits) - 1);
        Magnitude {
            significand: fraction | u64::from(biased != 0) << self.fraction_bits,
            exponent: biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// `None` if the exponent is too large.
    fn encode(self, Magnitude { significand, exponent }: Magnitude) -> Option<u64> {
        let Some(top) = significand.checked_ilog2() else { return Some(0) };
        let biased = exponent + i64::from(top) + self.bias();
        if biased >= 1 << self.exponent_bits {
            return None;
        }
        let subnormal_shift = (1 - biased).clamp(0, 64) as u32;
        let kept =
            (significand << (63 - top) >> (63 - self.fraction_bits)).unbounded_shr(subnormal_shift);
        // The leading one of a normal number carries into the exponent.
        Some(((biased.max(1) as u64 - 1) << self.fraction_bits) + kept)
    }

    pub fn print(self, bits: u64) -> String {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self {
            Self::SINGLE if single.is_normal() || single == 0.0 => print_decimal(single.into(), 9),
            Self::DOUBLE if double.is_normal() || double == 0.0 => print_decimal(double, 17),
            _ => {
                let sign = if bits & self.sign_bit() == 0 { "" } else { "-" };
                format!("{sign}{}", print_hex(self.decode(bits)))
            }
        }
    }
}

/// Parses the likes of `1.8p+3`.
fn parse_hex(text: &str) -> Option<Magnitude> {
    let (digits, power) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(power.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            exponent += 4;
        }
    }
    (whole.len() + fraction.len() > 0).then_some(Magnitude { significand, exponent })
}

fn print_hex(Magnitude { significand, exponent }: Magnitude) -> String {
    let Some(top) = significand.checked_ilog2() else { return "0x0p+0".into() };
    let digits = format!("1.{:016x}", significand.unbounded_shl(64 - top));
    format!("0x{}p{:+}", trim_fraction(&digits), exponent + i64::from(top))
}

/// C's `%g` with this many significant digits.
fn print_decimal(value: f64, digits: i32) -> String {
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let (mantissa, power) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let power: i32 = power.parse().unwrap_or_default();
    if (-4..digits).contains(&power) {
        trim_fraction(&format!("{value:.*}", (digits - 1 - power) as usize)).to_owned()
    } else {
        format!("{}e{power:+03}", trim_fraction(mantissa))
    }
}

fn trim_fraction(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
