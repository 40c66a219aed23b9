//! Reads the comments that tell the runner what to do, and refuses those that it would overlook.

use std::sync::LazyLock;

use regex_lite::Regex;

const WITH_VALUE: [&str; 14] = [
    "check",
    "check-not",
    "count",
    "env",
    "error",
    "expect",
    "inconclusive",
    "input",
    "keeps",
    "lacks",
    "must",
    "passes",
    "stage",
    "warning",
];
const BARE: [&str; 2] = ["invalid-input", "unchanged"];

/// What follows `; key:` in each line that has it.
pub fn values<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    let value =
        move |line: &'t str| line.trim().strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(':');
    text.lines().filter_map(value).map(str::trim)
}

pub fn says(text: &str, word: &str) -> bool {
    text.lines().any(|line| line.trim().strip_prefix("; ") == Some(word))
}

fn is_directive(line: &str) -> bool {
    let has_value = |key| values(line, key).any(|value| !value.is_empty());
    WITH_VALUE.into_iter().any(has_value) || BARE.into_iter().any(|word| says(line, word))
}

/// Whether a line is more likely a directive than prose or code.
fn looks_like_directive(line: &str) -> bool {
    static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
        let (with_value, bare) = (WITH_VALUE.join("|"), BARE.join("|"));
        let shapes = [
            // One word, alone or before a colon.
            r"^;+\s*[\w-]+\s*(:|$)".to_owned(),
            // A key whose colon is missing.
            format!(r"^;+\s*({with_value})\s+(Op[A-Z]|[%\d-])"),
            // A directive after an instruction.
            format!(r#"^[^;"]+;\s*(({with_value}):|({bare})$)"#),
        ];
        Regex::new(&shapes.join("|")).unwrap()
    });
    line.contains(';') && SHAPES.is_match(line)
}

/// Fails if the case has a directive that would have no effect.
pub fn check(text: &str) -> Result<(), String> {
    let mut lines = text.lines().map(str::trim);
    if let Some(line) = lines.find(|line| looks_like_directive(line) && !is_directive(line)) {
        return Err(format!("unknown directive: {line}"));
    }
    if let Some(stage) = values(text, "stage").find(|&stage| stage != "fragment") {
        return Err(format!("unknown stage: {stage}"));
    }
    let [inputs, expects] = ["input", "expect"].map(|key| values(text, key).count());
    if inputs != expects {
        return Err(format!("{inputs} lines of `input`, but {expects} of `expect`"));
    }
    Ok(())
}
