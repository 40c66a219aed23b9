//! Assembling and disassembling with flags, as the other languages ask for them.

use super::{Error, ErrorKind};
use crate::TargetEnv;
use crate::text::{self, AssembleOptions, DisassembleOptions};

/// The flags are those of `spvopt asm`.
pub fn assemble_with(source: &[u8], flags: &[impl AsRef<str>]) -> Result<Vec<u32>, Error> {
    text::assemble(source, &assemble_options(flags)?).map_err(Error::unassembled)
}

/// The flags are those of `spvopt dis` that shape the text.
pub fn disassemble_with(words: &[u32], flags: &[impl AsRef<str>]) -> Result<String, Error> {
    text::disassemble(words, &disassemble_options(flags)?).map_err(Error::unreadable)
}

fn assemble_options(flags: &[impl AsRef<str>]) -> Result<AssembleOptions, Error> {
    let mut options = AssembleOptions::default();
    for flag in flags.iter().map(AsRef::as_ref) {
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

fn disassemble_options(flags: &[impl AsRef<str>]) -> Result<DisassembleOptions, Error> {
    let mut options = DisassembleOptions::default();
    for flag in flags.iter().map(AsRef::as_ref) {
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

fn misuse(cause: String) -> Error {
    Error::new(ErrorKind::Usage, cause)
}
