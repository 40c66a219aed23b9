//! The transformations.
//!
//! A pass returns no "changed" flag and lists no preserved analyses: the revisions tell both. It may
//! leave weak references to what it deleted, and images outside their users' blocks; `finish` puts
//! those right once, before the module is written.

pub mod amd;
pub mod array_copies;
pub mod ccp;
mod constants;
mod context;
pub mod control;
pub mod dead;
mod divergence;
pub mod dont_inline;
pub mod duplicates;
pub mod finish;
pub mod inline;
pub mod legalize;
pub mod load_size;
pub mod memory_model;
pub mod motion;
mod notes;
pub mod packing;
pub mod pointer_chains;
pub mod precision;
pub mod private_to_local;
pub mod reconvergence;
pub mod resources;
pub mod robust;
pub mod signatures;
pub mod simplify;
pub mod size;
pub mod specialize;
pub mod ssa;
pub mod stages;
pub mod strength;
pub mod strip;
pub mod vectorize;

pub use context::{Context, ModuleContext, Notice, Refusal, Settings};
