//! A report as a table for the terminal, or as one page with no script.

use std::fmt::{self, Display, Formatter, Write};

use super::report::Report;
use super::sections::{Row, Section, preamble, sections};

pub fn table(report: &Report) -> String {
    let mut lines = preamble(report);
    for section in sections(report) {
        lines.extend([String::new(), section.title.clone()]);
        let body = aligned(&section).into_iter().chain(section.notes);
        lines.extend(body.map(|line| format!("  {line}")));
    }
    // A file's name must not steer the terminal.
    lines.iter().map(|line| line.replace(char::is_control, "?") + "\n").collect()
}

/// The first column to the left, the others to the right.
fn aligned(section: &Section) -> Vec<String> {
    let rows = section.rows.iter().map(|row| &row.cells);
    let rows: Vec<_> =
        [&section.header].into_iter().chain(rows).filter(|r| !r.is_empty()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let cell = |(column, text): (usize, &String)| match (column, width(column).unwrap_or(0)) {
        (0, width) => format!("{text:<width$}"),
        (_, width) => format!("   {text:>width$}"),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}

pub fn page(report: &Report) -> String {
    Page(report).to_string()
}

struct Page<'a>(&'a Report);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let style = concat!(include_str!("../batch/report/page.css"), include_str!("page.css"));
        writeln!(f, "{}<style>\n{style}</style>", include_str!("page.html"))?;
        writeln!(f, "<main>\n<h1>spvopt bench</h1>")?;
        preamble(self.0).iter().try_for_each(|line| write_note(f, line))?;
        sections(self.0).iter().try_for_each(|section| write_section(f, section))?;
        writeln!(f, "</main>")
    }
}

fn write_section(f: &mut Formatter, section: &Section) -> fmt::Result {
    writeln!(f, "<h2>{}</h2>", Escaped(&section.title))?;
    write!(f, "<div class=\"pair\"><div class=\"wide\"><table>\n<tr>")?;
    section.header.iter().try_for_each(|cell| write!(f, "<th>{}", Escaped(cell)))?;
    for Row { cells, bar, is_bad } in &section.rows {
        f.write_str(if *is_bad { "\n<tr class=\"failed\">" } else { "\n<tr>" })?;
        cells.iter().try_for_each(|cell| write!(f, "<td>{}", Escaped(cell)))?;
        if let Some(percent) = bar.map(|bar| 100.0 * bar) {
            write!(f, r#"<td><svg><rect width="{percent:.1}%" height="100%"/></svg>"#)?;
        }
    }
    writeln!(f, "\n</table></div>")?;
    section.plot.iter().try_for_each(|plot| plot.fmt(f))?;
    writeln!(f, "</div>")?;
    section.notes.iter().try_for_each(|note| write_note(f, note))
}

fn write_note(f: &mut Formatter, note: &str) -> fmt::Result {
    writeln!(f, r#"<p class="quiet">{}</p>"#, Escaped(note))
}

/// Text as the content of an element, in HTML or SVG. Not for attributes.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            _ => f.write_char(character),
        })
    }
}
