//! The optimizer, as C holds it. It is made from flags, so the flag table is its whole interface.

use std::ffi::{CString, c_char};
use std::ptr;

use super::boundary::{array, c_string, create, destroy, nth_string, object, peek, text};
use super::error::Failure;
use super::output::Output;

/// A list of passes and options. It never changes, so any number of threads may use it at once.
pub struct Optimizer {
    pub(super) inner: crate::Optimizer,
    pass_names: Vec<CString>,
}

/// Makes an optimizer from flags in the command line's spelling, applied in order. A value follows
/// `=` in the same string: `-O`, `--strip-debug`, `--target-env=vulkan1.3`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn spvopt_optimizer_create(
    flags: *const *const c_char,
    flag_count: usize,
    optimizer: *mut *mut Optimizer,
) -> *mut Failure {
    unsafe {
        create(optimizer, "optimizer", || {
            let mut inner = crate::Optimizer::new();
            for &flag in array(flags, flag_count, "flags")? {
                inner = inner.flag(text(flag, "flags[i]")?)?;
            }
            Ok(Optimizer { pass_names: inner.pass_names().map(c_string).collect(), inner })
        })
    }
}

/// Optimizes a module of either byte order. `word_count` counts words, not bytes.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn spvopt_optimizer_run(
    optimizer: *const Optimizer,
    words: *const u32,
    word_count: usize,
    output: *mut *mut Output,
) -> *mut Failure {
    unsafe {
        create(output, "output", || {
            let optimizer = &object(optimizer, "optimizer")?.inner;
            optimizer.run(array(words, word_count, "words")?).map(Output::from)
        })
    }
}

/// The name of the pass that runs at `index`, with recipes spelled out. Null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_pass_name(
    optimizer: *const Optimizer,
    index: usize,
) -> *const c_char {
    unsafe { peek(optimizer, |optimizer| nth_string(&optimizer.pass_names, index)) }
        .unwrap_or(ptr::null())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_destroy(optimizer: *mut Optimizer) {
    unsafe { destroy(optimizer) }
}
