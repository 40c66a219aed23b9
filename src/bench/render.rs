//! A report as a table for the terminal, or as one page with no script.

use maud::{Markup, Render, html};

use super::report::Report;
use super::sections::{Row, Section, preamble, sections};
use crate::support::Document;
use crate::support::page::page;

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

impl Document for Report {
    fn page(&self) -> Markup {
        let main = html! {
            @for line in preamble(self) { p .quiet { (line) } }
            @for section in sections(self) { (section) }
        };
        page("spvopt bench", include_str!("page.css"), main, None)
    }
}

impl Render for Section {
    fn render(&self) -> Markup {
        html! {
            h2 { (self.title) }
            div .pair {
                div .wide {
                    table {
                        tr { @for cell in &self.header { th { (cell) } } }
                        @for row in &self.rows { (row) }
                    }
                }
                @if let Some(plot) = &self.plot { (plot) }
            }
            @for note in &self.notes { p .quiet { (note) } }
        }
    }
}

impl Render for Row {
    fn render(&self) -> Markup {
        html! {
            tr .failed[self.is_bad] {
                @for cell in &self.cells { td { (cell) } }
                @if let Some(bar) = self.bar {
                    td { svg { rect width=(format!("{:.1}%", 100.0 * bar)) height="100%" {} } }
                }
            }
        }
    }
}
