//! The frame of every HTML report: one file that loads nothing. maud escapes all text in it.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// `style` adds to the common one. Without a `script`, the page may run none.
pub fn page(title: &str, style: &'static str, main: Markup, script: Option<Markup>) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy"
                content={ (POLICY) @if script.is_some() { "; script-src 'unsafe-inline'" } };
            title { (title) }
            style { (PreEscaped(include_str!("page.css"))) (PreEscaped(style)) }
            main { h1 { (title) } (main) }
            @if let Some(script) = script { (script) }
        }
    }
}

/// A script, which finds `data` as JSON in the element `#data`.
pub fn script(code: &'static str, data: &impl Serialize) -> Markup {
    // Without a `<`, nothing in a file's name can end the element or comment it out.
    let json = serde_json::to_string(data).expect("every key is a string").replace('<', "\\u003c");
    html! {
        script type="application/json" id="data" { (PreEscaped(json)) }
        script type="module" { (PreEscaped(code)) }
    }
}
