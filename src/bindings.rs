//! What the Python and JavaScript packages share. Not part of the library's API.
//!
//! Both hold a module as the bytes of its file, and choose options by flags.

use crate::binary::{self, bytes_from_words};
use crate::pipeline::{self, catching_panics};
use crate::{Error, Optimized, Optimizer, SpecKey, SpecType, SpecValue, SpecValues};
use crate::{SpecConstant, Specializer, Validator, Verdict, Warning};

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use crate::clock::lend_clock;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

fn words(module: &[u8]) -> Result<Vec<u32>, Error> {
    binary::words_from_bytes(module).map_err(Error::unreadable)
}

/// It uses only the caller's thread. WebAssembly has no other, and a pool would hang in a process
/// that Python has forked.
pub fn optimizer(flags: &[String]) -> Result<Optimizer, Error> {
    Optimizer::new().parallel(false).flags(flags)
}

pub fn run_pipeline(optimizer: &Optimizer, stages: &[&[u8]]) -> Result<Vec<Optimized>, Error> {
    let read = |(index, stage): (usize, &&[u8])| words(stage).map_err(|it| it.in_stage(index));
    let stages = stages.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    optimizer.run_pipeline(&Vec::from_iter(stages.iter().map(Vec::as_slice)))
}

pub fn prepare(optimizer: &Optimizer, module: &[u8]) -> Result<Specializer, Error> {
    optimizer.prepare(&words(module)?)
}

/// An integer also serves for a float, since JavaScript cannot tell `1` from `1.0`.
pub fn specialize(
    specializer: &Specializer,
    given: Vec<(SpecKey, SpecValue)>,
    freezes: bool,
) -> Result<Optimized, Error> {
    let is_float = |key: &SpecKey| {
        specializer.find(key).is_ok_and(|constant| matches!(constant.ty, SpecType::Float(_)))
    };
    let set = |values: SpecValues, (key, value)| match value {
        SpecValue::Int(whole) if is_float(&key) => values.set(key, whole as f64),
        value => values.set(key, value),
    };
    specializer.specialize(&given.into_iter().fold(SpecValues::new().freeze(freezes), set))
}

/// The kind of a constant's type, and its width. A boolean is as wide as a `VkBool32`.
pub fn type_of(constant: &SpecConstant) -> (&'static str, u32) {
    match constant.ty {
        SpecType::Bool => ("bool", 32),
        SpecType::Int(width) => ("int", width),
        SpecType::Uint(width) => ("uint", width),
        SpecType::Float(width) => ("float", width),
    }
}

/// The first fault or all of them, and a warning if some rules went unchecked.
pub fn validate(
    module: &[u8],
    flags: &[String],
    finds_all: bool,
) -> Result<(Vec<Error>, Option<Warning>), Error> {
    let validator = Validator::new().flags(flags)?;
    let faults = match words(module) {
        Ok(words) if finds_all => validator.faults(&words),
        words => Vec::from_iter(words.and_then(|words| validator.run(&words)).err()),
    };
    Ok((faults, validator.warning().map(Warning::Unverified)))
}

/// The name of the verdict, and its reason unless that is `same`.
pub fn verify(before: &[u8], after: &[u8]) -> Result<(&'static str, String), Error> {
    let read = |name, module| {
        words(module).map_err(|error| error.reworded(error.kind(), format!("{name}: {error}")))
    };
    let (before, after) = (read("before", before)?, read("after", after)?);
    Ok(match catching_panics(|| pipeline::verify(&before, &after))? {
        Verdict::Same => ("same", String::new()),
        Verdict::Different(reason) => ("different", reason),
        Verdict::Inconclusive(reason) => ("inconclusive", reason),
    })
}

pub fn assemble(source: &[u8], flags: &[String]) -> Result<Vec<u8>, Error> {
    catching_panics(|| Ok(bytes_from_words(&pipeline::assemble_with(source, flags)?)))
}

pub fn disassemble(module: &[u8], flags: &[String]) -> Result<String, Error> {
    catching_panics(|| pipeline::disassemble_with(&words(module)?, flags))
}

/// The name of a warning's variant.
pub fn kind_of(warning: &Warning) -> &'static str {
    match warning {
        Warning::Unknown(_) => "Unknown",
        Warning::GrowthLimit(_) => "GrowthLimit",
        Warning::Unverified(_) => "Unverified",
        Warning::Internal(_) => "Internal",
        Warning::Removed(_) => "Removed",
    }
}

pub fn count_instructions(module: &[u8]) -> Result<usize, Error> {
    Ok(binary::instructions(&binary::native_order(&words(module)?)).count())
}

/// Each flag of the optimizer, with the name of its value if it needs one, and its help.
pub fn flags() -> impl Iterator<Item = (String, &'static str)> {
    pipeline::flag_help().map(|flag| match flag.value.filter(|_| flag.value_is_required) {
        Some(value) => (format!("{}={value}", flag.name), flag.help),
        None => (flag.name, flag.help),
    })
}
