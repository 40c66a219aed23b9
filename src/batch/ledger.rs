//! What became of each module: told as it happens, and kept for the report.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use super::product::Answer;
use super::report::{Record, Report, Source, Status};
use crate::binary::{HEADER_WORDS, MAGIC, has_magic};
use crate::support::console::complain;

const PROGRESS: &str = "{wide_bar} {percent:>3}%  {decimal_bytes_per_sec}  {eta} left";

pub struct Ledger {
    /// Counts bytes of input. It draws only on a terminal.
    progress: ProgressBar,
    /// Without a report to write, only totals are kept and instructions are not counted.
    is_detailed: bool,
    report: Mutex<Report>,
}

impl Ledger {
    pub fn new(input_bytes: u64, shows_progress: bool, is_detailed: bool) -> Self {
        let progress =
            if shows_progress { ProgressBar::new(input_bytes) } else { ProgressBar::hidden() };
        progress.set_style(ProgressStyle::with_template(PROGRESS).expect("the template is valid"));
        Self { progress, is_detailed, report: Mutex::default() }
    }

    pub fn advance(&self, input_bytes: u64) {
        self.progress.inc(input_bytes);
    }

    /// Fills in a blank record from the engine's answer for `module`.
    pub fn describe(
        &self,
        blank: Record,
        module: &[u8],
        (answer, source): &(Answer, Source),
        started: Instant,
    ) -> Record {
        let result = answer.as_ref().map_or(module, |product| &product.bytes);
        let count = |module| if self.is_detailed { count_instructions(module) } else { 0 };
        Record {
            status: match answer {
                Err(_) => Status::Failed,
                Ok(_) if result == module => Status::Unchanged,
                Ok(_) => Status::Optimized,
            },
            source: *source,
            microseconds: started.elapsed().as_micros() as u64,
            bytes_before: module.len() as u64,
            bytes_after: result.len() as u64,
            instructions_before: count(module),
            instructions_after: count(result),
            warnings: answer.as_ref().map_or(Vec::new(), |product| product.warnings.clone()),
            error: answer.as_ref().err().cloned(),
            ..blank
        }
    }

    pub fn enter(&self, record: Record) {
        for warning in &record.warnings {
            self.say(format_args!("{}: warning: {warning}", record.input));
        }
        if let Some(error) = &record.error {
            self.say(format_args!("{}: {error}", record.input));
        }
        self.edit(|report| {
            report.totals.count(&record);
            if self.is_detailed {
                report.modules.push(record);
            }
        });
    }

    pub fn skip(&self) {
        self.edit(|report| report.totals.skipped += 1);
    }

    /// A warning that is about no one module.
    pub fn warn(&self, warning: String) {
        self.say(format_args!("warning: {warning}"));
        self.edit(|report| report.warnings.push(warning));
    }

    pub fn close(self) -> Report {
        self.progress.finish_and_clear();
        let mut report = self.report.into_inner().expect("no holder panics");
        report.sort();
        report
    }

    fn say(&self, message: impl Display) {
        self.progress.suspend(|| complain(message));
    }

    fn edit(&self, edit: impl FnOnce(&mut Report)) {
        edit(&mut self.report.lock().expect("no holder panics"));
    }
}

/// Goes by lengths alone, so it also counts opcodes that are unknown.
fn count_instructions(module: &[u8]) -> u64 {
    if !has_magic(module) {
        return 0;
    }
    let is_little_endian = module.starts_with(&MAGIC.to_le_bytes());
    let decode = if is_little_endian { u32::from_le_bytes } else { u32::from_be_bytes };
    let words = module.as_chunks().0;
    let (mut at, mut count) = (HEADER_WORDS, 0);
    while let Some(length @ 1..) = words.get(at).map(|&word| decode(word) >> 16) {
        at += length as usize;
        count += 1;
    }
    count
}
