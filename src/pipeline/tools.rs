//! What the library does with a module besides optimizing it.

#[cfg(doc)]
use super::ErrorKind;
use super::{Error, Validator};
use crate::grammar::TargetEnv;
use crate::interpret::{self, Finding};
use crate::text::{self, AssembleOptions, DisassembleOptions};
use crate::validate::Options;

/// Checks a module of either byte order, as an [`Optimizer`](crate::Optimizer) checks its input. An
/// environment adds its own rules and its limit on the version. A [`Validator`] has more options.
///
/// ```
/// let words = spvopt::assemble(
///     "OpCapability Shader
///      OpCapability Linkage
///      OpMemoryModel Logical GLSL450
///      %1 = OpTypeBool
///      %2 = OpConstant %1 !7",
/// )?;
/// let error = spvopt::validate(&words, None).unwrap_err();
/// assert_eq!((error.word_offset(), error.id()), (Some(14), Some(2)));
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// The first fault that is found: [`ErrorKind::Malformed`] for a wrong header, and otherwise
/// [`ErrorKind::Invalid`] or [`ErrorKind::Limit`]. [`ErrorKind::Unsupported`] for a module that may
/// be valid, but uses something that spvopt does not know.
pub fn validate(words: &[u32], target_env: Option<TargetEnv>) -> Result<(), Error> {
    Validator(Options { target_env, ..Options::default() }).run(words)
}

/// Assembles text in the syntax of spirv-as, given as a string or as the bytes of a file.
///
/// `%7` is id 7, and named ids get the free numbers. The SPIR-V version is that of a header comment
/// such as `; Version: 1.3`, or else 1.6. The module is not validated.
///
/// # Errors
///
/// [`ErrorKind::Malformed`], with the [line and column](Error::line_and_column).
pub fn assemble(source: impl AsRef<[u8]>) -> Result<Vec<u32>, Error> {
    let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    text::assemble(source, &options).map_err(Error::unassembled)
}

/// The text of a module of either byte order, with friendly names for ids. It need not be valid.
///
/// ```
/// let words = spvopt::assemble("%1 = OpTypeFloat 32")?;
/// assert!(spvopt::disassemble(&words)?.ends_with("%float = OpTypeFloat 32\n"));
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Malformed`] if the words cannot be split into known instructions and operands.
pub fn disassemble(words: &[u32]) -> Result<String, Error> {
    text::disassemble(words, &DisassembleOptions::default()).map_err(Error::unreadable)
}

/// What [`verify`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The modules did the same on every input that was tried.
    Same,
    /// They did not. The text names the input, the output and both values.
    Different(String),
    /// They could not be compared, for this reason.
    Inconclusive(String),
}

/// Runs two modules on the same seeded inputs and compares what they do, as `spvopt verify` does
/// without options.
///
/// ```
/// # let words = spvopt::assemble(include_str!("../../examples/tint.spvasm"))?;
/// let optimized = spvopt::Optimizer::new().flag("-O")?.run(&words)?;
/// assert_eq!(spvopt::verify(&words, &optimized.words)?, spvopt::Verdict::Same);
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Malformed`] if a module cannot be read. The text says which.
pub fn verify(before: &[u32], after: &[u32]) -> Result<Verdict, Error> {
    match interpret::verify(before, after, &interpret::Options::default()).finding {
        Finding::Same => Ok(Verdict::Same),
        Finding::Different(difference) => Ok(Verdict::Different(difference.to_string())),
        Finding::Inconclusive(reason) => Ok(Verdict::Inconclusive(reason)),
        Finding::Unreadable { module, cause } => {
            let error = Error::unreadable(cause);
            Err(error.reworded(error.kind(), format!("{}: {error}", ["before", "after"][module])))
        }
    }
}
