//! The error of everything that works on files.

use std::fmt::Display;
use std::path::Path;

/// Why a command failed, worded for its user: `FILE: cause`, or a cause alone.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl Failure {
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    pub fn at(file: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", file.display()))
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::new(error)
    }
}

/// Names the file that an error is about: `fs::read(path).at(path)?`.
pub trait At<T> {
    fn at(self, file: &Path) -> Result<T, Failure>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, file: &Path) -> Result<T, Failure> {
        self.map_err(|cause| Failure::at(file, cause))
    }
}
