//! Passes that remove what nothing needs.

mod code;
mod functions;
mod globals;
mod lanes;
mod stores;
mod unread;

pub use code::remove_dead_code;
pub use functions::remove_dead_functions;
pub use globals::{acts_by_being_listed, remove_dead_globals, remove_orphans};
pub use lanes::remove_dead_lanes;
pub use stores::remove_dead_stores;
pub use unread::{has_internal_variables, remove_unread_stores};
