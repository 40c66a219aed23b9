//! `spvopt report merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::{At, Outcome, io};
use crate::batch::Report;
use crate::support::{ReportFile, overwrite, wildcards};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Join the JSON reports of several runs, such as the shards of one set
    Merge {
        #[arg(value_name = "REPORT.json", required = true)]
        inputs: Vec<PathBuf>,
        /// The joined report, named .json or .html; may be repeated
        #[arg(short, long, value_name = "FILE", default_value = "-", value_parser = report_file())]
        output: Vec<ReportFile>,
    },
}

pub fn report_file() -> impl TypedValueParser<Value = ReportFile> {
    PathBufValueParser::new().try_map(ReportFile::named)
}

impl Args {
    pub fn run(self) -> Outcome {
        let Self::Merge { inputs, output } = self;
        let inputs = wildcards::expand(&inputs)?;
        let written = ReportFile::paths(&output);
        overwrite::check([], written.iter().copied())?;
        let mut parts = Vec::new();
        for path in &inputs {
            written.iter().try_for_each(|file| overwrite::check_named(path, file))?;
            let name = io::input_name(path);
            parts.push((name, Report::parse(&io::read_text(path)?).at(name)?));
        }
        let merged = Report::merge(parts)?;
        merged.gaps().iter().for_each(|gap| io::complain(format_args!("warning: {gap}")));
        for file in &output {
            file.prepare()?;
            file.write(&merged)?;
        }
        io::complain(&merged.totals);
        Ok(ExitCode::SUCCESS)
    }
}
