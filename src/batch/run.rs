//! Carrying out a plan. No input's failure stops another, and what fails is copied through.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::time::Instant;

use super::cache::Cache;
use super::context::Batch;
use super::memo::Memo;
use super::plan::{Job, Plan};
use super::report::Record;
use super::rewrite::rewrite_file;
use crate::support::Failure;
use crate::support::atomic::{AtomicFile, write_if_different};
use crate::support::inputs::Kind;

impl Batch<'_> {
    pub fn run(&self, mut plan: Plan) -> Result<(), Failure> {
        let outputs_are_new = plan.prepare_folders()?;
        for input in &plan.others {
            match &input.kind {
                Kind::Unreadable(cause) => self.ledger.enter(Record::blank(input).failed(cause)),
                _ => self.ledger.skip(),
            }
        }

        let memo = Memo::default();
        for job in plan.archives.iter().take_while(|_| !self.is_stopping()) {
            if let Err(cause) = rewrite_file(self, &memo, job) {
                self.enter_failure(job, Record::blank(&job.input), cause);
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

    fn optimize_file(&self, job: &Job, output_is_new: bool) {
        let (started, blank) = (Instant::now(), Record::blank(&job.input));
        let module = match job.input.read(self.target) {
            Ok(module) => module,
            Err(cause) => return self.enter_failure(job, blank, cause),
        };
        let answered =
            self.engines.for_files.answer(&module, job.memo.as_deref(), self.cache.as_ref());
        let record = self.ledger.describe(blank, &module, &answered, started);
        let written = match &answered.0 {
            Err(cause) => return self.enter_failure(job, record, cause),
            Ok(product) if output_is_new => {
                AtomicFile::fresh(&job.output).and_then(|output| output.commit_with(&product.bytes))
            }
            Ok(product) => write_if_different(&job.output, &product.bytes),
        };
        self.ledger.enter(match written {
            Ok(()) => record,
            Err(cause) => record.failed(job.cannot_write(&cause)),
        });
    }

    fn enter_failure(&self, job: &Job, record: Record, cause: impl Display) {
        let copied = match job.input.kind {
            _ if job.is_in_place => Ok(()),
            Kind::Assembly => Ok(()),
            // If it cannot be opened, `cause` says so already.
            _ => File::open(&job.input.path).map_or(Ok(()), |mut original| {
                let mut output = AtomicFile::replacing(&job.output)?;
                io::copy(&mut original, &mut output.file)?;
                output.commit_if_different()
            }),
        };
        self.ledger.enter(match copied {
            Ok(()) => record.failed(cause),
            Err(error) => record.failed(format_args!("{cause}; {}", job.cannot_write(&error))),
        });
    }
}
