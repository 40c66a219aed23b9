//! Validating many modules at once. The JSON form of the result is described in docs/formats.md
//! and is versioned: a field may be added, but changing or removing one needs a new [`STAMP`].

use std::fs::File;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::archive::{Entry, Obstacle, Payload, Reader, Unusable, damaged};
use crate::binary::words_from_bytes;
use crate::support::inputs::{Input, Kind};
use crate::support::io::{input_name, read_module_for};
use crate::support::{BUILD, Stamp, Workers};
use crate::{Error, ErrorKind, Validator};

const STAMP: Stamp = Stamp::new("spvopt-validation", 1);

#[derive(Serialize)]
pub struct Findings {
    #[serde(flatten)]
    stamp: Stamp,
    spvopt: &'static str,
    /// How many were looked at, those that could not be read included.
    pub modules: usize,
    pub warnings: Vec<String>,
    /// In the order of the inputs.
    pub failures: Vec<Judged>,
}

#[derive(Serialize)]
pub struct Judged {
    pub input: String,
    pub faults: Vec<Fault>,
}

#[derive(Default, Serialize)]
pub struct Fault {
    kind: &'static str,
    /// All the other fields, worded for a terminal.
    pub message: String,
    rule: Option<String>,
    vuid: Option<String>,
    word: Option<usize>,
    id: Option<u32>,
    instruction: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

impl Fault {
    fn of(input: &str, error: &Error) -> Self {
        let (invalid, source) = (error.fault(), error.source_line());
        Self {
            kind: match error.kind() {
                ErrorKind::Invalid => "invalid",
                ErrorKind::Limit => "limit",
                ErrorKind::Unsupported => "unsupported",
                ErrorKind::Malformed => "unreadable",
                _ => "internal",
            },
            message: format!("{input}: {error}"),
            rule: invalid.map(|invalid| invalid.broken_rule().into()),
            vuid: error.vuid().map(Into::into),
            word: error.word_offset(),
            id: error.id(),
            instruction: invalid.and_then(|invalid| invalid.instruction()).map(Into::into),
            file: source.map(|(file, _)| file.into()),
            line: source.map(|(_, line)| line),
        }
    }
}

impl Judged {
    /// `message` names the input.
    fn unreadable(input: String, message: String) -> Self {
        Self { input, faults: vec![Fault { kind: "unreadable", message, ..Fault::default() }] }
    }

    fn unusable(input: String, cause: impl std::fmt::Display) -> Self {
        let message = format!("{input}: {cause}");
        Self::unreadable(input, message)
    }
}

pub struct Validation<'a> {
    pub validator: &'a Validator,
    /// The most faults to find in one module.
    pub most_faults: usize,
    pub workers: &'a Workers,
}

impl Validation<'_> {
    pub fn run(&self, inputs: &[Input]) -> Findings {
        let warnings = self.validator.warning().into_iter().collect();
        let mut findings =
            Findings { stamp: STAMP, spvopt: BUILD, modules: 0, warnings, failures: Vec::new() };
        // Files go side by side. An archive is taken alone, since its entries fill the threads.
        let is_file = |input: &Input| input.kind != Kind::Archive;
        for run in inputs.chunk_by(|a, b| is_file(a) && is_file(b)) {
            match run {
                [archive] if !is_file(archive) => {
                    if let Err(cause) = self.archive(&archive.path, &mut findings) {
                        findings.add([Judged::unusable(archive.path.display().to_string(), cause)]);
                    }
                }
                files => findings.add(self.workers.map(files.iter(), |file| self.file(&file.path))),
            }
        }
        findings
    }

    fn module(&self, input: String, words: &[u32]) -> Judged {
        let errors = self.validator.check(words, self.most_faults);
        Judged { faults: errors.iter().map(|error| Fault::of(&input, error)).collect(), input }
    }

    fn file(&self, path: &Path) -> Judged {
        let input = input_name(path).display().to_string();
        match read_module_for(path, self.validator.0.target_env) {
            Ok(words) => self.module(input, &words),
            Err(failure) => Judged::unreadable(input, failure.to_string()),
        }
    }

    fn archive(&self, path: &Path, findings: &mut Findings) -> io::Result<()> {
        let mut reader = Reader::new(File::open(path)?)?;
        let name = |label: &str| format!("{}#{label}", path.display());
        loop {
            let (entries, obstacle) = reader.next_window()?;
            let judged = self.workers.map(entries.iter(), |entry| {
                self.entry(entry, name).unwrap_or_else(|cause| {
                    vec![Judged::unusable(name(&entry.header.label()), cause)]
                })
            });
            findings.add(judged.into_iter().flatten());
            let at = reader.position();
            match obstacle {
                None => {}
                Some(Obstacle::End) => return Ok(()),
                Some(Obstacle::CutOff) => {
                    let warning =
                        format!("{}: byte {at}: the last entry is cut off", path.display());
                    findings.warnings.push(warning);
                    return Ok(());
                }
                Some(Obstacle::Garbage) => {
                    let cause = damaged("its header makes no sense, so the rest was not checked");
                    findings.add([Judged::unusable(name(&format!("byte {at}")), cause)]);
                    return Ok(());
                }
                Some(Obstacle::Huge(header)) => {
                    let unread = || Judged::unusable(name(&header.label()), Unusable::TooLarge);
                    findings.add(header.is_module().then(unread));
                    reader.copy(header.entry_size(), &mut io::sink())?;
                }
            }
        }
    }

    fn entry(&self, entry: &Entry, name: impl Fn(&str) -> String) -> Result<Vec<Judged>, Unusable> {
        let judge = |(hash, bytes): (&String, &Vec<u8>)| match words_from_bytes(bytes) {
            Ok(words) => self.module(name(hash), &words),
            Err(cause) => Judged::unusable(name(hash), cause),
        };
        Ok(Payload::of(entry)?.iter().flat_map(|payload| &payload.modules).map(judge).collect())
    }
}

impl Findings {
    fn add(&mut self, judged: impl IntoIterator<Item = Judged>) {
        for module in judged {
            self.modules += 1;
            if !module.faults.is_empty() {
                self.failures.push(module);
            }
        }
    }
}
