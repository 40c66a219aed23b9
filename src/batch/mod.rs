//! Many modules at once: folders, archives, the result cache and reports.

mod atomic;
mod failure;
mod workers;

pub use atomic::write_atomically;
pub use failure::{At, Failure};
pub use workers::Workers;
