//! The values of specialization constants in a run.

use super::inputs::{fraction, mix};
use super::source::{Source, join};
use crate::binary::native_order;
use crate::eval::{Scalar, from_f64, to_f64};
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::hash::HashMap;
use crate::text::NumberType;

#[derive(Default)]
pub struct Specialization<'a> {
    /// Bits by `SpecId`.
    pub given: &'a [(u32, u64)],
    /// The constants that take seeded values, each with the value to start from, and the seed.
    pub varied: Option<(&'a HashMap<u32, u64>, u32)>,
}

impl Specialization<'_> {
    /// Odd seeds change only booleans. Where there is a workgroup, integers are mostly sizes, and
    /// stay near their defaults; elsewhere they are as often sets of flags.
    pub fn value(&self, id: u32, scalar: Scalar, default: u64, has_workgroup: bool) -> u64 {
        if let Some(&(_, bits)) = self.given.iter().rfind(|given| given.0 == id) {
            return bits;
        }
        let Some((&default, seed)) =
            self.varied.and_then(|(open, seed)| Some((open.get(&id)?, seed)))
        else {
            return default;
        };
        let noise = mix(seed.into(), id.into());
        match scalar {
            Scalar::Bool if seed == 1 => default ^ 1,
            Scalar::Bool => noise,
            _ if seed % 2 == 1 && (has_workgroup || seed == 1) => default,
            Scalar::Float { width } => from_f64(to_f64(default, width) + fraction(noise), width),
            Scalar::Int { .. } if has_workgroup && default > 1 => {
                default << u8::from(noise.is_multiple_of(4))
            }
            Scalar::Int { .. } if has_workgroup || seed == 2 => default.wrapping_add(noise % 2),
            Scalar::Int { .. } => noise,
        }
    }
}

/// The bits that `text` stands for in the type of the module's constant with this `SpecId`.
#[cfg_attr(not(any(feature = "cli", test)), allow(dead_code))]
pub fn parse_constant(words: &[u32], id: u32, text: &str) -> Result<u64, String> {
    let words = native_order(words);
    let source = Source::read(&words).map_err(|error| error.to_string())?;
    let globals = || source.globals().iter();
    let constant = globals()
        .find(|inst| source.decoration(inst.result, Decoration::SpecId) == Some(id))
        .ok_or_else(|| format!("no specialization constant has the id {id}"))?;
    let ty = globals().find(|inst| inst.result == constant.result_type);
    let number = ty.and_then(|ty| NumberType::declared_by(ty.op, ty.inputs));
    let bits = match (constant.op, text.to_ascii_lowercase().as_str()) {
        (Op::SpecConstant, _) => number.and_then(|number| number.parse(text)).map(|w| join(&w)),
        (_, "true" | "1") => Some(1),
        (_, "false" | "0") => Some(0),
        _ => None,
    };
    let name = number.map_or_else(|| "boolean".to_owned(), NumberType::name);
    bits.ok_or_else(|| format!("`{text}` does not fit specialization constant {id} ({name})"))
}
