//! The command line. Not part of the library's API.
//!
//! Each subcommand is a file with an `Args` and its `run`. Every failure, a mistake in the
//! arguments included, exits with 1, as in spirv-opt. Only spirv-as and spirv-dis have others.

mod asm;
mod batch;
mod bench;
mod bisect;
mod cache;
mod dis;
mod explain;
mod flags;
mod impersonate;
mod manual;
mod optimize;
mod pipeline;
mod reduce;
mod report;
mod specialize;
mod validate;
mod validator_flags;
mod verify;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub use crate::support::allocator::Allocator;
use crate::support::{At, Failure, allocator, io, response_files};

/// What a subcommand returns: its exit status, or a failure to print.
type Outcome = Result<ExitCode, Failure>;

/// A fast SPIR-V optimizer
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    optimize: optimize::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Optimize many modules: files, folders and Fossilize archives
    Batch(batch::Args),
    /// Measure the optimizer on your own modules, with -O unless a flag names a pass
    Bench(bench::Args),
    /// Inspect or empty a cache of batch results
    #[command(subcommand)]
    Cache(cache::Args),
    /// Work with the reports of batch runs
    #[command(subcommand)]
    Report(report::Args),
    /// Make variants of a module by giving its specialization constants values
    Specialize(specialize::Args),
    /// Optimize the stages of one graphics pipeline together
    Pipeline(pipeline::Args),
    /// Assemble text in the syntax of spirv-as
    Asm(asm::Args),
    /// Print a module as text in the syntax of spirv-dis
    Dis(dis::Args),
    /// Check that modules are valid SPIR-V
    Validate(validate::Args),
    /// Run two modules on the same inputs and compare what they do
    Verify(verify::Args),
    /// Find the rewrite that breaks a module, and the narrowest flag that avoids it
    Bisect(bisect::Args),
    /// Shrink a module for as long as a test keeps failing
    Reduce(reduce::Args),
    /// Describe a shader before and after, and what was left undone; with -O unless a flag names a pass
    Explain(explain::Args),
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man(manual::Man),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Batch(args) => args.run(),
            Self::Bench(args) => args.run(),
            Self::Cache(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Specialize(args) => args.run(),
            Self::Pipeline(args) => args.run(),
            Self::Asm(args) => args.run(),
            Self::Dis(args) => args.run(),
            Self::Validate(args) => args.run(),
            Self::Verify(args) => args.run(),
            Self::Bisect(args) => args.run(),
            Self::Reduce(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
        }
    }
}

static HOST_COMMAND: OnceLock<Vec<OsString>> = OnceLock::new();

pub fn main() -> ExitCode {
    main_with(std::env::args_os().collect())
}

/// For a host such as Python, whose executable is not spvopt. `command` starts spvopt again, and the
/// first of `args` names the program.
pub fn main_in_host(command: Vec<OsString>, args: Vec<OsString>) -> ExitCode {
    HOST_COMMAND.set(command).ok();
    main_with(args)
}

/// What starts this program again.
fn own_command() -> Result<Vec<OsString>, Failure> {
    match HOST_COMMAND.get() {
        Some(command) => Ok(command.clone()),
        None => Ok(vec![std::env::current_exe().at(Path::new("the path of spvopt"))?.into()]),
    }
}

fn main_with(args: Vec<OsString>) -> ExitCode {
    allocator::keep_blocks_on_this_thread();
    run(args).unwrap_or_else(|failure| {
        io::complain(failure);
        ExitCode::FAILURE
    })
}

fn run(args: Vec<OsString>) -> Outcome {
    let args = response_files::expand(args)?;
    let program = args.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    let command = match program.map(str::to_ascii_lowercase).as_deref() {
        Some("spirv-val") => return impersonate::spirv_val(args),
        Some("spirv-as") => return impersonate::spirv_as(args),
        Some("spirv-dis") => return impersonate::spirv_dis(args),
        // spirv-opt has no subcommands: under its name, `batch` is a file like any other.
        Some("spirv-opt") => optimize::Args::command(),
        // Declaring all the subcommands takes longer than optimizing a small shader.
        _ if !may_need_subcommands(&args) => optimize::Args::command(),
        _ => Cli::command(),
    };
    let (command, args) = flags::route(command, args)?;
    match command.try_get_matches_from(args).and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command: Some(command), .. }) => command.run(),
        Ok(Cli { optimize, .. }) => optimize.run(),
        Err(message) => usage(&message),
    }
}

/// Without an output the command is incomplete, and the message lists the subcommands.
fn may_need_subcommands(args: &[OsString]) -> bool {
    let is_subcommand = |name: &str| name == "help" || Command::has_subcommand(name);
    let has_output = args.iter().any(|arg| arg == "-o");
    let asks_for_help = args.iter().any(|arg| arg == "-h" || arg == "--help");
    args.get(1).and_then(|first| first.to_str()).is_some_and(is_subcommand)
        || asks_for_help
        || !has_output
}

/// Prints the help that was asked for, or what is wrong with the arguments.
fn usage(message: &clap::Error) -> Outcome {
    message.print().ok();
    Ok(exit_status(!message.use_stderr()))
}

/// Fails with an exit status of the caller's choice.
fn refuse(input: &Path, cause: impl std::fmt::Display, status: u8) -> Outcome {
    io::complain(Failure::at(io::input_name(input), cause));
    Ok(status.into())
}

fn exit_status(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
