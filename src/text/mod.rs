//! Assembly text to words and back, in the syntax of spirv-as and spirv-dis.
//!
//! Both directions work on words and the grammar alone, never on the IR, so they take invalid
//! modules too. Whatever has no faithful spelling is printed as `!` words, so that text always
//! assembles to the instructions that it came from.

mod assembler;
mod blocks;
mod disassembler;
mod float;
mod lexer;
mod listing;
mod names;
mod number;
mod scope;
#[cfg(test)]
mod tests;

pub use assembler::{AssembleOptions, assemble, assemble_named};
#[cfg(feature = "cli")]
pub use disassembler::instruction_texts;
pub use disassembler::{DisassembleOptions, disassemble, instruction_text};
pub use lexer::AssembleError;
pub use number::NumberType;
#[cfg(feature = "cli")]
pub use {disassembler::named_instruction_text, scope::with_id_operands};

/// The id of each `%name` in a source, without the `%`.
pub type IdNames = std::collections::BTreeMap<String, u32>;
