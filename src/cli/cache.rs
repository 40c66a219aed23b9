//! `spvopt cache stats` and `spvopt cache clear`.

use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::DecimalBytes;

use super::{At, Failure, Outcome, io};
use crate::batch::Cache;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Count the stored results and their bytes
    Stats(Folder),
    /// Remove all stored results, and nothing else
    Clear(Folder),
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Folder {
    /// The cache's folder
    dir: Option<PathBuf>,
    /// The same, as `spvopt batch` spells it
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl Folder {
    fn open(self) -> Result<Cache, Failure> {
        let folder = self.dir.or(self.cache).expect("clap requires one of them");
        folder.metadata().at(&folder)?;
        Cache::new(&folder, None)
    }
}

impl Args {
    pub fn run(self) -> Outcome {
        match self {
            Self::Stats(folder) => {
                let sizes: Vec<_> = folder.open()?.entries().map(|entry| entry.size).collect();
                let (entries, bytes) = (sizes.len(), sizes.iter().sum());
                io::print(format!(
                    "entries: {entries}\nbytes: {bytes} ({})\n",
                    DecimalBytes(bytes)
                ))?;
            }
            Self::Clear(folder) => folder.open()?.clear()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
