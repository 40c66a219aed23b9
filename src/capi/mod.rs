//! The C ABI. cbindgen makes `include/spvopt.h` from these files, doc comments included.
//!
//! Every `unsafe` here rests on the one contract that the header states: a pointer is null, or
//! points to as many live values as its count or type says. [`boundary`] checks all that can be
//! checked, and alone dereferences pointers.

mod assembly;
mod boundary;
mod error;
mod optimizer;
mod output;
mod specializer;
mod stages;
#[cfg(test)]
mod tests;
mod validator;

use std::ffi::c_char;

/// The library's version, such as `1.2.3`.
#[unsafe(no_mangle)]
pub extern "C" fn spvopt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
