//! Many modules at once: folders, archives, the result cache and reports.
//!
//! A run finds its [`inputs`], makes a [`plan`] that is refused whole if it would lose anything,
//! and then takes each module through the [`engine`], telling the [`ledger`] what became of it.

mod archive;
mod assembly;
mod atomic;
mod cache;
mod console;
mod engine;
mod failure;
mod inputs;
mod ledger;
mod memo;
mod plan;
mod report;
mod run;
mod shard;
mod workers;

use std::path::Path;

pub use assembly::assemble_for;
pub use atomic::{create_folder, write_atomically};
pub use cache::Cache;
pub use console::{complain, print_with};
pub use engine::Recipes;
pub use failure::{At, Failure};
pub use inputs::{Filter, Input, Kind, Search, is_shader_file};
pub use ledger::Ledger;
pub use plan::{Destination, Plan};
pub use report::{Report, ReportFile, Run};
pub use run::Batch;
pub use shard::Shard;
pub use workers::Workers;

/// The version and the build, as reports give them.
pub const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SPVOPT_BUILD"));

/// Whether a file is named `*.suffix`, in any letter case.
pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(suffix))
}
