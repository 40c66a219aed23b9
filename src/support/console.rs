//! The standard streams, written without the panics of `println!`.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::failure::{At, Failure};

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.at(Path::new("standard output")),
    }
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    print_with(|stdout| stdout.write_all(bytes.as_ref()))
}

/// Writes to standard error, in one piece. If that fails, there is nowhere left to say so.
pub fn log(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Writes `spvopt: message` to standard error.
pub fn complain(message: impl Display) {
    log(&format!("spvopt: {message}\n"));
}
