//! `spvopt [FLAGS] IN -o OUT`, which is also all of the program under the name `spirv-opt`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::OptimizerFlags;
use super::{At, Failure, Outcome, io, manual};
use crate::ErrorKind;
use crate::bisect::dump_passes;
use crate::pipeline::LARGE_MODULE_WORDS;
use crate::support::{Workers, overwrite};

/// A fast SPIR-V optimizer
#[derive(clap::Parser)]
#[command(version)]
pub struct Args {
    /// The module: binary, or assembly if named .spvasm; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Taken only to be refused by name, since clap would call it a subcommand.
    #[arg(hide = true)]
    surplus: Vec<OsString>,
    /// Where to write the optimized module; - is standard output
    #[arg(short, long, required_unless_present = "list_passes")]
    output: Option<PathBuf>,
    /// Threads to use [default: one per processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Also write the module into DIR after each pass that changes it
    #[arg(long, value_name = "DIR")]
    dump_passes: Option<PathBuf>,
    /// Print the names of the passes and rules, which --disable takes
    #[arg(long, exclusive = true)]
    list_passes: bool,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(self) -> Outcome {
        let Some(output) = self.output else { return manual::list_passes() };
        if let Some(second) = self.surplus.first() {
            return Err(Failure::new(format!(
                "{:?} and {second:?} are two inputs; for several, start with `spvopt batch`",
                self.input
            )));
        }
        let optimizer = self.flags.optimizer()?;
        overwrite::check_named(&self.input, &output)?;
        let words = io::read_module_for(&self.input, self.flags.target())?;
        let name = io::input_name(&self.input);
        if let Some(folder) = &self.dump_passes {
            dump_passes(&optimizer, &self.input, &words, folder)?;
        }
        let optimized = if self.jobs.is_some() || words.len() > LARGE_MODULE_WORDS {
            let workers = Workers::new(self.jobs)?;
            let optimizer = workers.adapt(optimizer)?;
            workers.install(|| optimizer.run(&words))
        } else {
            // rayon's global pool starts only if inlining makes enough work for it.
            optimizer.run(&words)
        };
        if optimized.as_ref().is_err_and(|error| error.kind() == ErrorKind::Different) {
            io::write_module(&output, &words)?;
        }
        let optimized = optimized.at(name)?;
        io::report(name, &optimized);
        io::write_module(&output, &optimized.words)?;
        Ok(ExitCode::SUCCESS)
    }
}
