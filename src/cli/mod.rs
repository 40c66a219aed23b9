//! The command line. Not part of the library's API.

use std::process::ExitCode;

pub fn main() -> ExitCode {
    ExitCode::FAILURE
}
