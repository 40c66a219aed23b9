//! `spvopt dis`: a binary module to assembly text.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{At, Outcome, io};
use crate::support::overwrite;
use crate::text::{DisassembleOptions, disassemble};

#[derive(clap::Args)]
pub struct Args {
    /// The module; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the text; - is standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// Print ids as numbers, not as friendly names
    #[arg(long)]
    raw_id: bool,
    /// Leave out the comments that show the header
    #[arg(long)]
    no_header: bool,
}

impl Args {
    pub fn run(self) -> Outcome {
        let Self { input, output, raw_id: raw_ids, no_header } = self;
        overwrite::check_named(&input, &output)?;
        let options = DisassembleOptions { raw_ids, no_header, ..Default::default() };
        let text = disassemble(&io::read_module(&input)?, &options).at(io::input_name(&input))?;
        io::write_output(&output, text.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
