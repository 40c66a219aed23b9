//! `spvopt validate`: checks modules, and prints their faults.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::validator_flags::ValidatorFlags;
use super::{Failure, Outcome, exit_status, io};
use crate::Validator;
use crate::batch::{Findings, Validation};
use crate::sort::Sort;
use crate::support::inputs::{Filter, Input, Kind, Search};
use crate::support::paths::is_stream;
use crate::support::{Workers, print_json, wildcards};
use crate::validate::MAX_FAULTS;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// Modules, Fossilize archives, and folders to search for them; - is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Go on after a module's first fault, up to 100
    #[arg(long)]
    all: bool,
    /// Print the result as JSON on standard output
    #[arg(long)]
    json: bool,
    /// Threads to use [default: one per processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    flags: ValidatorFlags,
}

impl Args {
    pub fn run(self) -> Outcome {
        self.check(Filter::default())
    }

    /// spirv-val has every rule, one input, and takes only the `.spv` files of a folder.
    pub fn run_as_spirv_val(mut self) -> Outcome {
        if self.inputs.len() > 1 {
            return Err(Failure::new("spirv-val takes one input; `spvopt validate` takes many"));
        }
        self.flags.0.is_full = true;
        self.check(Filter::new(&["*.spv".into()], &[])?)
    }

    fn check(self, in_folders: Filter) -> Outcome {
        let in_folders = Search { filter: in_folders, ..Search::default() };
        let (mut inputs, mut warnings) = (Vec::new(), Vec::new());
        for root in &wildcards::expand(&self.inputs)? {
            let found = find(root, &in_folders)?;
            warnings
                .extend(found.is_empty().then(|| format!("{} holds no module", root.display())));
            inputs.extend(found);
        }
        let workers = match &inputs[..] {
            [only] if only.kind != Kind::Archive => Workers::SERIAL,
            _ => Workers::new(self.jobs)?,
        };
        let (validator, workers) = (&Validator(self.flags.0), &workers);
        let most_faults = if self.all { MAX_FAULTS } else { 1 };
        let mut findings = Validation { validator, most_faults, workers }.run(&inputs);
        findings.warnings.extend(warnings);
        if self.json {
            print_json(&findings)?
        } else {
            complain(&findings)
        }
        Ok(exit_status(findings.failures.is_empty()))
    }
}

fn find(root: &Path, in_folders: &Search) -> Result<Vec<Input>, Failure> {
    if is_stream(root) {
        return Ok(vec![Input {
            path: root.into(),
            name: root.into(),
            size: 0,
            kind: Kind::Module,
        }]);
    }
    let roots = [root.into()];
    let mut inputs =
        if root.is_dir() { in_folders.find(&roots) } else { Search::default().find(&roots) }?;
    inputs.retain(|input| input.kind != Kind::Skipped);
    inputs.stable_sort_by(|a, b| a.path.cmp(&b.path));
    Ok(inputs)
}

fn complain(findings: &Findings) {
    findings.warnings.iter().for_each(|warning| io::complain(format_args!("warning: {warning}")));
    for failure in &findings.failures {
        failure.faults.iter().for_each(|fault| io::complain(&fault.message));
        if failure.faults.len() == MAX_FAULTS {
            io::complain(format_args!("{}: stopped after {MAX_FAULTS} faults", failure.input));
        }
    }
}
