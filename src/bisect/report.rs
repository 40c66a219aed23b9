//! What a bisection has found, as text.

use std::fmt;

use super::changes::{Change, changes};
use crate::binary;
use crate::grammar::Op;
use crate::pipeline::Prefix;
use crate::text::named_instruction_text;
use crate::validate::SourceLine;

/// How many instructions of each module are shown.
const MOST_SHOWN: usize = 12;

pub struct Culprit {
    pub total: u64,
    pub good: Prefix,
    pub bad: Prefix,
    /// What the test or the interpreter said of the bad module.
    pub(super) account: String,
    /// The name for `--disable` that makes the whole run good, and the narrower ones that do not.
    pub(super) remedy: Option<&'static str>,
    pub(super) useless: Vec<&'static str>,
    pub(super) runs: u32,
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { total, good, bad, account, runs, .. } = self;
        let (first, last) = (good.count + 1, bad.count);
        if first >= last {
            writeln!(f, "Rewrite {last} of {total} breaks the module: {}", bad.latest)?;
        } else {
            writeln!(f, "One of the rewrites {first} to {last} of {total} breaks the module.")?;
            writeln!(
                f,
                "None that was tried between them could be judged. The last is by {}",
                bad.latest
            )?;
        }
        writeln!(f, "Found in {runs} runs. On the first bad module: {account}\n")?;
        if let (Ok(before), Ok(after)) = (&good.module, &bad.module) {
            let Change { removed, added } = changes(before, after, good.kept_ids.min(bad.kept_ids));
            list(f, "Before", before, &removed)?;
            list(f, "After", after, &added)?;
            writeln!(f)?;
        }
        for name in &self.useless {
            writeln!(f, "--disable={name} does not avoid it.")?;
        }
        match self.remedy {
            Some(name) => writeln!(f, "--disable={name} avoids it: the whole run is then good."),
            None => writeln!(f, "--stop-after={} avoids it.", good.count),
        }
    }
}

/// Lists the instructions at these places, each stretch under its block and line of source.
fn list(f: &mut fmt::Formatter<'_>, title: &str, words: &[u32], places: &[usize]) -> fmt::Result {
    writeln!(f, "{title}:{}", if places.is_empty() { " nothing that differs" } else { "" })?;
    let mut heading = String::new();
    for &at in places.iter().take(MOST_SHOWN) {
        let here = whereabouts(words, at);
        if here != heading {
            writeln!(f, "  ; {here}")?;
            heading = here;
        }
        writeln!(f, "  {}", named_instruction_text(words, at))?;
    }
    match places.len().saturating_sub(MOST_SHOWN) {
        0 => Ok(()),
        more => writeln!(f, "  ; and {more} more"),
    }
}

fn whereabouts(words: &[u32], at: usize) -> String {
    let latest = |op| {
        let before = binary::instructions(words).flatten().take_while(|inst| inst.at <= at);
        before.filter(|inst| inst.op == op).last().map(|inst| inst.at)
    };
    let name =
        |at| named_instruction_text(words, at).split(' ').next().unwrap_or_default().to_owned();
    let name = match (latest(Op::Function), latest(Op::Label)) {
        (None, _) => return "outside functions".to_owned(),
        (Some(function), Some(block)) if block > function => {
            format!("{}, block {}", name(function), name(block))
        }
        (Some(function), _) => name(function),
    };
    match SourceLine::of(words, at) {
        Some(line) => format!("in {name}, at {line}"),
        None => format!("in {name}"),
    }
}
