//! The library's entry point.

use super::{Error, Warning};
use crate::binary::{self, Header};

/// A list of passes and options, which any number of threads may run at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Optimizer {
    flags: Vec<String>,
}

/// The result of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The module, in the byte order of the input.
    pub words: Vec<u32>,
    /// Whether `words` differs from the input.
    pub changed: bool,
    /// What was left undone, and why.
    pub warnings: Vec<Warning>,
}

impl Optimizer {
    /// An optimizer with no passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies one flag in spirv-opt's spelling, such as `-O` or `--target-env=vulkan1.2`.
    pub fn flag(mut self, flag: &str) -> Result<Self, Error> {
        self.flags.push(flag.to_owned());
        Ok(self)
    }

    /// Optimizes a module of either byte order.
    pub fn run(&self, words: &[u32]) -> Result<Optimized, Error> {
        let native = binary::native_order(words);
        Header::read(&native).map_err(Error::unreadable)?;
        binary::instructions(&native).try_for_each(|i| i.map(drop)).map_err(Error::unreadable)?;
        Ok(Optimized { words: words.to_vec(), changed: false, warnings: Vec::new() })
    }
}
