//! `spvopt bisect`, and what it shares with `spvopt reduce`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use super::flags::OptimizerFlags;
use super::{At, Failure, Outcome, io};
use crate::binary::native_order;
use crate::bisect::{Hunt, dump_passes};
use crate::pipeline::catching_panics;
use crate::support::atomic::create_folder;
use crate::support::paths::is_stream;
use crate::support::test_command::TestCommand;
use crate::support::{interrupt, overwrite};

#[derive(clap::Args)]
pub struct Args {
    /// The module, before it is optimized
    input: PathBuf,
    /// Exits with 0 if the module {} works, and with 125 if it cannot tell [default: verify]
    #[arg(long, value_name = "COMMAND")]
    test: Option<TestCommand>,
    /// Count a test as failed once it has run this long
    #[arg(long, value_name = "SECONDS", requires = "test", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Where to write NAME.good.spv and NAME.bad.spv
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Also write the module into DIR after each pass that changes it
    #[arg(long, value_name = "DIR")]
    dump_passes: Option<PathBuf>,
    /// Do not show each step of the search
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    flags: OptimizerFlags,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above zero")
}

/// Runs a search that may meet the same panic in every step, and reports each as an error.
pub fn searching<T>(search: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    interrupt::stop_gently_on_signals().map_err(Failure::new)?;
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = catching_panics(|| Ok(search()));
    std::panic::set_hook(hook);
    outcome?
}

impl Args {
    pub fn run(self) -> Outcome {
        let optimizer = self.flags.optimizer_without_log()?;
        if optimizer.pass_names().next().is_none() {
            return Err(Failure::new("bisect needs the flags that break the module, such as -O"));
        }
        if is_stream(&self.output) {
            return Err(Failure::new("bisect writes two modules, so -o must name a folder"));
        }
        let (good_path, bad_path) = (self.path_for("good"), self.path_for("bad"));
        overwrite::check([&*self.input], [&*good_path, &bad_path])?;
        let words = io::read_module_for(&self.input, self.flags.target())?;
        let words = native_order(&words);
        create_folder(&self.output)?;
        if let Some(folder) = &self.dump_passes {
            dump_passes(&optimizer, &self.input, &words, folder)?;
        }

        let mut hunt = Hunt::new(&optimizer, &words, self.test.as_ref(), self.timeout);
        hunt.shows_progress = !self.quiet;
        let culprit = searching(|| hunt.run());
        if interrupt::has_come() {
            interrupt::pass_on();
        }
        let culprit = culprit.at(io::input_name(&self.input))?;
        io::print(culprit.to_string())?;
        let ends = [("last good", &culprit.good, good_path), ("first bad", &culprit.bad, bad_path)];
        for (which, prefix, path) in ends {
            if let Ok(module) = &prefix.module {
                io::write_module(&path, module)?;
                let (count, path) = (prefix.count, path.display());
                io::print(format!("The {which} module, of --stop-after={count}, is {path}\n"))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn path_for(&self, which: &str) -> PathBuf {
        let stem = self.input.file_stem().filter(|_| !is_stream(&self.input));
        let mut name = stem.unwrap_or("module".as_ref()).to_owned();
        name.push(format!(".{which}.spv"));
        if self.output == Path::new(".") { name.into() } else { self.output.join(name) }
    }
}
