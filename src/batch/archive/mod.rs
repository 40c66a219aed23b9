//! Fossilize archives: their modules are optimized under their old hashes, and every other byte
//! is copied.
//!
//! An archive is streamed in windows of entries. The modules of a window are optimized side by
//! side, and its entries are written in their old order, so the output does not depend on threads.

mod entry;
mod payload;
mod reader;

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::time::Instant;

use self::entry::Entry;
use self::payload::Payload;
pub use self::reader::has_magic;
use self::reader::{Obstacle, Reader};
use super::Batch;
use super::atomic::Draft;
use super::memo::Memo;
use super::plan::Job;
use super::report::{Record, Status};
use super::run::{blank_record, cannot_write};

/// The most that an entry may hold, stored or decompressed, and the most that its modules may.
const MAX_PAYLOAD_BYTES: u32 = 64 << 20;

/// Why an entry is copied as it is.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Unusable {
    #[error("the entry is damaged: {0}")]
    Damaged(String),
    #[error("the entry is larger than the limit of {} MiB", MAX_PAYLOAD_BYTES >> 20)]
    TooLarge,
    #[error("the entry has version {0}; 5 and 6 are supported")]
    Version(u64),
}

fn damaged(how: impl ToString) -> Unusable {
    Unusable::Damaged(how.to_string())
}

/// Writes the optimized archive, or on an error or an interruption nothing.
pub fn optimize(batch: &Batch, memo: &Memo, job: &Job) -> io::Result<()> {
    let mut reader = Reader::new(File::open(&job.input.path)?)?;
    let rewriter = Rewriter { batch, memo, job };
    let draft = Draft::replacing(&job.output).map_err(|cause| rewriter.unwritable(cause))?;
    let mut output = BufWriter::with_capacity(1 << 16, &draft.file);
    output.write_all(&reader.file_header)?;
    loop {
        let (entries, obstacle) = reader.next_window()?;
        let replacements = rewriter.rewrite_all(&entries);
        if batch.is_stopping() {
            return Ok(());
        }
        for (entry, replacement) in entries.iter().zip(&replacements) {
            let entry = replacement.as_ref().unwrap_or(entry);
            entry.write(&mut output).map_err(|cause| rewriter.unwritable(cause))?;
        }
        match obstacle {
            Some(Obstacle::End) => break,
            Some(obstacle) => rewriter.pass(obstacle, &mut reader, &mut output)?,
            None => {}
        }
    }
    let flushed = output.into_inner().map(drop).map_err(io::Error::from);
    flushed.and_then(|()| draft.commit_if_different()).map_err(|cause| rewriter.unwritable(cause))
}

struct Rewriter<'a> {
    batch: &'a Batch<'a>,
    memo: &'a Memo,
    job: &'a Job,
}

impl Rewriter<'_> {
    /// What replaces each entry, if anything. The largest start first.
    fn rewrite_all(&self, entries: &[Entry]) -> Vec<Option<Entry>> {
        let mut order: Vec<_> = (0..entries.len()).collect();
        order.sort_by_key(|&index| Reverse(entries[index].stored.len()));
        let mut rewritten = self.batch.workers.map(order.into_iter(), |index| {
            let entry = &entries[index];
            let replacement = self.rewrite(entry).unwrap_or_else(|cause| {
                self.batch.ledger.enter(self.record(&entry.header.label()).failed(cause));
                None
            });
            self.batch.ledger.advance(entry.header.entry_size());
            (index, replacement)
        });
        rewritten.sort_unstable_by_key(|&(index, _)| index);
        rewritten.into_iter().map(|(_, replacement)| replacement).collect()
    }

    fn rewrite(&self, entry: &Entry) -> Result<Option<Entry>, Unusable> {
        if self.batch.is_stopping() {
            return Ok(None);
        }
        entry.check()?;
        // Side files, such as whitelists, name modules by entries with nothing in them.
        if !entry.header.is_module() || entry.header.size() == 0 {
            return Ok(None);
        }
        let mut payload = Payload::parse(&entry.decompress()?)?;
        let Batch { recipes, cache, ledger, .. } = self.batch;
        let mut is_changed = false;
        for (hash, module) in &mut payload.modules {
            let started = Instant::now();
            let answered = recipes.for_archives.answer(module, Some(self.memo), cache.as_ref());
            let record = ledger.describe(self.record(hash), module, &answered, started);
            if let (Status::Optimized, Ok(product)) = (record.status, answered.0) {
                module.clone_from(&product.bytes);
                is_changed = true;
            }
            ledger.enter(record);
        }
        Ok(is_changed.then(|| entry.with_payload(payload.into_bytes())))
    }

    /// Deals with what the reader would not load.
    fn pass(
        &self,
        obstacle: Obstacle,
        reader: &mut Reader,
        output: &mut impl Write,
    ) -> io::Result<()> {
        let ledger = self.batch.ledger;
        let (at, rest) = (reader.position(), reader.remaining());
        let length = match obstacle {
            Obstacle::End => 0,
            Obstacle::CutOff => {
                ledger.warn(format!(
                    "{}: byte {at}: the last entry is cut off; its {rest} bytes were dropped",
                    self.job.input.path.display()
                ));
                return reader.copy(rest, &mut io::sink());
            }
            Obstacle::Huge(header) => {
                if header.is_module() {
                    ledger.enter(self.record(&header.label()).failed(Unusable::TooLarge));
                }
                header.entry_size()
            }
            Obstacle::Garbage => {
                let how = format!("its header makes no sense; the last {rest} bytes were copied");
                ledger.enter(self.record(&format!("byte {at}")).failed(damaged(how)));
                rest
            }
        };
        ledger.advance(length);
        reader.copy(length, output)
    }

    fn record(&self, label: &str) -> Record {
        let mut record = blank_record(&self.job.input);
        for name in [&mut record.name, &mut record.input] {
            name.extend(["#", label]);
        }
        record
    }

    fn unwritable(&self, cause: io::Error) -> io::Error {
        io::Error::other(cannot_write(self.job, &cause))
    }
}
