//! The result of a run, as C holds it.

use std::ffi::{CString, c_char};
use std::ptr;

use super::boundary::{c_string, destroy, peek};
use crate::Optimized;

/// An optimized or assembled module, with what there is to say about it.
pub struct Output {
    words: Vec<u32>,
    changed: bool,
    warnings: Vec<CString>,
    log: CString,
}

impl Output {
    /// A module that was made from text.
    pub(super) fn of_words(words: Vec<u32>) -> Self {
        Self { words, changed: true, warnings: Vec::new(), log: CString::default() }
    }
}

impl From<Optimized> for Output {
    fn from(Optimized { words, changed, warnings, log, .. }: Optimized) -> Self {
        let warnings = warnings.iter().map(c_string).collect();
        Self { words, changed, warnings, log: c_string(log) }
    }
}

/// The module, in the byte order of the input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_output_words(output: *const Output) -> *const u32 {
    unsafe { peek(output, |output| output.words.as_ptr()) }.unwrap_or(ptr::null())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_output_word_count(output: *const Output) -> usize {
    unsafe { peek(output, |output| output.words.len()) }.unwrap_or(0)
}

/// Whether the module differs from the input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_output_changed(output: *const Output) -> bool {
    unsafe { peek(output, |output| output.changed) }.unwrap_or(false)
}

/// Something that the run left undone, and why. Null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_output_warning(
    output: *const Output,
    index: usize,
) -> *const c_char {
    let warning = |output: &Output| Some(output.warnings.get(index)?.as_ptr());
    unsafe { peek(output, warning) }.flatten().unwrap_or(ptr::null())
}

/// The text that `--stats`, `--time-report` and `--print-all` ask for. Empty without them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_output_log(output: *const Output) -> *const c_char {
    unsafe { peek(output, |output| output.log.as_ptr()) }.unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_output_destroy(output: *mut Output) {
    unsafe { destroy(output) }
}
