//! Why words could not be read as a module.

use std::fmt;

use crate::grammar::{Op, OperandError, Version};

/// `at` counts words from the start of the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotSpirv(&'static str),
    PartialWord(usize),
    TooLarge,
    Version(Version),
    Truncated { at: usize },
    ZeroLength { at: usize },
    UnknownOpcode { at: usize, code: u32 },
    Unsupported { at: usize, op: Op },
    Operands { at: usize, op: Op, cause: OperandError },
    Malformed { at: usize, op: Op, cause: String },
}

impl ReadError {
    /// The index of the word at fault, unless the module is wrong as a whole.
    pub fn word(&self) -> Option<usize> {
        match *self {
            Self::NotSpirv(_) | Self::PartialWord(_) | Self::TooLarge => None,
            Self::Version(_) => Some(1),
            Self::Truncated { at }
            | Self::ZeroLength { at }
            | Self::UnknownOpcode { at, .. }
            | Self::Unsupported { at, .. }
            | Self::Operands { at, .. }
            | Self::Malformed { at, .. } => Some(at),
        }
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> String {
        match self {
            Self::NotSpirv(why) => format!("not a SPIR-V module: {why}"),
            Self::PartialWord(bytes) => {
                format!(
                    "the module is cut short: its {bytes} bytes are not a whole number of words"
                )
            }
            Self::TooLarge => {
                format!("the module is larger than the limit of {} MiB", super::MAX_WORDS >> 18)
            }
            Self::Version(version) => {
                format!("SPIR-V version {version} is not supported; 1.0 to 1.6 are")
            }
            Self::Truncated { .. } => "the module is cut short".to_owned(),
            Self::ZeroLength { .. } => "an instruction has a length of zero".to_owned(),
            Self::UnknownOpcode { code, .. } => format!("opcode {code} is unknown"),
            Self::Unsupported { op, .. } => format!("Op{} is not supported", op.name()),
            Self::Operands { op, cause, .. } => format!("Op{}: {cause}", op.name()),
            Self::Malformed { op, cause, .. } => format!("Op{}: {cause}", op.name()),
        }
    }

    /// Whether the module may be right and merely newer than the grammar.
    pub fn is_unknown(&self) -> bool {
        match self {
            Self::UnknownOpcode { .. } | Self::Unsupported { .. } => true,
            Self::Operands { cause, .. } => cause.is_unknown(),
            _ => false,
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(at) = self.word() {
            write!(f, "word {at}: ")?;
        }
        f.write_str(&self.cause())
    }
}

impl std::error::Error for ReadError {}
