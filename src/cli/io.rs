//! Files and standard streams, for every subcommand. The path `-` is the standard stream.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{At, Failure};
use crate::TargetEnv;
pub use crate::batch::complain;
use crate::batch::{assemble_for, has_suffix, print_with, write_atomically};
use crate::binary::{MAX_WORDS, bytes_from_words, words_from_bytes};

/// No input is read past this, so that an endless one is refused. Text is longer than its binary.
const MAX_INPUT_BYTES: u64 = 16 * MAX_WORDS as u64;

fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub fn input_name(path: &Path) -> &Path {
    if is_stream(path) { Path::new("standard input") } else { path }
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = if is_stream(path) {
        io::stdin().take(MAX_INPUT_BYTES).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(MAX_INPUT_BYTES).read_to_end(&mut bytes))
    };
    if read.at(input_name(path))? as u64 == MAX_INPUT_BYTES {
        let cause = format!("it reaches the limit of {} MiB", MAX_INPUT_BYTES >> 20);
        return Err(Failure::at(input_name(path), cause));
    }
    Ok(bytes)
}

/// Reads UTF-8, or what a byte order mark announces. Every kind of line ending becomes `\n`.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads a binary module, or assembles one that is named `.spvasm`.
pub fn read_module(path: &Path) -> Result<Vec<u32>, Failure> {
    read_module_for(path, None)
}

pub fn read_module_for(path: &Path, target: Option<TargetEnv>) -> Result<Vec<u32>, Failure> {
    let bytes = read_bytes(path)?;
    if has_suffix(path, "spvasm") {
        assemble_for(&bytes, target).at(path)
    } else {
        words_from_bytes(&bytes).at(input_name(path))
    }
}

/// Prints the log and the warnings of a run on the module called `name`.
pub fn report(name: &Path, optimized: &crate::Optimized) {
    eprint!("{}", optimized.log);
    for warning in &optimized.warnings {
        complain(format_args!("{}: warning: {warning}", name.display()));
    }
}

pub fn write_module(path: &Path, words: &[u32]) -> Result<(), Failure> {
    write_output(path, &bytes_from_words(words))
}

/// Writes a file whole or not at all.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_stream(path) { print(bytes) } else { write_atomically(path, bytes).at(path) }
}

/// Writes to standard output, which its reader may close early.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    print_with(|stdout| stdout.write_all(bytes.as_ref()))
}
