//! What the commands share: finding, reading and writing files, the console, threads and pages.

#[allow(unsafe_code)]
pub mod allocator;
pub mod atomic;
pub mod console;
mod failure;
mod hex;
mod identity;
pub mod inputs;
pub mod interrupt;
pub mod io;
pub mod overwrite;
pub mod page;
pub mod paths;
mod report_file;
pub mod response_files;
mod stamp;
pub mod table;
pub mod test_command;
pub mod wildcards;
mod workers;

pub use failure::{At, Failure};
pub use report_file::{Document, ReportFile, print_json};
pub use stamp::Stamp;
pub use workers::Workers;

/// The version and the build, as reports give them.
pub const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SPVOPT_BUILD"));
