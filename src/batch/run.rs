//! Carrying out a plan. No input's failure stops another, and what fails is copied through.

use std::error::Error;
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::archive;
use super::atomic::{Draft, read_sized, write_if_different};
use super::engine::Recipes;
use super::inputs::{Input, Kind};
use super::memo::Memo;
use super::plan::{Destination, Job, Plan};
use super::report::Record;
use super::{Cache, Failure, Ledger, Workers, assemble_for};
use crate::TargetEnv;
use crate::binary::{MAX_WORDS, ReadError, bytes_from_words};

/// What all jobs of a run share.
pub struct Batch<'a> {
    pub destination: Destination<'a>,
    pub recipes: Recipes,
    /// What assembly text is assembled for.
    pub target: Option<TargetEnv>,
    pub cache: Option<Cache>,
    pub workers: &'a Workers,
    pub ledger: &'a Ledger,
    /// Once it is set, no further module starts.
    pub stop: &'a AtomicBool,
}

impl Batch<'_> {
    pub fn run(&self, mut plan: Plan) -> Result<(), Failure> {
        let outputs_are_new = plan.prepare_folders(self.destination)?;
        for input in &plan.others {
            match &input.kind {
                Kind::Unreadable(cause) => self.ledger.enter(blank_record(input).failed(cause)),
                _ => self.ledger.skip(),
            }
        }

        let memo = Memo::default();
        for job in plan.archives.iter().take_while(|_| !self.is_stopping()) {
            if let Err(cause) = archive::optimize(self, &memo, job) {
                self.enter_failure(job, blank_record(&job.input), cause);
            }
        }
        drop(memo);
        plan.gather_equal_modules(self.workers);
        self.workers.map(plan.modules.into_iter(), |job| {
            if !self.is_stopping() {
                self.optimize_file(&job, outputs_are_new);
                self.ledger.advance(job.input.size);
            }
        });

        self.cache.iter().flat_map(Cache::finish).for_each(|warning| self.ledger.warn(warning));
        Ok(())
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn optimize_file(&self, job: &Job, output_is_new: bool) {
        let (started, blank) = (Instant::now(), blank_record(&job.input));
        let module = match read_module(&job.input, self.target) {
            Ok(module) => module,
            Err(cause) => return self.enter_failure(job, blank, cause),
        };
        let answered =
            self.recipes.for_files.answer(&module, job.memo.as_deref(), self.cache.as_ref());
        let record = self.ledger.describe(blank, &module, &answered, started);
        let written = match &answered.0 {
            Err(cause) => return self.enter_failure(job, record, cause),
            Ok(product) if output_is_new => {
                Draft::fresh(&job.output).and_then(|draft| draft.commit_with(&product.bytes))
            }
            Ok(product) => write_if_different(&job.output, &product.bytes),
        };
        self.ledger.enter(match written {
            Ok(()) => record,
            Err(cause) => record.failed(cannot_write(job, &cause)),
        });
    }

    fn enter_failure(&self, job: &Job, record: Record, cause: impl Display) {
        let copied = match (self.destination, &job.input.kind) {
            (Destination::InPlace, _) | (_, Kind::Assembly) => Ok(()),
            // If it cannot be opened, `cause` says so already.
            _ => File::open(&job.input.path).map_or(Ok(()), |mut original| {
                let mut draft = Draft::replacing(&job.output)?;
                io::copy(&mut original, &mut draft.file)?;
                draft.commit_if_different()
            }),
        };
        self.ledger.enter(match copied {
            Ok(()) => record.failed(cause),
            Err(error) => record.failed(format_args!("{cause}; {}", cannot_write(job, &error))),
        });
    }
}

pub fn blank_record(input: &Input) -> Record {
    Record {
        name: input.name.display().to_string(),
        input: input.path.display().to_string(),
        ..Record::default()
    }
}

pub fn cannot_write(job: &Job, cause: &io::Error) -> String {
    format!("cannot write {}: {cause}", job.output.display())
}

fn read_module(input: &Input, target: Option<TargetEnv>) -> Result<Vec<u8>, Box<dyn Error>> {
    if input.size > 4 * MAX_WORDS as u64 {
        return Err(ReadError::TooLarge.into());
    }
    let bytes = read_sized(&input.path, input.size)?;
    Ok(match input.kind {
        Kind::Assembly => bytes_from_words(&assemble_for(&bytes, target)?),
        _ => bytes,
    })
}
