//! Why words could not be read as a module.

use crate::grammar::{Op, OperandError, Version};

/// `at` counts words from the start of the module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("not a SPIR-V module: {0}")]
    NotSpirv(&'static str),
    #[error("the module is cut short: its {0} bytes are not a whole number of words")]
    PartialWord(usize),
    #[error("the module is larger than the limit of {} MiB", super::MAX_WORDS >> 18)]
    TooLarge,
    #[error("word 1: SPIR-V version {0} is not supported; 1.0 to 1.6 are")]
    Version(Version),
    #[error("word {at}: the module is cut short")]
    Truncated { at: usize },
    #[error("word {at}: an instruction has a length of zero")]
    ZeroLength { at: usize },
    #[error("word {at}: opcode {code} is unknown")]
    UnknownOpcode { at: usize, code: u32 },
    #[error("word {at}: Op{} is not supported", op.name())]
    Unsupported { at: usize, op: Op },
    #[error("word {at}: Op{}: {cause}", op.name())]
    Operands { at: usize, op: Op, cause: OperandError },
    #[error("word {at}: Op{}: {cause}", op.name())]
    Malformed { at: usize, op: Op, cause: String },
}

impl ReadError {
    /// Whether the module may be right and merely newer than the grammar.
    pub fn is_unknown(&self) -> bool {
        match self {
            Self::UnknownOpcode { .. } | Self::Unsupported { .. } => true,
            Self::Operands { cause, .. } => cause.is_unknown(),
            _ => false,
        }
    }
}
