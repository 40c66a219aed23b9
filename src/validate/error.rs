//! What the validator says against a module.
//!
//! A rule states only what is wrong. Its caller adds the place, and the instruction is turned into
//! text once, at the very end.

use std::cell::RefCell;
use std::fmt;

use super::source::SourceLine;
use crate::binary::{HEADER_WORDS, RawInst, ReadError};

pub type Check<T = ()> = Result<T, Invalid>;

/// Fails with the formatted rule. A rule of Vulkan starts with its VUID, less the prefix `VUID-`:
/// `fail!(vuid: "StandaloneSpirv-None-04633", "...")`.
macro_rules! fail {
    (vuid: $vuid:expr, $($rule:tt)+) => {
        return Err($crate::validate::Invalid::rule(format_args!($($rule)+)).citing($vuid))
    };
    ($($rule:tt)+) => {
        return Err($crate::validate::Invalid::rule(format_args!($($rule)+)))
    };
}

/// As `fail`, unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($rule:tt)+) => {
        if !$holds {
            fail!($($rule)+);
        }
    };
}

/// As `ensure`, for a rule that the passes rely on and spirv-val does not check. A module that
/// breaks it counts as unsupported, so optimizing leaves it unchanged. Full mode lets it pass.
macro_rules! rely_on {
    ($module:expr, $holds:expr, $($rule:tt)+) => {
        if !$holds && !$module.is_full() {
            let rule = format!($($rule)+);
            let what = format_args!("{rule}; anything else is not supported");
            return Err($crate::validate::Invalid::unknown(what));
        }
    };
}

/// A broken rule, with its place. Boxed, so that a passing check returns one word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(Box<Fault>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    class: Class,
    rule: String,
    vuid: Option<String>,
    /// The index of the first word of the instruction at fault.
    at: Option<usize>,
    id: Option<u32>,
    instruction: Option<String>,
    source: Option<SourceLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Rule,
    Unknown,
    Limit,
}

impl Invalid {
    /// Whether the module may be right and merely newer than the grammar.
    pub fn is_unknown(&self) -> bool {
        self.0.class == Class::Unknown
    }

    /// Whether the module is past a limit of size or nesting.
    pub fn is_limit(&self) -> bool {
        self.0.class == Class::Limit
    }

    /// The index of the first word of the instruction at fault.
    pub fn word(&self) -> Option<usize> {
        self.0.at
    }

    /// The result of the instruction at fault.
    pub fn id(&self) -> Option<u32> {
        self.0.id
    }

    #[cfg(feature = "cli")]
    pub fn broken_rule(&self) -> &str {
        &self.0.rule
    }

    pub fn vuid(&self) -> Option<&str> {
        self.0.vuid.as_deref()
    }

    /// The text of the instruction at fault.
    #[cfg(feature = "cli")]
    pub fn instruction(&self) -> Option<&str> {
        self.0.instruction.as_deref()
    }

    pub fn source_line(&self) -> Option<&SourceLine> {
        self.0.source.as_ref()
    }

    /// The rule and the instruction, without the place.
    pub fn cause(&self) -> String {
        Self(Box::new(Fault { at: None, source: None, ..(*self.0).clone() })).to_string()
    }

    #[cold]
    #[inline(never)]
    fn new(class: Class, rule: fmt::Arguments) -> Self {
        Self(Box::new(Fault {
            class,
            rule: rule.to_string(),
            vuid: None,
            at: None,
            id: None,
            instruction: None,
            source: None,
        }))
    }

    #[cold]
    pub(super) fn rule(rule: fmt::Arguments) -> Self {
        Self::new(Class::Rule, rule)
    }

    #[cold]
    pub(super) fn unknown(what: fmt::Arguments) -> Self {
        Self::new(Class::Unknown, what)
    }

    /// For a fault that the passes cannot bear, in a module that is valid.
    pub(super) fn into_unknown(mut self) -> Self {
        self.0.class = Class::Unknown;
        self
    }

    /// An empty `vuid` stands for none, so that a table can have rows without one.
    #[cold]
    pub(super) fn citing(mut self, vuid: impl fmt::Display) -> Self {
        let vuid = vuid.to_string();
        self.0.vuid = (!vuid.is_empty()).then(|| format!("VUID-{vuid}"));
        self
    }

    pub(super) fn quoting(mut self, words: &[u32]) -> Self {
        const LONGEST_QUOTE: usize = 300;
        let start = self.0.at.filter(|&at| at >= HEADER_WORDS);
        let inst = start.and_then(|at| RawInst::read(words, at).ok()).map(|(inst, _)| inst);
        self.0.id = inst.map(|inst| inst.result).filter(|&id| id != 0);
        self.0.source = inst.and_then(|inst| SourceLine::of(words, inst.at));
        self.0.instruction = inst.map(|inst| {
            let text = crate::text::instruction_text(words, inst.at);
            let line = text.trim().lines().next().unwrap_or_default();
            let start: String = line.chars().take(LONGEST_QUOTE).collect();
            if start.len() < text.trim().len() { start + " ..." } else { start }
        });
        self
    }
}

/// The faults that the check has gone on after.
#[derive(Default)]
pub struct Faults {
    /// How many may be noted.
    room: usize,
    noted: RefCell<Vec<Invalid>>,
}

impl Faults {
    /// The last of `most` faults is not noted, but ends the check.
    pub fn up_to(most: usize) -> Self {
        Self { room: most - 1, noted: RefCell::default() }
    }

    /// Gives the fault back if there is no room. One that several units share counts once.
    #[cold]
    pub fn note(&self, mut fault: Invalid, at: Option<usize>) -> Check {
        fault.0.at = fault.0.at.or(at);
        let mut noted = self.noted.borrow_mut();
        if noted.contains(&fault) {
            return Ok(());
        } else if noted.len() == self.room {
            return Err(fault);
        }
        noted.push(fault);
        Ok(())
    }

    pub fn ending_with(self, last: Option<Invalid>) -> Vec<Invalid> {
        let mut faults = self.noted.into_inner();
        faults.extend(last.filter(|last| !faults.contains(last)));
        faults
    }
}

pub fn within_limit(what: &str, count: usize, limit: usize) -> Check {
    if count > limit {
        let rule = format_args!("{what} is {count}, past the limit of {limit}");
        return Err(Invalid::new(Class::Limit, rule));
    }
    Ok(())
}

pub trait Locate {
    /// Blames the instruction at this word, unless a place is known already.
    fn at(self, at: usize) -> Self;
}

impl<T> Locate for Check<T> {
    #[inline]
    fn at(self, at: usize) -> Self {
        self.map_err(|mut invalid| {
            invalid.0.at.get_or_insert(at);
            invalid
        })
    }
}

impl From<ReadError> for Invalid {
    #[cold]
    fn from(error: ReadError) -> Self {
        let class = match error {
            ReadError::TooLarge => Class::Limit,
            _ if error.is_unknown() => Class::Unknown,
            _ => Class::Rule,
        };
        let mut invalid = Self::new(class, format_args!("{}", error.cause()));
        invalid.0.at = error.word();
        invalid
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { rule, vuid, at, instruction, source, .. } = &*self.0;
        if let Some(at) = at {
            write!(f, "word {at}: ")?;
        }
        f.write_str(rule)?;
        vuid.iter().try_for_each(|vuid| write!(f, " [{vuid}]"))?;
        instruction.iter().try_for_each(|text| write!(f, "\n    {text}"))?;
        source.iter().try_for_each(|line| write!(f, "\n    from {line}"))
    }
}

impl std::error::Error for Invalid {}
