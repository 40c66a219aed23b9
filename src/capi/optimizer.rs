//! The optimizer, as C holds it. It is made from flags, so the flag table is its whole interface.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::LazyLock;

use super::boundary::{array, c_string, destroy, object, peek, texts};
use super::error::{Failure, create};
use super::output::Output;
use crate::passes::PassId;

/// A list of passes and options. It never changes, so any number of threads may use it at once.
pub struct Optimizer(pub(super) crate::Optimizer);

/// Makes an optimizer from flags in the command line's spelling, applied in order. A value follows
/// `=` in the same string: `-O`, `--strip-debug`, `--target-env=vulkan1.3`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_create(
    flags: *const *const c_char,
    flag_count: usize,
    optimizer: *mut *mut Optimizer,
) -> *mut Failure {
    unsafe {
        create(optimizer, "optimizer", || {
            crate::Optimizer::new().flags(texts(flags, flag_count, "flags")?).map(Optimizer)
        })
    }
}

/// Optimizes a module of either byte order. `word_count` counts words, not bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_run(
    optimizer: *const Optimizer,
    words: *const u32,
    word_count: usize,
    output: *mut *mut Output,
) -> *mut Failure {
    unsafe {
        create(output, "output", || {
            let optimizer = &object(optimizer, "optimizer")?.0;
            optimizer.run(array(words, word_count, "words")?).map(Output::from)
        })
    }
}

/// The name of the pass that runs at `index`, with recipes spelled out. Null past the last.
/// The string is never freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_pass_name(
    optimizer: *const Optimizer,
    index: usize,
) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| PassId::ALL.iter().map(|pass| c_string(pass.name())).collect());
    let lasting_name = |optimizer: &Optimizer| {
        let name = optimizer.0.pass_names().nth(index)?;
        NAMES.iter().find(|known| known.as_bytes() == name.as_bytes())
    };
    unsafe { peek(optimizer, lasting_name) }.flatten().map_or(ptr::null(), |name| name.as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_destroy(optimizer: *mut Optimizer) {
    unsafe { destroy(optimizer) }
}
