//! The validator, as C holds it.

use std::ffi::{CString, c_char};
use std::ptr;

use super::boundary::{array, c_string, destroy, object, peek, texts};
use super::error::{Failure, call, call_for_all, create};

/// A set of rules. It never changes, so any number of threads may use it at once.
pub struct Validator {
    rules: crate::Validator,
    warning: Option<CString>,
}

/// Makes a validator from the flags of `spvopt validate` that choose rules, such as `--full`,
/// `--target-env=vulkan1.3` and `--scalar-block-layout`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_validator_create(
    flags: *const *const c_char,
    flag_count: usize,
    validator: *mut *mut Validator,
) -> *mut Failure {
    unsafe {
        create(validator, "validator", || {
            let rules = crate::Validator::new().flags(texts(flags, flag_count, "flags")?)?;
            Ok(Validator { warning: rules.warning().map(c_string), rules })
        })
    }
}

/// Says so if `--full` was given for an environment whose rules are known only in part. Otherwise
/// null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_validator_warning(validator: *const Validator) -> *const c_char {
    let warning = |validator: &Validator| Some(validator.warning.as_ref()?.as_ptr());
    unsafe { peek(validator, warning) }.flatten().unwrap_or(ptr::null())
}

/// Returns null for a valid module of either byte order, and otherwise its first fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_validator_run(
    validator: *const Validator,
    words: *const u32,
    word_count: usize,
) -> *mut Failure {
    call(|| unsafe {
        object(validator, "validator")?.rules.run(array(words, word_count, "words")?)
    })
}

/// As `spvopt_validator_run`, but goes on as `--all` does. `spvopt_error_next` gives the later faults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_validator_run_all(
    validator: *const Validator,
    words: *const u32,
    word_count: usize,
) -> *mut Failure {
    call_for_all(|| unsafe {
        Ok(object(validator, "validator")?.rules.faults(array(words, word_count, "words")?))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_validator_destroy(validator: *mut Validator) {
    unsafe { destroy(validator) }
}
