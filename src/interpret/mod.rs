//! An interpreter for SPIR-V, and on it the check that two modules do the same.
//!
//! It reads words, not the optimizer's IR, so that the two cannot share a misreading. No module,
//! valid or not, makes it panic, hang or allocate without bound, and every answer is deterministic.
//! `docs/verify.md` describes the model.

mod compare;
mod constants;
mod decode;
mod dispatch;
mod inputs;
mod place;
mod program;
mod run;
mod source;
#[cfg(test)]
mod tests;
mod trial;
mod verdict;
mod verify;

#[cfg(any(feature = "cli", test))]
pub use self::constants::parse_constant;
pub use self::dispatch::dispatch;
pub use self::trial::NO_OUTPUT;
pub use self::verdict::{Finding, Options, Verdict};
pub use self::verify::{verify, verify_stages};
