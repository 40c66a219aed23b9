//! `spvopt batch`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::flags::OptimizerFlags;
use super::{At, Failure, Outcome, exit_status, io};
use crate::batch::Workers;

#[derive(clap::Args)]
pub struct Args {
    /// Modules and folders
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "OUTDIR")]
    output: PathBuf,
    /// Threads to use [default: one per processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(self) -> Outcome {
        let workers = Workers::new(self.jobs)?;
        let optimizer = workers.adapt(self.flags.optimizer()?)?;
        let mut files = Vec::new();
        for root in &self.inputs {
            for entry in walkdir::WalkDir::new(root).follow_links(true) {
                let entry = entry.at(root)?;
                let path = entry.path();
                let is_module = entry.depth() == 0 || path.extension().is_some_and(|e| e == "spv");
                if entry.file_type().is_file() && is_module {
                    let name = match entry.depth() {
                        0 => entry.file_name().as_ref(),
                        _ => path.strip_prefix(root).at(path)?,
                    };
                    files.push((path.to_owned(), self.output.join(name)));
                }
            }
        }
        let results = workers.map(&files, |(input, output)| -> Result<(), Failure> {
            let optimized = optimizer.run(&io::read_module(input)?).at(input)?;
            output.parent().map_or(Ok(()), std::fs::create_dir_all).at(output)?;
            io::write_module(output, &optimized.words)
        });
        let failures = results.into_iter().filter_map(Result::err).map(io::complain).count();
        Ok(exit_status(failures == 0))
    }
}
