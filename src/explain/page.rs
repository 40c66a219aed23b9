//! A report as one page, with the source beside the code.
//!
//! All of it is written here. The script only ties a line of source to its instructions, by the
//! number in their `data-line`.

use indicatif::HumanCount;
use maud::{Markup, PreEscaped, html};

use super::listing::Listing;
use super::remarks::Remark;
use super::report::Report;
use super::sections::{NO_REMARKS, headline, peak, preamble, tables};
use super::source::{Line, Source};
use crate::hash::{HashMap, HashSet};
use crate::support::Document;
use crate::support::page::page;
use crate::support::table::change;
use crate::text::instruction_texts;

impl Document for Report {
    fn page(&self) -> Markup {
        let main = html! {
            p .quiet { (preamble(self)) }
            @for warning in &self.warnings { p .failed { "Warning: " (warning) } }
            (cards(self))
            @if let Some(peak) = peak(self) { p .quiet { (peak) } }
            (Panes::of(self).render())
            div .tables { @for table in tables(self, usize::MAX) { (table) } }
        };
        let script = html! { script type="module" { (PreEscaped(include_str!("page.js"))) } };
        page("spvopt explain", include_str!("page.css"), main, Some(script))
    }
}

fn cards(report: &Report) -> Markup {
    html! {
        dl .cards {
            @for (name, [before, after]) in headline(report) {
                div {
                    dt { (name) }
                    dd { (HumanCount(after)) }
                    dd .quiet {
                        @if before == after { "as before" } @else {
                            (change(before as f64, after as f64)) " from " (HumanCount(before))
                        }
                    }
                }
            }
        }
    }
}

/// Shows what stands between backticks as code.
fn message(remark: &Remark) -> Markup {
    let text = format!("{}{}: {}", remark.message, remark.repeats(), remark.cause);
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

struct Panes<'a> {
    report: &'a Report,
    /// A number for each line that has any code.
    keys: HashMap<&'a Line, usize>,
    /// The most instructions that a line has afterwards.
    largest_line: u64,
    remarks_by_line: HashMap<&'a Line, Vec<&'a Remark>>,
    remarks_by_word: HashMap<usize, Vec<&'a Remark>>,
}

impl<'a> Panes<'a> {
    fn of(report: &'a Report) -> Self {
        let keys = report.before.lines.keys().chain(report.after.lines.keys()).zip(0..).collect();
        let largest_line = report.after.lines.values().map(|it| it.instructions).fold(1, u64::max);
        let (remarks_by_line, remarks_by_word) = Default::default();
        let mut panes = Self { report, keys, largest_line, remarks_by_line, remarks_by_word };
        for remark in &report.remarks {
            if let Some(line) = &remark.place {
                panes.remarks_by_line.entry(line).or_default().push(remark);
            }
            for &word in &remark.words {
                panes.remarks_by_word.entry(word).or_default().push(remark);
            }
        }
        panes
    }

    fn render(&self) -> Markup {
        let [before, after] = &self.report.listings;
        // A module may embed a file twice, for `OpLine` and for `DebugLine`.
        let mut seen = HashSet::default();
        let sources = before.sources.iter().filter(|it| seen.insert((&it.file, &it.text)));
        let sources: Vec<Markup> = sources.filter_map(|source| self.source(source)).collect();
        html! {
            h2 { "Left undone " span .quiet { "(" (self.report.remarks.len()) ")" } }
            (self.remarks())
            header .switch {
                h2 { @if sources.is_empty() { "Code" } @else { "Source and code" } }
                span .quiet {
                    @if sources.is_empty() {
                        "No source is embedded for this code. Compile with -g to see it here."
                    } @else {
                        "Click a line or an instruction to see what belongs to it."
                    }
                }
                label { input #show-before type="radio" name="side"; " before" }
                label { input #show-after type="radio" name="side" checked; " after" }
            }
            div .panes {
                @if !sources.is_empty() { div #source .pane tabindex="0" { @for it in sources { (it) } } }
                div #before .pane tabindex="0" { (self.code(before, false)) }
                div #after .pane tabindex="0" { (self.code(after, true)) }
            }
        }
    }

    fn remarks(&self) -> Markup {
        html! {
            @if self.report.remarks.is_empty() { p .quiet { (NO_REMARKS) } }
            div #remarks {
                @for remark in &self.report.remarks {
                    div {
                        a href=[remark.words.first().map(|word| format!("#w{word}"))] { (remark.location()) }
                        span { (message(remark)) }
                    }
                }
            }
        }
    }

    /// `None` for a file that no instruction comes from.
    fn source(&self, source: &Source) -> Option<Markup> {
        let Report { before, after, .. } = self.report;
        let rows = source.rows();
        rows.iter().find(|(line, _)| self.keys.contains_key(line))?;
        let heat = |count| format!("--heat: {}%", 100 * count / self.largest_line);
        let mut remarked = HashSet::default();
        Some(html! {
            h3 { span { "before" } span { "after" } bdi { (source.file) } }
            @for (line, text) in &rows {
                @let (key, now) = (self.keys.get(line), after.of_line(line));
                div data-line=[key] {
                    span { @if key.is_some() { (before.of_line(line).instructions) } }
                    span style=[key.map(|_| heat(now.instructions))] {
                        @if key.is_some() { (now.instructions) }
                    }
                    i { (line.line) }
                    code { (text) }
                    @if now.divergent_branches > 0 { b { "may diverge" } }
                }
                @let remarks = self.remarks_by_line.get(line).filter(|_| remarked.insert(line));
                @for remark in remarks.into_iter().flatten() { p { (message(remark)) } }
            }
        })
    }

    fn code(&self, listing: &Listing, is_optimized: bool) -> Markup {
        /// The browser lays out only the runs of instructions that are in view.
        const RUN: usize = 200;
        let texts = instruction_texts(&listing.words);
        let text = |at| texts.get(&at).map_or("", String::as_str);
        let remarks_on = |at| self.remarks_by_word.get(&at).filter(|_| is_optimized);
        let key = |line: &Line| self.keys.get(line).copied();
        html! {
            @for body in &listing.functions {
                h3 { bdi title=(text(body.at)) { (listing.name_or_id(body.id)) } }
                @for run in body.code.chunks(RUN) {
                    section style=(format!("--rows: {}", run.len())) {
                        @for code in run {
                            @let (remarks, key) = (remarks_on(code.at), code.line.as_ref().and_then(key));
                            div .label[code.is_label] id=[remarks.map(|_| format!("w{}", code.at))] data-line=[key] {
                                i { @if let Some(line) = &code.line { (line.line) } }
                                code class=[code.category.style()] { (text(code.at)) }
                            }
                            @for remark in remarks.into_iter().flatten() { p { (message(remark)) } }
                        }
                    }
                }
            }
        }
    }
}
