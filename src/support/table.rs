//! A titled table, worded once for both the terminal and a page.

use maud::{Markup, Render, html};

#[derive(Default)]
pub struct Section {
    pub title: String,
    /// Empty for a table that needs none.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    /// Stands beside the table on a page.
    pub plot: Option<Markup>,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<String>,
    /// How much of each bar to draw beside it, from 0 to 1. They lie one above the other.
    pub bars: Vec<f64>,
    pub is_bad: bool,
}

macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { Row { cells: cells![$($cell),*], ..Row::default() } };
}

pub(crate) use {cells, row};

/// The growth in per cent, where there is one.
pub fn change(before: f64, after: f64) -> String {
    let differs = before > 0.0 && after != before;
    if differs { format!("{:+.1}%", 100.0 * (after / before - 1.0)) } else { String::new() }
}

/// The lines of `preamble`, and then the sections, for a terminal.
pub fn text(mut preamble: Vec<String>, sections: Vec<Section>) -> String {
    for section in sections {
        preamble.extend([String::new(), section.title.clone()]);
        let body = section.aligned().into_iter().chain(section.notes);
        preamble.extend(body.map(|line| format!("  {}", line.trim_end())));
    }
    // A name must not steer the terminal.
    preamble.iter().map(|line| line.replace(char::is_control, "?") + "\n").collect()
}

impl Section {
    /// The first column to the left, the others to the right.
    fn aligned(&self) -> Vec<String> {
        let rows = self.rows.iter().map(|row| &row.cells);
        let rows: Vec<_> =
            [&self.header].into_iter().chain(rows).filter(|r| !r.is_empty()).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..rows.first().map_or(0, |row| row.len())).flat_map(width).collect();
        let cell = |(column, text): (usize, &String)| match (column, widths[column]) {
            (0, width) => format!("{text:<width$}"),
            (_, width) => format!("   {text:>width$}"),
        };
        rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
    }
}

impl Render for Section {
    fn render(&self) -> Markup {
        let has_bars = self.rows.iter().any(|row| !row.bars.is_empty());
        html! {
            section {
                h2 { (self.title) }
                div .pair {
                    div .wide .long {
                        table {
                            @if !self.header.is_empty() {
                                tr { @for cell in &self.header { th { (cell) } } @if has_bars { th {} } }
                            }
                            @for row in &self.rows { (row) }
                        }
                    }
                    @if let Some(plot) = &self.plot { (plot) }
                }
                @for note in &self.notes { p .quiet { (note) } }
            }
        }
    }
}

impl Render for Row {
    fn render(&self) -> Markup {
        html! {
            tr .failed[self.is_bad] {
                @for cell in &self.cells { td { (cell) } }
                @if !self.bars.is_empty() {
                    td .bars {
                        @for bar in &self.bars { i style=(format!("width: {:.1}%", 100.0 * bar)) {} }
                    }
                }
            }
        }
    }
}
