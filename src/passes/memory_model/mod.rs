//! Passes that spell out, on each access, what the Vulkan memory model wants to be told.

mod accesses;
mod marks;
mod upgrade;
mod volatile;

pub use upgrade::upgrade_memory_model;
pub use volatile::spread_volatile_semantics;
