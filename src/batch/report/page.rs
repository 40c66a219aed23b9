//! A report as a page, which carries the JSON and a script that draws it.

use maud::{Markup, html};

use super::Report;
use crate::support::Document;
use crate::support::page::{page, script};

impl Document for Report {
    fn page(&self) -> Markup {
        let main = html! {
            noscript { "This page needs JavaScript to draw its data." }
            p #runs .quiet {}
            ul #warnings {}
            dl #totals .cards {}
            section #failed hidden { h2 { "Failures" } table { tbody #failures {} } }

            h2 { "Modules by bytes saved" }
            div #chart {}
            div .pair {
                section { h2 { "Slowest" } table { tbody #slowest {} } }
                section { h2 { "Largest" } table { tbody #largest {} } }
            }

            h2 { "All modules" }
            div .controls {
                input #filter type="search" placeholder="Filter by name or message"
                    aria-label="Filter";
                select #status aria-label="Status" {
                    option value="" { "Any status" }
                    @for status in ["optimized", "unchanged", "failed"] { option { (status) } }
                    option value="warned" { "with warnings" }
                }
                span #range .quiet aria-live="polite" {}
                button #previous type="button" { "Previous" }
                button #next type="button" { "Next" }
            }
            div .wide { table { thead { tr #columns {} } tbody #rows {} } }
        };
        let script = script(include_str!("page.js"), self);
        page("spvopt report", include_str!("page.css"), main, Some(script))
    }
}
