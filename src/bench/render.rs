//! A report as a table for the terminal, or as one page with no script.

use maud::{Markup, html};

use super::against;
use super::report::Report;
use super::sections::{preamble, sections};
use crate::support::Document;
use crate::support::page::page;
use crate::support::table::text;

pub fn table(report: &Report) -> String {
    let comparison = report.against.as_ref().map(against::totals);
    text(preamble(report), comparison.into_iter().chain(sections(report)).collect())
}

impl Document for Report {
    fn page(&self) -> Markup {
        let main = html! {
            @for line in preamble(self) { p .quiet { (line) } }
            @if let Some(contest) = &self.against {
                (against::cards(contest))
                (against::totals(contest))
                div .modules { (against::by_module(contest)) }
            }
            @for section in sections(self) { (section) }
        };
        page("spvopt bench", include_str!("page.css"), main, None)
    }
}
