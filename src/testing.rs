//! Thin doors to the library's insides, for its own tests and fuzz targets. Not part of the API.

pub use crate::interpret::dispatch;
use crate::interpret::{self, Finding};
use crate::pipeline::Pass;
use crate::text::{self, AssembleOptions, DisassembleOptions};
use crate::validate;

/// Assembles text, keeping the numbers of numeric ids.
pub fn assemble(source: &[u8]) -> Result<Vec<u32>, String> {
    let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    text::assemble(source, &options).map_err(|error| error.to_string())
}

pub fn disassemble(words: &[u32], raw_ids: bool) -> Result<String, String> {
    let options = DisassembleOptions { raw_ids, ..Default::default() };
    text::disassemble(words, &options).map_err(|error| error.to_string())
}

/// Validates for Vulkan, with every optional check.
pub fn validate(words: &[u32]) -> Result<(), String> {
    let target_env = "vulkan1.3".parse().ok();
    let options = validate::Options { target_env, strict_debug_order: true, ..Default::default() };
    validate::validate(words, &options).map_err(|invalid| invalid.to_string())
}

pub enum Verdict {
    Same,
    Different(String),
    Inconclusive(String),
}

/// Runs both modules on a few inputs, and compares their outputs and their debug values.
pub fn verify(before: &[u32], after: &[u32], is_exact: bool) -> Verdict {
    let mut options = interpret::Options { seeds: 8, debug_values: true, ..Default::default() };
    if is_exact {
        options.tolerance = 0.0;
    }
    let verdict = interpret::verify(before, after, &options);
    let both_write_nothing = verdict.coverage.runs == options.seeds && verdict.coverage.values == 0;
    match verdict.finding {
        Finding::Same => Verdict::Same,
        Finding::Different(_) => Verdict::Different(verdict.to_string()),
        _ if both_write_nothing => Verdict::Same,
        _ => Verdict::Inconclusive(verdict.to_string()),
    }
}

/// The flags of the passes that keep what a module computes, in any order.
pub fn meaning_preserving_flags() -> Vec<String> {
    let takes_nothing = |pass: &Pass| pass.argument.is_none_or(|argument| !argument.is_required);
    let passes = Pass::all().filter(|pass| pass.keeps_meaning && takes_nothing(pass));
    passes.map(|pass| format!("--{}", pass.name)).collect()
}
