//! Keeps a function's memory with the thread that edits it.
//!
//! The system's allocator has a heap for each thread, and a block that grows or is freed takes the
//! lock of the heap that it came from. Threads that edit each other's functions keep colliding there.

use std::thread::{self, ThreadId};

use super::Function;

/// The thread that made a function, or this copy of it.
#[derive(Debug, PartialEq)]
pub(super) struct Home(ThreadId);

impl Default for Home {
    fn default() -> Self {
        Self(thread::current().id())
    }
}

impl Clone for Home {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Function {
    /// If another thread made the function, puts a copy in its place. The original is returned, to be
    /// dropped when the threads are done.
    #[must_use]
    pub fn move_to_this_thread(&mut self) -> Option<Box<Self>> {
        (self.home != Home::default()).then(|| Box::new(std::mem::replace(self, self.clone())))
    }
}
