//! Thin doors to the library's insides, for its own tests and fuzz targets. Not part of the API.

use crate::interpret::{self, Finding};
use crate::passes::PassId;
use crate::text::{self, AssembleOptions, DisassembleOptions};
use crate::validate::{self, DEFAULT_MAX_ID_BOUND};
use crate::{Optimizer, TargetEnv, binary, ir};

pub use crate::assemble;

pub fn disassemble(words: &[u32], raw_ids: bool) -> Result<String, String> {
    let options = DisassembleOptions { raw_ids, ..Default::default() };
    text::disassemble(words, &options).map_err(|error| error.to_string())
}

/// The ids that a text gave names to.
pub type IdNames = text::IdNames;

/// Assembles text for an environment, or for the version that the text states.
pub fn assemble_named(source: &str, env: Option<TargetEnv>) -> Result<(Vec<u32>, IdNames), String> {
    let options =
        AssembleOptions { version: env.map(TargetEnv::max_version), ..Default::default() };
    text::assemble_named(source, &options).map_err(|error| error.to_string())
}

/// Disassembles with the names of the source, and no header.
pub fn disassemble_named(words: &[u32], names: IdNames) -> Result<String, String> {
    let options = DisassembleOptions { no_header: true, names, ..Default::default() };
    text::disassemble(words, &options).map_err(|error| error.to_string())
}

/// Runs one workgroup over a buffer at set 0, binding 0. `None` is an undefined word.
pub fn dispatch(words: &[u32], buffer: &[u32]) -> Result<Vec<Option<u32>>, String> {
    interpret::dispatch(words, buffer)
}

/// Validates for Vulkan, with every optional check.
pub fn validate(words: &[u32]) -> Result<(), String> {
    validate_for(words, "vulkan1.3".parse().ok())
}

pub fn validate_for(words: &[u32], target_env: Option<TargetEnv>) -> Result<(), String> {
    let options = validate::Options { target_env, is_strict: true, ..Default::default() };
    validate::validate(words, &options).map_err(|invalid| invalid.to_string())
}

pub enum Verdict {
    Same,
    Different(String),
    Inconclusive(String),
}

/// Runs both modules on a few inputs, and compares their outputs and their debug values.
pub fn verify(before: &[u32], after: &[u32], is_exact: bool) -> Verdict {
    verify_with(before, Vec::new(), after, is_exact)
}

/// As [`verify`], with bits for the original's specialization constants.
pub fn verify_with(
    before: &[u32],
    constants: Vec<(u32, u64)>,
    after: &[u32],
    is_exact: bool,
) -> Verdict {
    let mut options = interpret::Options { seeds: 8, debug_values: true, ..Default::default() };
    options.before_constants = constants;
    if is_exact {
        options.tolerance = 0.0;
    }
    let verdict = interpret::verify(before, after, &options);
    // Each entry point is run on every seed.
    let has_run_whole = verdict.coverage.runs.is_multiple_of(options.seeds);
    match &verdict.finding {
        Finding::Same => Verdict::Same,
        Finding::Different(_) => Verdict::Different(verdict.to_string()),
        Finding::Inconclusive(why) if has_run_whole && why == interpret::NO_OUTPUT => Verdict::Same,
        _ => Verdict::Inconclusive(verdict.to_string()),
    }
}

/// The flags of the passes that keep what a module computes, in any order.
pub fn meaning_preserving_flags() -> Vec<String> {
    let passes = PassId::listed().map(PassId::row);
    let passes = passes.filter(|pass| pass.keeps_meaning && pass.action.is_some());
    passes.map(|pass| format!("--{}", pass.name)).collect()
}

/// The same optimizer without its shortcuts for common instructions. It must give the same words.
pub fn without_fast_paths(optimizer: &Optimizer) -> Optimizer {
    optimizer.clone().without_fast_paths()
}

/// What `--disable` knows each rewrite rule by.
pub fn rule_names() -> Vec<&'static str> {
    crate::passes::simplify::rule_names().collect()
}

/// False for the flag of a pass that is meant to change what a module does.
pub fn keeps_meaning(flag: &str) -> bool {
    let name = flag.trim_start_matches('-').split('=').next();
    name.and_then(PassId::named).is_none_or(|pass| pass.row().keeps_meaning)
}

/// What `spvopt batch` makes of an archive, and how many of its entries fail.
#[cfg(feature = "cli")]
pub fn rewrite_archive(archive: &[u8], optimizer: Optimizer) -> std::io::Result<(Vec<u8>, u64)> {
    let (output, report) = crate::batch::rewrite_in_memory(archive, optimizer)?;
    Ok((output, report.totals.failed))
}

pub fn count_instructions(words: &[u32]) -> usize {
    binary::instructions(words).count()
}

/// A module between the reader and the writer, so that each can be timed alone.
pub struct Ir(ir::Module);

impl Ir {
    pub fn read(words: &[u32]) -> Result<Self, String> {
        binary::read(words, ir::FastPaths::On).map(Self).map_err(|error| error.to_string())
    }

    /// Whether the optimizer's passes edited the module.
    pub fn transform(&mut self, optimizer: &Optimizer) -> Result<bool, String> {
        optimizer.transform(&mut self.0).map_err(|error| error.to_string())
    }

    pub fn write(&self) -> Result<Vec<u32>, String> {
        binary::write(&self.0, DEFAULT_MAX_ID_BOUND, ir::FastPaths::On)
            .map_err(|error| error.to_string())
    }
}
