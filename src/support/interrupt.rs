//! Ctrl-C, for the commands that have something to save before they end.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::failure::Failure;

pub static STOP: AtomicBool = AtomicBool::new(false);
static SIGNAL: AtomicUsize = AtomicUsize::new(0);

/// The first signal only sets [`STOP`]. A second ends the program at once.
pub fn stop_gently_on_signals() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, &STOP)?;
        signal_hook::flag::register_usize(signal, &SIGNAL, signal as usize)?;
        signal_hook::flag::register(signal, &STOP)?;
    }
    Ok(())
}

pub fn has_come() -> bool {
    STOP.load(Ordering::SeqCst)
}

pub fn check() -> Result<(), Failure> {
    if has_come() { Err(Failure::new("interrupted")) } else { Ok(()) }
}

/// Ends the program by the signal that has come, which tells a calling shell to stop too.
pub fn pass_on() {
    signal_hook::low_level::emulate_default_handler(SIGNAL.load(Ordering::SeqCst) as i32).ok();
}
