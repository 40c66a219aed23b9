//! `spvopt reduce`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::ProgressBar;

use super::bisect::{searching, seconds};
use super::flags::OptimizerFlags;
use super::{At, Failure, Outcome, io};
use crate::binary::{bytes_from_words, native_order};
use crate::reduce::{Interest, Reducer, Size, strictest_rules};
use crate::support::atomic::AtomicFile;
use crate::support::paths::is_stream;
use crate::support::test_command::TestCommand;
use crate::support::{console, interrupt, overwrite};

/// Running tests ahead wastes some of them, which pays only if they take at least this long.
const SLOW_TEST: Duration = Duration::from_millis(200);
const SPINNER_TICK: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// The module on which the test fails
    input: PathBuf,
    /// Where to keep the smallest module so far; - is standard output
    #[arg(short, long)]
    output: PathBuf,
    /// Exits with 0 if the module {} works, and with 125 if it cannot tell. With flags that name
    /// passes, it gets their output [default: those flags must show a fault in spvopt]
    #[arg(long, value_name = "COMMAND")]
    test: Option<TestCommand>,
    /// End a test after this long [default: ten times as long as on the input, and at least 10]
    #[arg(long, value_name = "SECONDS", requires = "test", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Tests to run at once [default: one per processor if the test is slow, or else one]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(self) -> Outcome {
        let optimizer = self.flags.optimizer_without_log()?;
        if self.test.is_none() && optimizer.pass_names().next().is_none() {
            return Err(Failure::new(
                "reduce needs --test, or flags that show a fault, such as -O",
            ));
        }
        // The input is the only proof of the fault until the search has ended.
        overwrite::check([&*self.input], [&*self.output])?;
        let words = io::read_module_for(&self.input, self.flags.target())?;
        let (words, name) = (native_order(&words), io::input_name(&self.input));
        let rules = strictest_rules(&words, optimizer.validation()).at(name)?;
        let output = Output::open(&self.output)?;

        let outcome = searching(|| {
            let interest = Interest::in_input(&optimizer, self.test.as_ref(), self.timeout, &words);
            let interest = interest.at(name)?;
            let processors = || std::thread::available_parallelism().ok();
            let jobs = self.jobs.or_else(|| processors().filter(|_| interest.time >= SLOW_TEST));
            let bar = self.start_progress(&interest);
            let mut show = |reducer: &Reducer, is_smaller| {
                self.show(&bar, reducer, is_smaller);
                if is_smaller { output.save(&reducer.best) } else { Ok(()) }
            };
            let mut reducer = Reducer::new(&words, &rules, &interest, jobs.map_or(1, usize::from));
            output.save(&words)?;
            let outcome = reducer.run(&mut show);
            bar.finish_and_clear();
            self.conclude(&words, &reducer);
            output.finish(&reducer.best).and(outcome)
        });
        if interrupt::has_come() {
            interrupt::pass_on();
        }
        outcome.map(|()| ExitCode::SUCCESS)
    }

    /// Says how the input fails, since a test that is broken fails too, and on any module.
    fn start_progress(&self, interest: &Interest) -> ProgressBar {
        if self.quiet {
            return ProgressBar::hidden();
        }
        console::log(&format!("On the input: {}\n", interest.account));
        let bar = ProgressBar::new_spinner();
        bar.enable_steady_tick(SPINNER_TICK);
        bar
    }

    /// A terminal shows one line that changes, and a log gets a line for each gain.
    fn show(&self, bar: &ProgressBar, reducer: &Reducer, is_smaller: bool) {
        let count = Size::of(&reducer.best).instructions;
        let state = format!("{count} instructions after {} tests: {}", reducer.runs, reducer.step);
        if bar.is_hidden() && is_smaller && !self.quiet {
            console::log(&format!("{state}\n"));
        }
        bar.set_message(state);
    }

    fn conclude(&self, input: &[u32], reducer: &Reducer) {
        let [before, after] = [input, &reducer.best].map(|words| Size::of(words).instructions);
        let start = if interrupt::has_come() { "interrupted; so far reduced" } else { "reduced" };
        if !self.quiet || interrupt::has_come() {
            let runs = reducer.runs;
            io::complain(format_args!(
                "{start} from {before} to {after} instructions in {runs} tests"
            ));
        }
    }
}

/// A file always holds the best module so far. A pipe or a device gets only the last.
enum Output<'a> {
    File(&'a Path),
    Direct(&'a Path, AtomicFile),
    Standard,
}

impl<'a> Output<'a> {
    fn open(path: &'a Path) -> Result<Self, Failure> {
        if is_stream(path) {
            return Ok(Self::Standard);
        }
        let file = AtomicFile::replacing(path).at(path)?;
        Ok(if file.is_direct() { Self::Direct(path, file) } else { Self::File(path) })
    }

    fn save(&self, module: &[u32]) -> Result<(), Failure> {
        if let Self::File(path) = self { io::write_module(path, module) } else { Ok(()) }
    }

    fn finish(self, module: &[u32]) -> Result<(), Failure> {
        match self {
            Self::File(path) => io::write_module(path, module),
            Self::Direct(path, file) => file.commit_with(&bytes_from_words(module)).at(path),
            Self::Standard => io::print(bytes_from_words(module)),
        }
    }
}
