//! Stamps, by which a cached analysis knows the state that it was computed from.

use std::sync::atomic::{AtomicU64, Ordering};

/// One state of one function, or of one module's globals. Stamps of different owners never match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    owner: u64,
    revision: u64,
}

/// The identity of something that is edited. A clone gets a new identity, since the same revision
/// of the clone and of the original may be different states.
#[derive(Debug)]
pub(super) struct Owner(u64);

impl Owner {
    pub fn stamp(&self, revision: u64) -> Stamp {
        Stamp { owner: self.0, revision }
    }
}

impl Default for Owner {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for Owner {
    fn clone(&self) -> Self {
        Self::default()
    }
}
