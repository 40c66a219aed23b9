//! `spvopt pipeline`: optimizes the stages of one graphics pipeline together.

use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::OptimizerFlags;
use super::{At, Failure, Outcome, io};
use crate::support::atomic::create_folder;
use crate::support::paths::{has_suffix, is_same_path};
use crate::support::{overwrite, wildcards};

#[derive(clap::Args)]
pub struct Args {
    /// The stages, in any order: binary, or assembly if named .spvasm
    #[arg(value_name = "STAGE", required = true)]
    stages: Vec<PathBuf>,
    /// The folder in which each stage is written under its own name
    #[arg(short, long, value_name = "OUTDIR")]
    output: PathBuf,
    #[command(flatten)]
    flags: OptimizerFlags,
}

impl Args {
    pub fn run(mut self) -> Outcome {
        self.stages = wildcards::expand(&self.stages)?;
        let optimizer = self.flags.optimizer()?;
        let outputs = self.output_paths()?;
        // Naming the stages' own folder asks for them to be replaced.
        let pairs = self.stages.iter().zip(&outputs);
        let kept: Vec<_> = pairs.filter(|(stage, output)| !is_same_path(stage, output)).collect();
        let replaces_stages = kept.len() < self.stages.len();
        overwrite::check(
            kept.iter().map(|(stage, _)| stage.as_path()),
            outputs.iter().map(PathBuf::as_path),
        )?;
        let read = |path: &PathBuf| io::read_module_for(path, self.flags.target());
        let modules = self.stages.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let modules: Vec<&[u32]> = modules.iter().map(Vec::as_slice).collect();
        let results = optimizer.run_stages(&modules).map_err(|failed| match failed.stage {
            Some(index) => Failure::at(&self.stages[index], failed.error),
            None => failed.error.into(),
        })?;
        create_folder(&self.output)?;
        if replaces_stages {
            io::complain(format_args!(
                "{}: warning: the originals are replaced by stages that work only together",
                self.output.display()
            ));
        }
        for ((stage, output), result) in self.stages.iter().zip(outputs).zip(results) {
            io::report(stage, &result);
            io::write_module(&output, &result.words)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn output_paths(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut outputs: Vec<PathBuf> = Vec::new();
        for stage in &self.stages {
            let name = stage.file_name().filter(|&name| name != "-");
            let mut output = self.output.join(name.ok_or("a stage must be a file").at(stage)?);
            if has_suffix(&output, "spvasm") {
                output.set_extension("spv");
            }
            if outputs.iter().any(|other| other.as_os_str().eq_ignore_ascii_case(&output)) {
                let cause = format!("another stage would be written to {} too", output.display());
                return Err(Failure::at(stage, cause));
            }
            outputs.push(output);
        }
        Ok(outputs)
    }
}
