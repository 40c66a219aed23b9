//! The header, and instructions as slices of the module's words.

use std::borrow::Cow;

use super::ReadError;
use crate::grammar::{Context, Kind, Op, OperandError, Version, walk_operands};

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;
/// 256 MiB, a thousand times a large real shader.
pub const MAX_WORDS: usize = 1 << 26;

/// Returns the words in native byte order, swapping them if necessary.
pub fn native_order(words: &[u32]) -> Cow<'_, [u32]> {
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter().map(|word| word.swap_bytes()).collect()
    } else {
        words.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub generator: u32,
    /// Only a claim of the file: never allocate by it.
    pub bound: u32,
}

impl Header {
    pub fn read(words: &[u32]) -> Result<Self, ReadError> {
        match *words {
            [] => Err(ReadError::NotSpirv("it is empty")),
            _ if words.len() > MAX_WORDS => Err(ReadError::TooLarge),
            [MAGIC, version, generator, bound, _, ..] => match Version(version) {
                version if (0..=6).any(|minor| version == Version::v1(minor)) => {
                    Ok(Self { version, generator, bound })
                }
                version => Err(ReadError::Version(version)),
            },
            [MAGIC, ..] => Err(ReadError::Truncated { at: words.len() }),
            _ => Err(ReadError::NotSpirv("it does not start with the magic number 0x07230203")),
        }
    }

    pub fn words(self) -> [u32; HEADER_WORDS] {
        [MAGIC, self.version.0, self.generator, self.bound, 0]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RawInst<'w> {
    /// The index of its first word in the module.
    pub at: usize,
    pub op: Op,
    /// Zero if the opcode has none.
    pub result_type: u32,
    /// Zero if the opcode has none.
    pub result: u32,
    /// The words after the result type and the result.
    pub inputs: &'w [u32],
}

impl<'w> RawInst<'w> {
    /// The instruction that starts at word `at`, and where the next one starts.
    #[inline]
    pub fn read(words: &'w [u32], at: usize) -> Result<(Self, usize), ReadError> {
        let Some(first) = words.get(at) else { return Err(ReadError::Truncated { at }) };
        let (code, end) = (first & 0xffff, at + (first >> 16) as usize);
        let Some(whole) = words.get(at..end) else { return Err(ReadError::Truncated { at }) };
        let [_, operands @ ..] = whole else { return Err(ReadError::ZeroLength { at }) };
        let Some(op) = Op::from_code(code) else {
            return Err(ReadError::UnknownOpcode { at, code });
        };
        let (result_type, result, inputs) = match (op.has_type(), op.has_result(), operands) {
            (true, _, [result_type, result, inputs @ ..]) => (*result_type, *result, inputs),
            (false, true, [result, inputs @ ..]) => (0, *result, inputs),
            (_, false, inputs) => (0, 0, inputs),
            _ => return Err(ReadError::Operands { at, op, cause: OperandError::Missing }),
        };
        Ok((Self { at, op, result_type, result, inputs }, end))
    }

    /// See [`walk_operands`].
    #[inline]
    pub fn walk(
        &self,
        context: Context,
        visit: impl FnMut(Kind, &'w [u32]),
    ) -> Result<(), ReadError> {
        walk_operands(self.op, self.inputs, context, visit).map_err(|cause| ReadError::Operands {
            at: self.at,
            op: self.op,
            cause,
        })
    }

    pub fn malformed(&self, cause: impl Into<String>) -> ReadError {
        ReadError::Malformed { at: self.at, op: self.op, cause: cause.into() }
    }
}

/// The instructions after the header, up to and including the first error.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Result<RawInst<'_>, ReadError>> {
    let mut at = HEADER_WORDS;
    std::iter::from_fn(move || {
        (at < words.len()).then(|| {
            let (inst, next) = RawInst::read(words, at).inspect_err(|_| at = words.len())?;
            at = next;
            Ok(inst)
        })
    })
}
