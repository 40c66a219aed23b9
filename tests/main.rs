//! All integration tests, in one binary to save link time.

mod archives;
mod assembly;
mod batch;
mod bench;
mod bindings;
mod bisecting;
mod budgets;
mod cache;
mod command_line;
mod disabling;
mod drop_in;
mod engine;
mod explain;
mod file_tests;
mod inlining;
mod layers;
mod library;
#[cfg(unix)]
mod overwriting;
mod proofs;
mod random;
mod reducing;
mod reports;
mod sandbox;
mod size;
mod specialization;
mod stages;
mod translators;
mod validation;
mod verification;
#[cfg(windows)]
mod windows;
