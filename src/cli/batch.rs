//! `spvopt batch`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use super::flags::OptimizerFlags;
use super::report::report_file;
use super::{Failure, Outcome, exit_status, io};
use crate::batch::{Batch, Cache, Destination, Engines, Ledger, NestedOutput, Plan, Run, Shard};
use crate::support::inputs::{Filter, Search};
use crate::support::{BUILD, ReportFile, Workers, interrupt, wildcards};

#[derive(clap::Args)]
pub struct Args {
    /// Modules, Fossilize archives, and folders to search for them
    #[arg(value_name = "INPUT", required_unless_present = "files_from")]
    inputs: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "OUTDIR", required_unless_present = "in_place")]
    output: Option<PathBuf>,
    /// Replace the inputs
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Read more inputs from a list, one a line or as find -print0 writes it; - is standard input
    #[arg(long, value_name = "LIST")]
    files_from: Vec<PathBuf>,
    /// Put each input under OUTDIR at its path relative to DIR
    #[arg(long, value_name = "DIR")]
    base: Option<PathBuf>,
    /// Take only the files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out the files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Keep results in DIR, and reuse them
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The size that the cache is trimmed to, such as 500MB or 2GiB [default: 5GB]
    #[arg(long, value_name = "SIZE", requires = "cache", value_parser = size)]
    cache_limit: Option<u64>,
    /// Write a report, named .json or .html; may be repeated
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    report: Vec<ReportFile>,
    /// Do only part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Threads to use [default: one per processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show no progress and no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        let workers = Workers::new(self.jobs)?;
        let engines = Engines::new(self.flags.optimizer_without_log()?, &workers)?;
        let cache = self.cache.as_ref().map(|folder| Cache::new(folder, self.cache_limit));
        let cache = cache.transpose()?;
        let (search, roots, output) = (self.search()?, self.roots()?, self.output.as_deref());
        let destination = output.map_or(Destination::InPlace, Destination::Folder);
        let nested =
            output.and_then(|folder| NestedOutput::find(folder, &search, &roots, &engines));
        let inputs = search.find(&roots)?;
        let plan =
            Plan::new(inputs, destination, nested, self.shard, &self.files_from, &self.report)?;
        self.report.iter().try_for_each(ReportFile::prepare)?;

        interrupt::stop_gently_on_signals().map_err(Failure::new)?;
        let input_bytes = plan.jobs().map(|job| job.input.size).sum();
        let ledger = Ledger::new(input_bytes, !self.quiet, !self.report.is_empty());
        let (target, stop) = (self.flags.target(), &interrupt::STOP);
        Batch { engines, target, cache, workers: &workers, ledger: &ledger, stop }.run(plan)?;

        let mut report = ledger.close();
        let (seconds, interrupted) = (started.elapsed().as_secs_f64(), interrupt::has_come());
        report.runs.push(Run {
            spvopt: BUILD.into(),
            flags: self.flags.flags,
            shard: self.shard,
            threads: workers.count(),
            seconds,
            interrupted,
        });
        if !self.quiet {
            io::complain(format_args!("{} in {seconds:.2} s", report.totals));
        }
        self.report.iter().try_for_each(|file| file.write(&report))?;
        if interrupted {
            io::complain("interrupted; run the same command again to finish");
            interrupt::pass_on();
        }
        Ok(exit_status(report.totals.failed == 0 && !interrupted))
    }

    fn search(&self) -> Result<Search<'_>, Failure> {
        Ok(Search {
            filter: Filter::new(&self.include, &self.exclude)?,
            base: self.base.as_deref(),
            written: self.output.iter().chain(&self.cache).map(PathBuf::as_path).collect(),
        })
    }

    fn roots(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut roots = self.inputs.clone();
        for list in &self.files_from {
            roots.extend(io::read_paths(list)?);
        }
        wildcards::expand(&roots)
    }
}

fn size(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::parse_size(text)
}
