//! The clock that times passes.
//!
//! Bare WebAssembly has none, and the standard library panics if asked. There, time stands still
//! unless the host lends its clock.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use std::time::Instant;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use lent::{Instant, lend_clock};

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod lent {
    use std::sync::OnceLock;
    use std::time::Duration;

    static CLOCK: OnceLock<fn() -> Duration> = OnceLock::new();

    /// `clock` gives the time since any fixed moment. The first one that is lent stays.
    pub fn lend_clock(clock: fn() -> Duration) {
        CLOCK.get_or_init(|| clock);
    }

    pub struct Instant(Duration);

    impl Instant {
        pub fn now() -> Self {
            Self(CLOCK.get().map_or(Duration::ZERO, |clock| clock()))
        }

        pub fn elapsed(&self) -> Duration {
            Self::now().0.saturating_sub(self.0)
        }
    }
}
