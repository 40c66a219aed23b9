//! Assembling and disassembling, from C.

use std::ffi::{CString, c_char};

use super::boundary::{array, c_string, destroy, peek, texts};
use super::error::{Failure, create};
use super::output::Output;
use crate::pipeline::{assemble_with, disassemble_with};

/// The text of a module.
pub struct Text(CString);

/// Assembles `length` bytes in the syntax of spirv-as. The flags are `--target-env=ENV` and
/// `--preserve-numeric-ids`, as for `spvopt asm`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_assemble(
    text: *const c_char,
    length: usize,
    flags: *const *const c_char,
    flag_count: usize,
    output: *mut *mut Output,
) -> *mut Failure {
    unsafe {
        create(output, "output", || {
            let flags = texts(flags, flag_count, "flags")?;
            assemble_with(array(text.cast::<u8>(), length, "text")?, &flags).map(Output::of_words)
        })
    }
}

/// Disassembles a module of either byte order. The flags are those of `spvopt dis` that shape the
/// text, such as `--raw-id` and `--no-header`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_disassemble(
    words: *const u32,
    word_count: usize,
    flags: *const *const c_char,
    flag_count: usize,
    text: *mut *mut Text,
) -> *mut Failure {
    unsafe {
        create(text, "text", || {
            let flags = texts(flags, flag_count, "flags")?;
            let text = disassemble_with(array(words, word_count, "words")?, &flags)?;
            Ok(Text(c_string(text)))
        })
    }
}

/// Empty for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_text_string(text: *const Text) -> *const c_char {
    unsafe { peek(text, |text| text.0.as_ptr()) }.unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_text_destroy(text: *mut Text) {
    unsafe { destroy(text) }
}
