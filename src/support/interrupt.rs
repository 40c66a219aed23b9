//! Ctrl-C, for the commands that have something to save before they end.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::{consts, flag, low_level};

use super::failure::Failure;

#[cfg(not(windows))]
const SIGNALS: [c_int; 2] = [consts::SIGINT, consts::SIGTERM];
#[cfg(windows)]
const SIGNALS: [c_int; 2] = [consts::SIGINT, consts::SIGBREAK];

/// The exit status by which a caller on Windows knows that a program was interrupted.
const STATUS_CONTROL_C_EXIT: i32 = 0xc000_013a_u32.cast_signed();

pub static STOP: AtomicBool = AtomicBool::new(false);
static SIGNAL: AtomicUsize = AtomicUsize::new(0);

/// The first signal only sets [`STOP`]. A second ends the program at once.
pub fn stop_gently_on_signals() -> std::io::Result<()> {
    for signal in SIGNALS {
        if cfg!(windows) {
            flag::register_conditional_shutdown(signal, STATUS_CONTROL_C_EXIT, &STOP)?;
        } else {
            flag::register_conditional_default(signal, &STOP)?;
        }
        flag::register_usize(signal, &SIGNAL, signal as usize)?;
        flag::register(signal, &STOP)?;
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
    if cfg!(windows) {
        std::process::exit(STATUS_CONTROL_C_EXIT);
    }
    low_level::emulate_default_handler(SIGNAL.load(Ordering::SeqCst) as c_int).ok();
}
