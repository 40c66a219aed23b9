//! `spvopt dis`: a binary module to assembly text.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use super::{Outcome, io, refuse};
use crate::binary::{bytes_from_words, words_from_bytes};
use crate::support::overwrite;
use crate::support::paths::{has_suffix, is_stream};
use crate::text::{DisassembleOptions, disassemble};

#[derive(clap::Args)]
#[command(version, args_override_self = true)]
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
    /// Start each line at the margin
    #[arg(long)]
    no_indent: bool,
    /// Indent blocks by their nesting in the structured control flow
    #[arg(long)]
    nested_indent: bool,
    /// List blocks in the order of the structured control flow
    #[arg(long)]
    reorder_blocks: bool,
    /// Show the byte offset of each instruction
    #[arg(long)]
    offsets: bool,
    /// Add headings, and show each id's decorations where it is defined
    #[arg(long)]
    comment: bool,
    /// Color the text, which is the default on a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Do not color the text
    #[arg(long)]
    no_color: bool,
    /// Print an instruction that spvopt does not know as OpUnknown, and go on
    #[arg(long)]
    handle_unknown_opcodes: bool,
}

impl Args {
    pub fn run(self) -> Outcome {
        self.run_with(1)
    }

    /// `status` is the exit status for words that are no module.
    pub fn run_with(self, status: u8) -> Outcome {
        let Self { input, output, .. } = self;
        overwrite::check_named(&input, &output)?;
        let is_terminal = is_stream(&output) && stdout().is_terminal();
        let options = DisassembleOptions {
            raw_ids: self.raw_id,
            no_header: self.no_header,
            no_indent: self.no_indent,
            nests: self.nested_indent,
            reorders_blocks: self.reorder_blocks,
            comments: self.comment,
            offsets: self.offsets,
            color: self.color || (is_terminal && !self.no_color),
            prints_unknown: self.handle_unknown_opcodes,
            ..Default::default()
        };
        let bytes = match has_suffix(&input, "spvasm") {
            true => bytes_from_words(&io::read_module(&input)?),
            false => io::read_binary(&input)?,
        };
        match words_from_bytes(&bytes).and_then(|words| disassemble(&words, &options)) {
            Ok(text) => io::write_output(&output, text.as_bytes()).map(|()| ExitCode::SUCCESS),
            Err(error) => refuse(&input, error, if bytes.len() % 4 == 0 { status } else { 1 }),
        }
    }
}
