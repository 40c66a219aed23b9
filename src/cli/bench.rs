//! `spvopt bench`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::value_parser;

use super::flags::OptimizerFlags;
use super::report::report_file;
use super::{At, Failure, Outcome, exit_status, io, own_command};
use crate::bench::{
    Baseline, Bench, Comparison, Report, Rival, Rounds, Setup, Tolerance, Workload, table,
};
use crate::sort::Sort;
use crate::support::inputs::{Kind, Search, is_shader_file};
use crate::support::{ReportFile, overwrite, wildcards};

/// The exit status that tells a regression from a failure.
const REGRESSED: u8 = 2;

#[derive(clap::Args)]
pub struct Args {
    /// Modules, and folders to search for them
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Rounds over all modules before the timed ones
    #[arg(long, value_name = "N", default_value_t = 1)]
    warmup: u16,
    /// Timed rounds over all modules
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// Thread counts to try besides one [default: 2,4,8 and so on, up to one per processor]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    threads: Vec<u16>,
    /// Compare with another optimizer, run as PROGRAM FLAGS IN -o OUT
    #[arg(long, value_name = "PROGRAM")]
    against: Option<PathBuf>,
    /// That program's flags [default: the same as spvopt's]
    #[arg(long, value_name = "FLAGS", requires = "against", require_equals = true)]
    against_flags: Option<String>,
    /// Save the figures as JSON, to be a baseline
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Compare with saved figures, and exit with 2 on a regression
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How far time and memory may grow
    #[arg(long, value_name = "PERCENT", default_value = "10")]
    #[arg(requires = "baseline", value_parser = percent)]
    tolerance: f64,
    /// How far the output's code and bytes may grow
    #[arg(long, value_name = "PERCENT", default_value = "0")]
    #[arg(requires = "baseline", value_parser = percent)]
    size_tolerance: f64,
    /// Write a report, named .json or .html, or - for JSON in place of the table; may be repeated
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    report: Vec<ReportFile>,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(mut self) -> Outcome {
        self.flags.optimize_by_default()?;
        let optimizer = self.flags.optimizer_without_log()?;
        if let Some(path) = &self.baseline {
            // Only looked for: read now, it would count in the peak memory.
            std::fs::metadata(path).at(path)?;
        }
        // `--save *.spv` would take the first module for its file.
        if let Some(path) = self.save.as_deref().filter(|path| is_shader_file(path)) {
            return Err(Failure::at(path, "--save would overwrite this shader with its figures"));
        }
        let rival = self.against.as_deref().map(|program| self.rival(program)).transpose()?;
        let files = self.files();
        let inputs = Search::default().find(&wildcards::expand(&self.inputs)?)?;
        let read = inputs.iter().filter(|input| input.kind != Kind::Skipped);
        overwrite::check(read.map(|input| &*input.path), ReportFile::paths(&files))?;
        if let Some(baseline) = &self.baseline {
            let mut written = ReportFile::paths(&files).into_iter();
            written.try_for_each(|file| overwrite::check_named(baseline, file))?;
        }
        files.iter().try_for_each(ReportFile::prepare)?;

        let serial = optimizer.clone().parallel(false);
        let Workload { modules, left_out } = Workload::load(inputs, &serial, self.flags.target());
        left_out.iter().for_each(io::complain);
        if modules.is_empty() {
            return Err(Failure::new("there is no module to measure"));
        }

        let rounds = Rounds { warmup: self.warmup.into(), repeats: self.repeats.into() };
        let bench = Bench { optimizer: &optimizer, modules: &modules, rounds };
        let setup = Setup::here(self.flags.flags.clone(), rounds);
        let threads = thread_counts(&self.threads, Setup::processors());
        let mut report = Report::measure(&bench, setup, &threads)?;
        report.left_out = left_out;
        let baseline = self.baseline.as_deref().map(|path| self.compare(path, &report));
        let against = rival.map(|rival| rival.contest(&bench, &report.modules));

        // A comparison that fails must not cost the figures of a long run.
        let mut failures = Vec::new();
        report.baseline = baseline.and_then(|it| it.map_err(|cause| failures.push(cause)).ok());
        report.against = against.and_then(|it| it.map_err(|cause| failures.push(cause)).ok());
        publish(&report, &files)?;
        failures.iter().for_each(io::complain);
        if report.baseline.is_some_and(|comparison| comparison.has_regressed()) {
            io::complain("a figure has regressed from the baseline");
            return Ok(ExitCode::from(REGRESSED));
        }
        Ok(exit_status(failures.is_empty() && report.left_out.is_empty()))
    }

    fn rival(&self, program: &Path) -> Result<Rival, Failure> {
        let ours = &self.flags.flags;
        let theirs = self.against_flags.as_deref().map_or(Some(ours.clone()), shlex::split);
        let theirs =
            theirs.ok_or_else(|| Failure::new("--against-flags: a quote is not closed"))?;
        Rival::new(program, theirs, own_command()?, ours)
    }

    fn compare(&self, path: &Path, report: &Report) -> Result<Comparison, Failure> {
        let tolerance = Tolerance { cost: self.tolerance, size: self.size_tolerance };
        let baseline = Baseline::parse(&io::read_text(path)?).at(path)?;
        baseline.compare(report, tolerance).at(path)
    }

    fn files(&self) -> Vec<ReportFile> {
        let saved = self.save.clone().map(|path| match path.to_str() {
            Some("-") => ReportFile::Stream,
            _ => ReportFile::Json(path),
        });
        // Standard output gets the JSON once.
        let mut files: Vec<_> = self.report.iter().cloned().chain(saved).collect();
        files.stable_sort();
        files.dedup();
        files
    }
}

fn publish(report: &Report, files: &[ReportFile]) -> Result<(), Failure> {
    if !files.iter().any(|file| matches!(file, ReportFile::Stream)) {
        io::print(table(report))?;
    }
    files.iter().try_for_each(|file| file.write(report))
}

/// Those above one, in ascending order.
fn thread_counts(asked: &[u16], processors: usize) -> Vec<NonZeroUsize> {
    let mut counts: Vec<usize> = if asked.is_empty() {
        (1..=processors).filter(|&count| count.is_power_of_two() || count == processors).collect()
    } else {
        asked.iter().map(|&count| count.into()).collect()
    };
    counts.stable_sort();
    counts.dedup();
    counts.into_iter().filter(|&count| count > 1).filter_map(NonZeroUsize::new).collect()
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|number| (0.0..f64::INFINITY).contains(number)).ok_or("expected 0 or more")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thread_counts_double_up_to_the_processors() {
        let counts = |asked, processors| -> Vec<usize> {
            thread_counts(asked, processors).into_iter().map(usize::from).collect()
        };
        assert_eq!(counts(&[], 12), [2, 4, 8, 12]);
        assert!(counts(&[], 1).is_empty());
        assert_eq!(counts(&[6, 1, 3, 6], 2), [3, 6]);
    }
}
