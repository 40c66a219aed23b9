//! Errors and warnings, as the library hands them out.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::binary::ReadError;
use crate::passes::Notice;
use crate::text::AssembleError;
use crate::validate::Invalid;

/// Why a run failed. Its text names the place and the cause; the caller knows the file. Its methods
/// give the place as data, each part of it where that is known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Place {
    word: Option<usize>,
    id: Option<u32>,
    stage: Option<usize>,
    line_and_column: Option<(usize, usize)>,
    fault: Option<Invalid>,
}

impl Place {
    fn error(self, kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error { kind, message: message.to_string(), place: self }
    }
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A flag, option or value that is unknown or does not fit.
    Usage,
    /// The input cannot be read as SPIR-V.
    Malformed,
    /// The input breaks a rule of SPIR-V or of the target environment.
    Invalid,
    /// The module is valid, but what was asked cannot be done to it.
    Unsupported,
    /// The module is past a stated limit.
    Limit,
    /// Verification found that the output runs differently from the input.
    Different,
    /// A fault in spvopt.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Place::default().error(kind, message)
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the instruction at fault starts in the input, in words from the start of the header.
    pub fn word_offset(&self) -> Option<usize> {
        self.place.word
    }

    /// The result id of the instruction at fault, which the text spells `%N`.
    pub fn id(&self) -> Option<u32> {
        self.place.id
    }

    /// The index of the module at fault among those given to
    /// [`run_pipeline`](crate::Optimizer::run_pipeline). The text counts stages from one.
    pub fn stage(&self) -> Option<usize> {
        self.place.stage
    }

    /// The place in the text given to [`assemble`](crate::assemble). Both count from one.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.place.line_and_column
    }

    /// Vulkan's name for the rule that is broken, such as `VUID-StandaloneSpirv-None-04633`.
    pub fn vuid(&self) -> Option<&str> {
        self.fault()?.vuid()
    }

    /// The file and the line that the module's debug information gives the instruction at fault.
    pub fn source_line(&self) -> Option<(&str, u32)> {
        self.fault()?.source_line().map(|source| (source.file.as_str(), source.line))
    }

    pub(crate) fn fault(&self) -> Option<&Invalid> {
        self.place.fault.as_ref()
    }

    /// Another error at the same place.
    pub(crate) fn reworded(&self, kind: ErrorKind, message: impl fmt::Display) -> Self {
        self.place.clone().error(kind, message)
    }

    pub(crate) fn in_stage(self, index: usize) -> Self {
        let place = Place { stage: Some(index), ..self.place.clone() };
        place.error(self.kind, format!("stage {}: {self}", index + 1))
    }

    pub(crate) fn at_id(self, id: u32) -> Self {
        Self { place: Place { id: Some(id), ..self.place }, ..self }
    }

    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("internal error: {cause}"))
    }

    pub(crate) fn invalid(invalid: &Invalid) -> Self {
        let place = Place {
            word: invalid.word(),
            id: invalid.id(),
            fault: Some(invalid.clone()),
            ..Place::default()
        };
        place.error(if invalid.is_limit() { ErrorKind::Limit } else { ErrorKind::Invalid }, invalid)
    }

    pub(crate) fn unreadable(error: ReadError) -> Self {
        let kind =
            if error == ReadError::TooLarge { ErrorKind::Limit } else { ErrorKind::Malformed };
        Place { word: error.word(), ..Place::default() }.error(kind, error)
    }

    pub(crate) fn unassembled(error: AssembleError) -> Self {
        let place = Place { line_and_column: Some((error.line, error.column)), ..Place::default() };
        place.error(ErrorKind::Malformed, error)
    }
}

/// Turns a panic into an internal error.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(Error::internal(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")))
    })
}

/// Something that a run left undone, though it succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The module uses something that spvopt does not know or support, and came back unchanged.
    Unknown(String),
    /// A transformation stopped at a growth limit.
    GrowthLimit(String),
    /// Verification could not decide.
    Unverified(String),
    /// A fault in spvopt, such as invalid output, and so the module came back unchanged.
    Internal(String),
    /// `--replace-invalid-opcode` removed an instruction that the shader stage does not allow.
    Removed(String),
}

impl Warning {
    pub(super) fn of(notice: Notice) -> Self {
        match notice {
            Notice::GrowthLimit(what) => Self::GrowthLimit(what),
            Notice::Removed(what) => Self::Removed(what),
        }
    }

    pub(crate) fn is_internal(&self) -> bool {
        matches!(self, Self::Internal(_))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(what) => write!(f, "left unchanged: {what}"),
            Self::GrowthLimit(what) => write!(f, "growth limit reached: {what}"),
            Self::Removed(what) => write!(f, "removed {what}"),
            Self::Unverified(why) => write!(f, "not verified: {why}"),
            Self::Internal(fault) => {
                write!(f, "left unchanged; please report this bug, with the module: {fault}")
            }
        }
    }
}
