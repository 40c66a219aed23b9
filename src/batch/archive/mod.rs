//! The format of Fossilize archives.

mod entry;
mod payload;
mod reader;
mod unusable;

pub use entry::Entry;
pub use payload::Payload;
pub use reader::{Obstacle, Reader};
pub use unusable::{Unusable, damaged};
