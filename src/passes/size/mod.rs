//! Passes that make a module smaller or tidier as a file, and the measure that they go by.

mod capabilities;
mod constants;
mod decorations;
mod folding;
mod functions;
mod ids;
mod inlining;
mod interface;
mod kills;
mod members;
mod reach;
mod weight;

pub use capabilities::trim_capabilities;
pub use constants::remove_dead_constants;
pub use decorations::{flatten_decorations, remove_repeated_decorations};
pub use folding::inline_to_fold;
pub use functions::merge_functions;
pub use ids::canonicalize_ids;
pub use inlining::{inline_for_size, smaller_when_inlined};
pub use interface::remove_unused_interface_variables;
pub use kills::wrap_kills;
pub use members::{Gaps, remove_dead_members};
pub use reach::operands_first;
pub use weight::module_words;
