//! `spvopt explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::OptimizerFlags;
use super::report::report_file;
use super::{At, Outcome, io};
use crate::explain::{Report, text};
use crate::sort::Sort;
use crate::support::{ReportFile, overwrite};

#[derive(clap::Args)]
pub struct Args {
    /// The module: binary, or assembly if named .spvasm; - is standard input
    input: PathBuf,
    /// Print every function, line, resource and remark, and not only the first of each
    #[arg(long)]
    all: bool,
    /// Write a report, named .json or .html, or - for JSON in place of the text; may be repeated
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    report: Vec<ReportFile>,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(mut self) -> Outcome {
        self.flags.optimize_by_default()?;
        let optimizer = self.flags.optimizer()?;
        self.report.stable_sort();
        self.report.dedup();
        overwrite::check([&*self.input], ReportFile::paths(&self.report))?;
        let words = io::read_module_for(&self.input, self.flags.target())?;
        let name = io::input_name(&self.input);
        let optimized = optimizer.run(&words).at(name)?;
        let (input, flags) = (name.display().to_string(), self.flags.flags);
        let report = Report::new(input, flags, &optimizer, &words, &optimized).at(name)?;
        io::report(name, &optimized);

        self.report.iter().try_for_each(ReportFile::prepare)?;
        if !self.report.contains(&ReportFile::Stream) {
            io::print(text(&report, self.all))?;
        }
        self.report.iter().try_for_each(|file| file.write(&report))?;
        Ok(ExitCode::SUCCESS)
    }
}
