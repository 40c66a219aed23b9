//! `spvopt asm`: assembly text to a binary module.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{Outcome, io, refuse};
use crate::grammar::TargetEnv;
use crate::support::overwrite;
use crate::text::{AssembleError, AssembleOptions, assemble};

#[derive(clap::Args)]
pub struct Args {
    /// The assembly text; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the module; - is standard output
    #[arg(short, long, default_value = "out.spv")]
    output: PathBuf,
    /// Give the module the newest SPIR-V version that this environment takes
    /// [default: the version in the text's header comment, or else 1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<TargetEnv>,
    /// Keep the numbers of ids such as %7, and give named ids the free ones
    #[arg(long)]
    preserve_numeric_ids: bool,
}

impl Args {
    pub fn run(self) -> Outcome {
        self.run_with(|_| 1)
    }

    /// `status` gives the exit status for a fault of the text.
    pub fn run_with(self, status: fn(&AssembleError) -> u8) -> Outcome {
        overwrite::check_named(&self.input, &self.output)?;
        let options = AssembleOptions {
            version: self.target_env.map(TargetEnv::max_version),
            preserve_numeric_ids: self.preserve_numeric_ids,
        };
        let source = io::read_bytes(&self.input)?;
        match assemble(source, &options) {
            Ok(words) => io::write_module(&self.output, &words).map(|()| ExitCode::SUCCESS),
            Err(error) => refuse(&self.input, &error, status(&error)),
        }
    }
}
