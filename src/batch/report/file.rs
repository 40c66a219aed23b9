//! Writing a report as JSON, or as a page that carries the same JSON and draws it.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::Report;
use crate::batch::atomic::{Draft, create_folder, folder_of, remove_abandoned};
use crate::batch::{At, Failure, has_suffix, print_with};

#[derive(Clone)]
pub enum ReportFile {
    Json(PathBuf),
    Html(PathBuf),
    /// JSON on standard output.
    Stream,
}

impl ReportFile {
    pub fn named(path: PathBuf) -> Result<Self, &'static str> {
        if path.as_os_str() == "-" {
            Ok(Self::Stream)
        } else if has_suffix(&path, "json") {
            Ok(Self::Json(path))
        } else if has_suffix(&path, "html") || has_suffix(&path, "htm") {
            Ok(Self::Html(path))
        } else {
            Err("a report is named .json or .html, or is - for JSON on standard output")
        }
    }

    /// Makes its folder and tries it, so that a long run does not end with nowhere to report.
    pub fn prepare(&self) -> Result<(), Failure> {
        let (Self::Json(path) | Self::Html(path)) = self else { return Ok(()) };
        create_folder(folder_of(path)).at(path)?;
        remove_abandoned(folder_of(path));
        Draft::replacing(path).map(drop).at(path)
    }

    pub fn write(&self, report: &Report) -> Result<(), Failure> {
        let (path, write): (_, Writer) = match self {
            Self::Json(path) => (path, write_json),
            Self::Html(path) => (path, write_html),
            Self::Stream => return print_with(|out| buffered(out, report, write_json)),
        };
        let mut draft = Draft::replacing(path).at(path)?;
        buffered(&mut draft.file, report, write).and_then(|()| draft.commit()).at(path)
    }
}

type Output<'a> = BufWriter<&'a mut dyn Write>;
type Writer = fn(&mut Output, &Report) -> io::Result<()>;

fn buffered(out: &mut dyn Write, report: &Report, write: Writer) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out, report)?;
    out.flush()
}

fn write_json(out: &mut Output, report: &Report) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}

fn write_html(out: &mut Output, report: &Report) -> io::Result<()> {
    write!(out, "{}<style>\n{}</style>\n", include_str!("page.html"), include_str!("page.css"))?;
    write!(out, r#"<script type="application/json" id="data">"#)?;
    report.serialize(&mut Serializer::with_formatter(&mut *out, WithoutMarkup))?;
    write!(out, "</script>\n<script type=\"module\">\n{}</script>\n", include_str!("page.js"))
}

/// JSON with no `<` in it, which nothing in a file's name can end or comment out.
struct WithoutMarkup;

impl Formatter for WithoutMarkup {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}
