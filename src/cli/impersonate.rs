//! The program under the names spirv-val, spirv-as and spirv-dis.

use std::ffi::OsString;

use clap::{Args, Command, FromArgMatches};

use super::{Outcome, asm, dis, usage, validate};

/// spirv-as and spirv-dis exit with the low byte of their library's result.
const INVALID_BINARY: u8 = -4i8 as u8;
const INVALID_TEXT: u8 = -5i8 as u8;
const INVALID_LOOKUP: u8 = -9i8 as u8;

pub fn spirv_val(args: Vec<OsString>) -> Outcome {
    let command = command::<validate::Args>("spirv-val", "Check that a module is valid SPIR-V");
    let command = command.mut_arg("inputs", |input| input.required(false).default_value("-"));
    parse_and(command, args, validate::Args::run_as_spirv_val)
}

pub fn spirv_as(args: Vec<OsString>) -> Outcome {
    let command = command::<asm::Args>("spirv-as", "Assemble SPIR-V text");
    parse_and(command, args, |args: asm::Args| {
        args.run_with(|error| if error.is_unknown_opcode { INVALID_LOOKUP } else { INVALID_TEXT })
    })
}

pub fn spirv_dis(args: Vec<OsString>) -> Outcome {
    let command = command::<dis::Args>("spirv-dis", "Print a SPIR-V module as text");
    parse_and(command, args, |args: dis::Args| args.run_with(INVALID_BINARY))
}

fn command<A: Args>(name: &'static str, about: &'static str) -> Command {
    let version = concat!("(spvopt) ", env!("CARGO_PKG_VERSION"));
    A::augment_args(Command::new(name)).about(about).version(version).args_override_self(true)
}

fn parse_and<A: FromArgMatches>(
    command: Command,
    args: Vec<OsString>,
    run: impl FnOnce(A) -> Outcome,
) -> Outcome {
    let parsed = command.try_get_matches_from(args).and_then(|found| A::from_arg_matches(&found));
    parsed.map_or_else(|message| usage(&message), run)
}
