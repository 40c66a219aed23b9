//! What a comparison is asked, and what it answers.

use std::fmt;

use crate::binary::ReadError;

#[derive(Clone, Debug)]
pub struct Options {
    /// The most sets of inputs to try. Fewer run once 8 times the step limit is spent.
    pub seeds: u32,
    /// How far floats may differ, as a share of their size; near zero, a hundredth of it is allowed
    /// outright. At zero they must have the same bits, or both be NaN.
    pub tolerance: f64,
    /// The most steps that an invocation of the original may take. A workgroup gets 4 times this.
    pub step_limit: u64,
    /// The bits of the original's specialization constants, by `SpecId`.
    pub before_constants: Vec<(u32, u64)>,
    /// The same for the other module.
    pub after_constants: Vec<(u32, u64)>,
    /// Whether each value that a source variable shows must be one that it held in the original.
    pub debug_values: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seeds: 256,
            tolerance: 1e-4,
            step_limit: 1_000_000,
            before_constants: Vec::new(),
            after_constants: Vec::new(),
            debug_values: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub finding: Finding,
    pub coverage: Coverage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Same,
    Different(Difference),
    Inconclusive(String),
    /// A module, counted in the order of the arguments, is not a stream of instructions.
    Unreadable {
        module: usize,
        cause: ReadError,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The entry point, the seed and the first values that the original read.
    pub input: String,
    pub output: String,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The sets of inputs on which both modules ran to the end.
    pub runs: u32,
    /// The defined output values that were compared.
    pub values: u64,
    /// The values of source variables that were checked.
    pub debug_values: u64,
    /// The original's blocks that ran, and all that its entry points can reach.
    pub blocks_run: usize,
    pub blocks: usize,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let coverage = self.coverage;
        match &self.finding {
            Finding::Same => write!(f, "same ({coverage})"),
            Finding::Different(difference) => write!(f, "different ({coverage})\n{difference}"),
            Finding::Inconclusive(reason) => write!(f, "inconclusive ({coverage}): {reason}"),
            Finding::Unreadable { cause, .. } => write!(f, "unreadable: {cause}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { input, output, before, after } = self;
        write!(f, "  input:  {input}\n  output: {output}\n  before: {before}\n  after:  {after}")
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "runs: {}, values: {}, ", self.runs, self.values)?;
        if self.debug_values > 0 {
            write!(f, "debug values: {}, ", self.debug_values)?;
        }
        write!(f, "blocks run: {}%", self.blocks_run * 100 / self.blocks.max(1))
    }
}
