//! Errors, as C holds them, and the calls that return them.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use super::boundary::{c_string, destroy, hand_over, peek, slots};
use crate::{Error, ErrorKind};

/// Why a call failed.
pub struct Failure {
    status: Status,
    message: CString,
    vuid: Option<CString>,
    source: Error,
    next: Option<Box<Failure>>,
}

/// The classes of errors. A later version may add more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// No error.
    Ok = 0,
    /// An argument, flag or value that is null, unknown or does not fit.
    Usage = 1,
    /// The input cannot be read as SPIR-V.
    Malformed = 2,
    /// The input breaks a rule of SPIR-V or of the target environment.
    Invalid = 3,
    /// The module is valid, but what was asked cannot be done to it.
    Unsupported = 4,
    /// The module is past a stated limit.
    Limit = 5,
    /// `--verify` found that the output runs differently from the input.
    Different = 6,
    /// A fault in spvopt.
    Internal = 7,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Usage => Status::Usage,
            ErrorKind::Malformed => Status::Malformed,
            ErrorKind::Invalid => Status::Invalid,
            ErrorKind::Unsupported => Status::Unsupported,
            ErrorKind::Limit => Status::Limit,
            ErrorKind::Different => Status::Different,
            ErrorKind::Internal => Status::Internal,
        };
        Self {
            status,
            message: c_string(&error),
            vuid: error.vuid().map(c_string),
            source: error,
            next: None,
        }
    }
}

/// Runs the body of a function that can fail. No panic gets out.
pub fn call(body: impl FnOnce() -> Result<(), Error>) -> *mut Failure {
    call_for_all(|| body().map(|()| Vec::new()))
}

/// As [`call`], for a body that may find several errors. They are chained in their order.
pub fn call_for_all(body: impl FnOnce() -> Result<Vec<Error>, Error>) -> *mut Failure {
    let panicked = |_| Err(Error::new(ErrorKind::Internal, "internal error: a panic"));
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked);
    let errors = outcome.unwrap_or_else(|error| vec![error]);
    let link = |next: Option<Failure>, error: Error| {
        Some(Failure { next: next.map(Box::new), ..error.into() })
    };
    errors.into_iter().rfold(None, link).map_or(ptr::null_mut(), hand_over)
}

/// Runs the body of a function that makes an object. On failure `*out` is null.
pub unsafe fn create<T>(
    out: *mut *mut T,
    name: &str,
    make: impl FnOnce() -> Result<T, Error>,
) -> *mut Failure {
    call(|| {
        let out = &mut unsafe { slots(out, 1, name) }?[0];
        *out = hand_over(make()?);
        Ok(())
    })
}

/// The class of an error, or `SPVOPT_STATUS_OK` for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_status(error: *const Failure) -> Status {
    unsafe { peek(error, |error| error.status) }.unwrap_or(Status::Ok)
}

/// The place and the cause, in words. Empty for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_message(error: *const Failure) -> *const c_char {
    unsafe { peek(error, |error| error.message.as_ptr()) }.unwrap_or(c"".as_ptr())
}

/// Where the instruction at fault starts in the input, in words from the start of the header.
/// -1 if that is not known, and for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_word_offset(error: *const Failure) -> isize {
    signed(unsafe { peek(error, |error| error.source.word_offset()) }.flatten())
}

/// The result id of the instruction at fault. 0 if that is not known, and for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_id(error: *const Failure) -> u32 {
    unsafe { peek(error, |error| error.source.id()) }.flatten().unwrap_or(0)
}

/// The index of the module at fault among the stages of a pipeline. -1 if there is none, and for
/// null. The message counts stages from one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_stage(error: *const Failure) -> isize {
    signed(unsafe { peek(error, |error| error.source.stage()) }.flatten())
}

/// Vulkan's name for the rule that is broken, such as `VUID-StandaloneSpirv-None-04633`. Null if it
/// has none, and for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_vuid(error: *const Failure) -> *const c_char {
    let vuid = |error: &Failure| Some(error.vuid.as_ref()?.as_ptr());
    unsafe { peek(error, vuid) }.flatten().unwrap_or(ptr::null())
}

/// The line of the fault in the text given to `spvopt_assemble`, from one. Otherwise 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_line(error: *const Failure) -> usize {
    unsafe { peek(error, |error| error.source.line_and_column()) }.flatten().map_or(0, |at| at.0)
}

/// As `spvopt_error_line`, for the column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_column(error: *const Failure) -> usize {
    unsafe { peek(error, |error| error.source.line_and_column()) }.flatten().map_or(0, |at| at.1)
}

/// The next fault that `spvopt_validator_run_all` found, or null. It is freed with the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_next(error: *const Failure) -> *const Failure {
    let next = |error: &Failure| error.next.as_deref().map(ptr::from_ref);
    unsafe { peek(error, next) }.flatten().unwrap_or(ptr::null())
}

fn signed(index: Option<usize>) -> isize {
    index.map_or(-1, usize::cast_signed)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_error_destroy(error: *mut Failure) {
    unsafe { destroy(error) }
}
