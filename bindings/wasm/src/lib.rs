//! The engine as a WebAssembly module. `js/engine.ts` is the other side.
//!
//! A message is a list of byte strings: JSON, and then modules or texts. The host writes each part
//! of a request where `add_part` says, and calls `answer`, which hands each part of the reply to
//! `reply`. So the host never frees anything, and Rust never follows a pointer of the host's.

#![cfg(all(target_family = "wasm", target_os = "unknown"))]

mod reply;
mod request;

use std::cell::RefCell;
use std::time::Duration;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn reply(start: *const u8, length: usize);
    /// Says why the trap that follows happens. Nothing unwinds here, so no panic can be caught.
    safe fn panicked(start: *const u8, length: usize);
    safe fn milliseconds() -> f64;
}

thread_local! {
    static PARTS: RefCell<Vec<Vec<u8>>> = RefCell::default();
}

/// The host calls this first.
#[unsafe(no_mangle)]
extern "C" fn start() {
    spvopt::bindings::lend_clock(|| Duration::from_secs_f64(milliseconds() / 1e3));
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.to_string();
        panicked(cause.as_ptr(), cause.len());
    }));
}

#[unsafe(no_mangle)]
extern "C" fn add_part(length: usize) -> *mut u8 {
    let mut part = vec![0; length];
    let start = part.as_mut_ptr();
    PARTS.with_borrow_mut(|parts| parts.push(part));
    start
}

#[unsafe(no_mangle)]
extern "C" fn answer() {
    let parts = PARTS.take();
    let parts = Vec::from_iter(parts.iter().map(Vec::as_slice));
    let (json, inputs) = parts.split_first().expect("a request starts with JSON");
    let request: request::Request = serde_json::from_slice(json).expect("the host's JSON is sound");
    for part in request.answer(inputs).unwrap_or_else(|error| reply::failure(&error)) {
        reply(part.as_ptr(), part.len());
    }
}
