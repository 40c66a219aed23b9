//! `spvopt verify`: runs two modules on the same inputs and compares what they do.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::{At, Failure, Outcome, exit_status, io};
use crate::interpret::{Finding, Options, Verdict, parse_constant, verify_stages};
use crate::sort::Sort;
use crate::support::Workers;
use crate::support::inputs::{Input, Kind, Search};
use crate::support::paths::has_suffix;

#[derive(clap::Args)]
pub struct Args {
    /// The original: a module (.spv or .spvasm), or a folder of them
    before: PathBuf,
    /// What must do the same: a module, or a folder with the same relative paths
    after: PathBuf,
    /// The next stage of the pipeline, which is fed the outputs of the one before
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"])]
    then: Vec<PathBuf>,
    /// Also fail if a verdict is inconclusive
    #[arg(long)]
    strict: bool,
    /// How far floats may differ, as a share of their size; 0 compares bits
    #[arg(long, value_name = "X", default_value_t = Options::default().tolerance)]
    #[arg(value_parser = share)]
    tolerance: f64,
    /// The most sets of inputs to try
    #[arg(long, value_name = "N", default_value_t = Options::default().seeds)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    seeds: u32,
    /// The most steps that one invocation of the original may take
    #[arg(long, value_name = "N", default_value_t = Options::default().step_limit)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    step_limit: u64,
    /// Give a specialization constant this value in every module that has it
    #[arg(long, value_name = "ID=VALUE", value_parser = assignment)]
    set: Vec<(u32, String)>,
    /// Also check that source variables show only values that they held in the original
    #[arg(long)]
    debug_values: bool,
    /// Threads to use on folders [default: one per processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("expected 0 or more, below 1")
}

fn assignment(text: &str) -> Result<(u32, String), &'static str> {
    let parse =
        |(id, value): (&str, &str)| Some((id.trim().parse().ok()?, value.trim().to_owned()));
    text.split_once('=').and_then(parse).ok_or("expected a SpecId and a value, such as 3=1.5")
}

impl Args {
    pub fn run(self) -> Outcome {
        if self.before.is_dir() {
            return self.run_on_folders();
        }
        let verdict =
            self.judge(&[&[self.before.clone(), self.after.clone()], &self.then[..]].concat())?;
        io::print(format!("{verdict}\n"))?;
        Ok(exit_status(self.passes(&verdict.finding)))
    }

    fn passes(&self, finding: &Finding) -> bool {
        *finding == Finding::Same || (matches!(finding, Finding::Inconclusive(_)) && !self.strict)
    }

    /// `paths` has the original and the other module of each stage.
    fn judge(&self, paths: &[PathBuf]) -> Result<Verdict, Failure> {
        let modules =
            paths.iter().map(|path| io::read_module(path)).collect::<Result<Vec<_>, _>>()?;
        let stages: Vec<_> = modules.chunks(2).map(|pair| [&pair[0][..], &pair[1][..]]).collect();
        let mut constants = Vec::new();
        for (id, text) in &self.set {
            let parsed = stages.iter().map(|[before, _]| parse_constant(before, *id, text));
            let bits = parsed.reduce(Result::or).transpose().at(&paths[0])?;
            constants.extend(bits.map(|bits| (*id, bits)));
        }
        let options = Options {
            seeds: self.seeds,
            tolerance: self.tolerance,
            step_limit: self.step_limit,
            before_constants: constants.clone(),
            after_constants: constants,
            debug_values: self.debug_values,
        };
        match verify_stages(&stages, &options) {
            Verdict { finding: Finding::Unreadable { module, cause }, .. } => {
                Err(Failure::at(&paths[module], cause))
            }
            verdict => Ok(verdict),
        }
    }

    fn run_on_folders(self) -> Outcome {
        if !self.then.is_empty() {
            return Err(Failure::at(&self.before, "it is a folder, and --then takes only files"));
        }
        if !self.after.is_dir() {
            return Err(Failure::at(&self.after, "it is not a folder, as BEFORE is"));
        }
        let names = modules_under(&self.before, &self.after)?;
        let verdicts = Workers::new(self.jobs)?
            .map(names.iter(), |name| self.judge(&[self.before.join(name), self.after.join(name)]));
        let mut findings = Vec::new();
        for (name, verdict) in names.iter().zip(verdicts) {
            match verdict {
                Ok(verdict) => {
                    io::print(format!("{}: {verdict}\n", name.display()))?;
                    findings.push(verdict.finding);
                }
                Err(failure) => io::complain(failure),
            }
        }
        let count =
            |is_kind: fn(&Finding) -> bool| findings.iter().filter(|it| is_kind(it)).count();
        let failed = names.len() - findings.len();
        io::print(format!(
            "{} same, {} different, {} inconclusive, {failed} failed\n",
            count(|finding| *finding == Finding::Same),
            count(|finding| matches!(finding, Finding::Different(_))),
            count(|finding| matches!(finding, Finding::Inconclusive(_))),
        ))?;
        Ok(exit_status(failed == 0 && findings.iter().all(|finding| self.passes(finding))))
    }
}

/// The relative paths of the modules in a folder, sorted. `after` may lie inside it.
fn modules_under(folder: &Path, after: &Path) -> Result<Vec<PathBuf>, Failure> {
    let is_wanted = |input: &Input| match input.kind {
        Kind::Unreadable(_) => true,
        // The entries of a cache also start as modules do.
        Kind::Module => has_suffix(&input.path, "spv") || after.join(&input.name).exists(),
        _ => has_suffix(&input.path, "spvasm") && input.path.is_file(),
    };
    let inputs = Search { written: vec![after], ..Search::default() }.find(&[folder.into()])?;
    let mut names: Vec<_> = inputs.into_iter().filter(is_wanted).map(|input| input.name).collect();
    names.stable_sort();
    if names.is_empty() {
        return Err(Failure::at(folder, "it holds no .spv or .spvasm file"));
    }
    Ok(names)
}
