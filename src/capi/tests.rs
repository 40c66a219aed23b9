//! What a C program cannot provoke. `tests/clients` has the rest.

use std::ffi::CStr;

use super::boundary::c_string;
use super::error::{Status, call, spvopt_error_destroy, spvopt_error_message, spvopt_error_status};

#[test]
fn a_panic_becomes_an_error() {
    let error = call(|| std::panic::resume_unwind(Box::new(())));
    unsafe {
        assert_eq!(spvopt_error_status(error), Status::Internal);
        assert_eq!(CStr::from_ptr(spvopt_error_message(error)), c"internal error: a panic");
        spvopt_error_destroy(error);
    }
}

#[test]
fn a_zero_does_not_cut_a_message_short() {
    assert_eq!(c_string("one\0two").to_str(), Ok("one\u{fffd}two"));
}
