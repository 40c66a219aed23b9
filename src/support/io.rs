//! Files and standard streams, for every subcommand. The path `-` is the standard stream.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};

use super::atomic::write_atomically;
use super::console::log;
pub use super::console::{complain, print};
use super::failure::{At, Failure};
use super::hex;
use super::paths::{has_suffix, is_stream, refuse_reserved};
use crate::TargetEnv;
use crate::binary::{MAX_WORDS, bytes_from_words, has_magic, words_from_bytes};
use crate::text::{AssembleError, AssembleOptions, assemble};

/// The most bytes that an input may have.
#[derive(Clone, Copy)]
pub struct SizeLimit(u64);

impl SizeLimit {
    pub const MODULE: Self = Self(4 * MAX_WORDS as u64);
    /// Text is longer than its binary.
    pub const TEXT: Self = Self(4 * Self::MODULE.0);

    pub fn check(self, size: u64) -> io::Result<()> {
        let excess = || format!("it is larger than the limit of {} MiB", self.0 >> 20);
        if size > self.0 { Err(io::Error::other(excess())) } else { Ok(()) }
    }

    /// Refuses a file by its size before it is read, and a stream as soon as it passes the limit.
    fn read(self, path: &Path) -> Result<Vec<u8>, Failure> {
        let read = |source: &mut dyn Read, size: u64| {
            self.check(size)?;
            let mut bytes = Vec::with_capacity(size as usize);
            source.take(self.0 + 1).read_to_end(&mut bytes)?;
            self.check(bytes.len() as u64).map(|()| bytes)
        };
        if is_stream(path) {
            return read(&mut io::stdin(), 0).at(input_name(path));
        }
        let mut file = refuse_reserved(path).and_then(|()| File::open(path)).at(path)?;
        // A device on Windows has no metadata.
        let size = file.metadata().map_or(0, |file| file.len());
        read(&mut file, size).at(path)
    }
}

/// What messages call an input.
pub fn input_name(path: &Path) -> &Path {
    if is_stream(path) { Path::new("standard input") } else { path }
}

/// Reads text without decoding it.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    SizeLimit::TEXT.read(path)
}

/// Reads UTF-8, or what a byte order mark announces. Every kind of line ending becomes `\n`.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    Ok(UTF_8.decode(&read_bytes(path)?).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads one path a line, or the exact paths between zero bytes that `find -print0` writes.
pub fn read_paths(list: &Path) -> Result<Vec<PathBuf>, Failure> {
    let mut bytes = read_bytes(list)?;
    let is_unicode = Encoding::for_bom(&bytes).is_some();
    if is_unicode {
        bytes = UTF_8.decode(&bytes).0.into_owned().into_bytes();
    }
    let names: Vec<_> = if !is_unicode && bytes.contains(&0) {
        bytes.split_str("\0").collect()
    } else {
        bytes.split(|byte| b"\n\r\0".contains(byte)).map(<[u8]>::trim_ascii_end).collect()
    };
    let names = names.into_iter().filter(|name| !name.is_empty());
    names.map(|name| name.to_path().map(PathBuf::from).at(input_name(list))).collect()
}

/// Reads a binary module, or assembles one that is named `.spvasm`.
pub fn read_module(path: &Path) -> Result<Vec<u32>, Failure> {
    read_module_for(path, None)
}

pub fn read_module_for(path: &Path, target: Option<TargetEnv>) -> Result<Vec<u32>, Failure> {
    if has_suffix(path, "spvasm") {
        assemble_for(&read_bytes(path)?, target).at(path)
    } else {
        words_from_bytes(&read_binary(path)?).at(input_name(path))
    }
}

/// The bytes of a module, which may also be written as hexadecimal text.
pub fn read_binary(path: &Path) -> Result<Vec<u8>, Failure> {
    let bytes = SizeLimit::MODULE.read(path)?;
    Ok(if has_magic(&bytes) { bytes } else { hex::decode(&bytes).unwrap_or(bytes) })
}

/// Text that states no version is taken for the latest, which `target` may not accept. So the
/// module gets the older of its own version and the target's.
pub fn assemble_for(source: &[u8], target: Option<TargetEnv>) -> Result<Vec<u32>, AssembleError> {
    let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    let mut words = assemble(source, &options)?;
    if let (Some(target), [_magic, version, ..]) = (target, &mut words[..]) {
        *version = target.max_version().0.min(*version);
    }
    Ok(words)
}

/// Prints the log and the warnings of a run on the module called `name`.
pub fn report(name: &Path, optimized: &crate::Optimized) {
    log(&optimized.log);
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
