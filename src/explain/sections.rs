//! A report in words, which the text and the page both show.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indicatif::HumanCount;

use super::accesses::Traffic;
use super::figures::Figures;
use super::remarks::Remark;
use super::report::Report;
use crate::sort::Sort;
use crate::support::table::{self, Row, Section, cells, change, row};

/// How many rows of a long list are shown, unless all are asked for.
const SHORT_LIST: usize = 10;

/// A figure with its name, before and after.
pub type Pair = (String, [u64; 2]);

pub fn text(report: &Report, shows_all: bool) -> String {
    let most = if shows_all { usize::MAX } else { SHORT_LIST };
    let mut summary = comparison("Summary", headline(report));
    summary.notes.extend(peak(report));
    let mut sections = vec![summary];
    sections.extend(tables(report, most));
    sections.push(remarks(&report.remarks, most));
    table::text(vec![preamble(report)], sections)
}

pub fn preamble(report: &Report) -> String {
    format!("{}, with {}", report.input, report.flags.join(" "))
}

pub fn headline(report: &Report) -> Vec<Pair> {
    let pair = |name: &str, of: fn(&Figures) -> u64| (name.to_owned(), report.both(&of));
    vec![
        pair("instructions", |it| it.instructions),
        pair("bytes", |it| it.bytes),
        pair("registers, estimated", |it| it.registers),
        pair("branches", |it| it.branches),
        pair("branches that may diverge", |it| it.divergent_branches),
    ]
}

pub fn peak(report: &Report) -> Option<String> {
    report.after.peak.as_ref().map(|line| format!("The most registers are needed at {line}."))
}

/// Those that have any rows. A long list is cut to its `most` largest.
pub fn tables(report: &Report, most: usize) -> Vec<Section> {
    let mut tables = vec![
        comparison("Instructions", mix(report)),
        comparison("Accesses to images and memory", accesses(report)),
        cut(functions("Functions before", &report.before), most),
        cut(functions("Functions after", &report.after), most),
        cut(comparison("Instructions by source line", lines(report)), most),
        cut(removed(report), most),
    ];
    tables.retain(|table| !table.rows.is_empty());
    tables
}

impl Report {
    fn both(&self, of: &dyn Fn(&Figures) -> u64) -> [u64; 2] {
        [of(&self.before), of(&self.after)]
    }
}

fn comparison(title: &str, pairs: Vec<Pair>) -> Section {
    let largest = pairs.iter().flat_map(|(_, pair)| *pair).fold(1, u64::max) as f64;
    let line = |(name, [before, after]): Pair| Row {
        bars: vec![before as f64 / largest, after as f64 / largest],
        ..row![name, HumanCount(before), HumanCount(after), change(before as f64, after as f64)]
    };
    Section {
        title: title.into(),
        header: cells!["", "before", "after", "change"],
        rows: pairs.into_iter().map(line).collect(),
        ..Section::default()
    }
}

fn cut(mut section: Section, most: usize) -> Section {
    section.notes.extend(more(section.rows.len(), most));
    section.rows.truncate(most);
    section
}

fn more(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("… and {} more, which --all shows", count - shown))
}

fn mix(report: &Report) -> Vec<Pair> {
    let categories: BTreeSet<_> = report.before.mix.keys().chain(report.after.mix.keys()).collect();
    let counts = |category| report.both(&|it| it.mix.get(category).copied().unwrap_or(0));
    categories.into_iter().map(|category| (category.label().into(), counts(category))).collect()
}

fn accesses(report: &Report) -> Vec<Pair> {
    let sides = [&report.before.accesses, &report.after.accesses];
    let mut pairs = Vec::new();
    for kind in sides.iter().flat_map(|it| it.images.keys()).collect::<BTreeSet<_>>() {
        let counts = sides.map(|it| it.images.get(kind).copied().unwrap_or(0));
        pairs.push((format!("image {kind}"), counts));
    }
    for kind in sides.iter().flat_map(|it| it.memory.keys()).collect::<BTreeSet<_>>() {
        let traffic: [Traffic; 2] =
            sides.map(|it| it.memory.get(kind).copied().unwrap_or_default());
        pairs.push((format!("{kind} loads"), traffic.map(|it| it.loads)));
        pairs.push((format!("{kind} stores"), traffic.map(|it| it.stores)));
        pairs.push((format!("{kind} atomics"), traffic.map(|it| it.atomics)));
    }
    pairs.retain(|(_, counts)| *counts != [0, 0]);
    pairs
}

fn functions(title: &str, figures: &Figures) -> Section {
    let largest = figures.functions.iter().map(|it| it.instructions).fold(1, u64::max) as f64;
    let rows = figures.functions.iter().map(|it| Row {
        bars: vec![it.instructions as f64 / largest],
        ..row![it.name, HumanCount(it.instructions)]
    });
    let header = cells!["", "instructions"];
    Section { title: title.into(), header, rows: rows.collect(), ..Section::default() }
}

fn lines(report: &Report) -> Vec<Pair> {
    let lines: BTreeSet<_> = report.before.lines.keys().chain(report.after.lines.keys()).collect();
    let pair = |line| (format!("{line}"), report.both(&|it| it.of_line(line).instructions));
    let mut pairs: Vec<Pair> = lines.into_iter().map(pair).collect();
    pairs.stable_sort_by_key(|&(_, [before, after])| Reverse((after, before)));
    pairs
}

fn removed(report: &Report) -> Section {
    let rows = report.removed.iter();
    let rows = rows.map(|it| row![it.name.as_deref().unwrap_or("(no name)"), it.kind, it.slot]);
    Section { title: "Resources removed".into(), rows: rows.collect(), ..Section::default() }
}

/// As a compiler prints them, so that an editor can jump to the place.
fn remarks(remarks: &[Remark], most: usize) -> Section {
    let mut notes = Vec::new();
    for of_kind in remarks.chunk_by(|a, b| a.kind == b.kind) {
        for remark in of_kind.iter().take(most) {
            notes.push(format!("{}: {}{}", remark.location(), remark.message, remark.repeats()));
            notes.push(format!("    {}", remark.cause));
        }
        notes.extend(more(of_kind.len(), most));
    }
    notes.extend(remarks.is_empty().then(|| NO_REMARKS.to_owned()));
    Section { title: "Left undone".into(), notes, ..Section::default() }
}

pub const NO_REMARKS: &str = "No remarks.";

impl Remark {
    pub(super) fn location(&self) -> String {
        self.place.as_ref().map_or_else(|| format!("in {}", self.function), ToString::to_string)
    }

    pub(super) fn repeats(&self) -> String {
        let count = self.words.len();
        if count > 1 { format!(" ({count} times)") } else { String::new() }
    }
}
