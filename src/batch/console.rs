//! The standard streams, written without the panics of `println!`.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::{At, Failure};

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.at(Path::new("standard output")),
    }
}

/// Writes `spvopt: message` to standard error, in one piece.
pub fn complain(message: impl Display) {
    io::stderr().write_all(format!("spvopt: {message}\n").as_bytes()).ok();
}
