//! Rewriting a Fossilize archive: its modules are optimized under their old hashes, and every
//! other byte is copied.
//!
//! An archive is streamed in windows of entries. The modules of a window are optimized side by
//! side, and its entries are written in their old order, so the output does not depend on threads.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek, Write};
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::archive::{Entry, Obstacle, Payload, Reader, Unusable, damaged};
use super::context::Batch;
use super::engine::Engines;
use super::ledger::Ledger;
use super::memo::Memo;
use super::plan::Job;
use super::report::{Record, Report, Status};
use crate::Optimizer;
use crate::sort::Sort;
use crate::support::Workers;
use crate::support::atomic::AtomicFile;
use crate::support::inputs::{Input, Kind};

/// Writes the optimized archive, or on an error or an interruption nothing.
pub fn rewrite_file(batch: &Batch, memo: &Memo, job: &Job) -> io::Result<()> {
    let reader = Reader::new(File::open(&job.input.path)?)?;
    let rewriter = Rewriter { batch, memo, job };
    let unwritable = |cause| rewriter.unwritable(cause);
    let output = AtomicFile::replacing(&job.output).map_err(unwritable)?;
    rewriter.run(reader, &mut BufWriter::with_capacity(1 << 16, &output.file))?;
    if batch.is_stopping() { Ok(()) } else { output.commit_if_different().map_err(unwritable) }
}

/// Does the same on one thread and without files, for the fuzzer.
pub fn rewrite_in_memory(archive: &[u8], optimizer: Optimizer) -> io::Result<(Vec<u8>, Report)> {
    let workers = &Workers::SERIAL;
    let engines = Engines::new(optimizer, workers).map_err(io::Error::other)?;
    let (ledger, stop) = (Ledger::new(0, false, false), &AtomicBool::new(false));
    let batch = &Batch { engines, target: None, cache: None, workers, ledger: &ledger, stop };
    let input = Input { path: "in".into(), name: "in".into(), size: 0, kind: Kind::Archive };
    let job = &Job { input, output: "out".into(), is_in_place: false, checksum: None, memo: None };
    let (reader, mut output) = (Reader::new(Cursor::new(archive))?, Vec::new());
    Rewriter { batch, memo: &Memo::default(), job }.run(reader, &mut output)?;
    Ok((output, ledger.close()))
}

struct Rewriter<'a> {
    batch: &'a Batch<'a>,
    memo: &'a Memo,
    job: &'a Job,
}

impl Rewriter<'_> {
    fn run(&self, mut reader: Reader<impl Read + Seek>, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&reader.file_header)?;
        while !self.batch.is_stopping() {
            let (entries, obstacle) = reader.next_window()?;
            for (entry, replacement) in entries.iter().zip(self.rewrite_all(&entries)) {
                let entry = replacement.as_ref().unwrap_or(entry);
                entry.write(output).map_err(|cause| self.unwritable(cause))?;
            }
            match obstacle {
                Some(Obstacle::End) => break,
                Some(obstacle) => self.pass(obstacle, &mut reader, output)?,
                None => {}
            }
        }
        output.flush().map_err(|cause| self.unwritable(cause))
    }

    /// What replaces each entry, if anything. The largest start first.
    fn rewrite_all(&self, entries: &[Entry]) -> Vec<Option<Entry>> {
        let mut order: Vec<_> = (0..entries.len()).collect();
        order.stable_sort_by_key(|&index| Reverse(entries[index].stored.len()));
        let mut rewritten = self.batch.workers.map(order.into_iter(), |index| {
            let entry = &entries[index];
            let replacement = self.rewrite(entry).unwrap_or_else(|cause| {
                self.batch.ledger.enter(self.record(&entry.header.label()).failed(cause));
                None
            });
            self.batch.ledger.advance(entry.header.entry_size());
            (index, replacement)
        });
        rewritten.stable_sort_by_key(|&(index, _)| index);
        rewritten.into_iter().map(|(_, replacement)| replacement).collect()
    }

    fn rewrite(&self, entry: &Entry) -> Result<Option<Entry>, Unusable> {
        if self.batch.is_stopping() {
            return Ok(None);
        }
        let Some(mut payload) = Payload::of(entry)? else { return Ok(None) };
        let Batch { engines, cache, ledger, .. } = self.batch;
        let mut is_changed = false;
        for (hash, module) in &mut payload.modules {
            let started = Instant::now();
            let answered = engines.for_archives.answer(module, Some(self.memo), cache.as_ref());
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
        reader: &mut Reader<impl Read + Seek>,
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
        let mut record = Record::blank(&self.job.input);
        for name in [&mut record.name, &mut record.input] {
            name.extend(["#", label]);
        }
        record
    }

    fn unwritable(&self, cause: io::Error) -> io::Error {
        io::Error::other(self.job.cannot_write(&cause))
    }
}
