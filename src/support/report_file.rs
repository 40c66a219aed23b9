//! Where a report goes, and in which form.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use maud::Markup;
use serde::Serialize;

use super::atomic::{AtomicFile, create_folder, remove_abandoned, write_atomically};
use super::console::print_with;
use super::failure::{At, Failure};
use super::paths::{folder_of, has_suffix, is_stream};

/// A report, which has a JSON form and a page.
pub trait Document: Serialize {
    fn page(&self) -> Markup;
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReportFile {
    Json(PathBuf),
    Html(PathBuf),
    /// JSON on standard output.
    Stream,
}

impl ReportFile {
    pub fn named(path: PathBuf) -> Result<Self, &'static str> {
        if is_stream(&path) {
            Ok(Self::Stream)
        } else if has_suffix(&path, "json") {
            Ok(Self::Json(path))
        } else if has_suffix(&path, "html") || has_suffix(&path, "htm") {
            Ok(Self::Html(path))
        } else {
            Err("a report is named .json or .html, or is - for JSON on standard output")
        }
    }

    fn path(&self) -> Option<&Path> {
        match self {
            Self::Json(path) | Self::Html(path) => Some(path),
            Self::Stream => None,
        }
    }

    /// The files that are written. One that was named twice counts once.
    pub fn paths(files: &[Self]) -> BTreeSet<&Path> {
        files.iter().filter_map(Self::path).collect()
    }

    /// Makes its folder and tries it, so that a long run does not end with nowhere to report.
    pub fn prepare(&self) -> Result<(), Failure> {
        let Some(path) = self.path() else { return Ok(()) };
        create_folder(folder_of(path)).at(path)?;
        remove_abandoned(folder_of(path));
        AtomicFile::replacing(path).map(drop).at(path)
    }

    pub fn write(&self, report: &impl Document) -> Result<(), Failure> {
        match self {
            Self::Json(path) => {
                let mut output = AtomicFile::replacing(path).at(path)?;
                write_json(&mut output.file, report).and_then(|()| output.commit()).at(path)
            }
            Self::Html(path) => write_atomically(path, report.page().0.as_bytes()).at(path),
            Self::Stream => print_json(report),
        }
    }
}

pub fn print_json(report: &impl Serialize) -> Result<(), Failure> {
    print_with(|out| write_json(out, report))
}

fn write_json(out: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, report)?;
    writeln!(out)?;
    out.flush()
}
