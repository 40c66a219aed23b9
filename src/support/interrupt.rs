//! Ctrl-C, for the commands that have something to save before they end.
//!
//! After `stop_gently_on_signals`, the first signal only sets [`STOP`]. A second ends the program at
//! once.

use std::sync::atomic::{AtomicBool, Ordering};

pub use system::{pass_on, stop_gently_on_signals};

use super::failure::Failure;

pub static STOP: AtomicBool = AtomicBool::new(false);

pub fn has_come() -> bool {
    STOP.load(Ordering::SeqCst)
}

pub fn check() -> Result<(), Failure> {
    if has_come() { Err(Failure::new("interrupted")) } else { Ok(()) }
}

#[cfg(not(windows))]
mod system {
    use std::ffi::c_int;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use signal_hook::{consts, flag, low_level};

    use super::STOP;

    static SIGNAL: AtomicUsize = AtomicUsize::new(0);

    pub fn stop_gently_on_signals() -> std::io::Result<()> {
        for signal in [consts::SIGINT, consts::SIGTERM] {
            flag::register_conditional_default(signal, &STOP)?;
            flag::register_usize(signal, &SIGNAL, signal as usize)?;
            flag::register(signal, &STOP)?;
        }
        Ok(())
    }

    /// Ends the program by the signal that has come, which tells a calling shell to stop too.
    pub fn pass_on() {
        low_level::emulate_default_handler(SIGNAL.load(Ordering::SeqCst) as c_int).ok();
    }
}

/// This asks the console itself. signal-hook asks the C library, in a way that crashes under Wine.
#[cfg(windows)]
mod system {
    use std::sync::atomic::Ordering;

    use super::STOP;

    const STATUS_CONTROL_C_EXIT: i32 = 0xc000_013a_u32.cast_signed();

    pub fn stop_gently_on_signals() -> std::io::Result<()> {
        let on_signal = || {
            if STOP.swap(true, Ordering::SeqCst) {
                pass_on();
            }
        };
        ctrlc::set_handler(on_signal).map_err(std::io::Error::other)
    }

    /// Ends the program with the status by which a caller knows that it was interrupted.
    pub fn pass_on() {
        std::process::exit(STATUS_CONTROL_C_EXIT);
    }
}
