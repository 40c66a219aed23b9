//! Facts derived from the IR, computed on request. `cache` keeps those of a function.

mod cache;
mod calls;
mod cfg;
mod check;
mod constructs;
pub mod cost;
mod dominators;
mod features;
mod frontiers;
mod lists;
mod loops;
mod memory;
mod poison;
mod uniformity;
mod users;
mod volatility;

pub use cache::{Analyses, Cached, Snapshot};
pub use calls::CallGraph;
pub use cfg::Cfg;
pub use check::check_function;
pub use constructs::Constructs;
pub use dominators::Dominators;
pub use features::{Features, Float};
pub use frontiers::{Frontiers, Scoped};
pub use lists::Lists;
pub use loops::{Loop, Loops};
pub use memory::{Address, Footprint, Overlap, Region, root_of};
pub use poison::cannot_be_poison;
pub use uniformity::{Uniformity, uniform_operands, uniformity_by_operands};
pub use users::Users;
pub use volatility::Volatility;
