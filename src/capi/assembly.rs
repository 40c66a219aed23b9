//! Assembling and disassembling, from C.

use std::ffi::{CString, c_char};

use super::boundary::{array, c_string, destroy, misuse, peek, texts};
use super::error::{Failure, create};
use super::output::Output;
use crate::text::{AssembleOptions, DisassembleOptions, assemble, disassemble};
use crate::{Error, TargetEnv};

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
            let options = assemble_options(&texts(flags, flag_count, "flags")?)?;
            let words = assemble(array(text.cast::<u8>(), length, "text")?, &options);
            words.map(Output::of_words).map_err(Error::unassembled)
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
            let options = disassemble_options(&texts(flags, flag_count, "flags")?)?;
            let text = disassemble(array(words, word_count, "words")?, &options);
            Ok(Text(c_string(text.map_err(Error::unreadable)?)))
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

fn assemble_options(flags: &[&str]) -> Result<AssembleOptions, Error> {
    let mut options = AssembleOptions::default();
    for &flag in flags {
        if let Some(name) = flag.strip_prefix("--target-env=") {
            let env = name.parse::<TargetEnv>().map_err(|cause| misuse(cause.to_string()))?;
            options.version = Some(env.max_version());
        } else if flag == "--preserve-numeric-ids" {
            options.preserve_numeric_ids = true;
        } else {
            return Err(misuse(format!("{flag}: the assembler has no such flag")));
        }
    }
    Ok(options)
}

fn disassemble_options(flags: &[&str]) -> Result<DisassembleOptions, Error> {
    let mut options = DisassembleOptions::default();
    for &flag in flags {
        let option = match flag {
            "--raw-id" => &mut options.raw_ids,
            "--no-header" => &mut options.no_header,
            "--no-indent" => &mut options.no_indent,
            "--nested-indent" => &mut options.nests,
            "--reorder-blocks" => &mut options.reorders_blocks,
            "--offsets" => &mut options.offsets,
            "--comment" => &mut options.comments,
            "--color" | "--no-color" => &mut options.color,
            "--handle-unknown-opcodes" => &mut options.prints_unknown,
            _ => return Err(misuse(format!("{flag}: the disassembler has no such flag"))),
        };
        *option = flag != "--no-color";
    }
    Ok(options)
}
