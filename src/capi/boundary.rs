//! C's pointers as Rust's types. `name` is the parameter's, for the error.

use std::ffi::{CStr, CString, c_char};

use crate::{Error, ErrorKind};

pub fn misuse(cause: String) -> Error {
    Error::new(ErrorKind::Usage, cause)
}

pub fn hand_over<T>(object: T) -> *mut T {
    Box::into_raw(Box::new(object))
}

/// Frees what [`hand_over`] gave, if not null.
pub unsafe fn destroy<T>(object: *mut T) {
    if !object.is_null() {
        drop(unsafe { Box::from_raw(object) });
    }
}

fn check<T>(start: *const T, count: usize, name: &str) -> Result<(), Error> {
    let fault = if start.is_null() {
        "is null"
    } else if !start.is_aligned() {
        "is not aligned"
    } else if std::alloc::Layout::array::<T>(count).is_err() {
        "has an impossible length"
    } else {
        return Ok(());
    };
    Err(misuse(format!("`{name}` {fault}")))
}

pub unsafe fn object<'a, T>(object: *const T, name: &str) -> Result<&'a T, Error> {
    check(object, 1, name).map(|()| unsafe { &*object })
}

/// An empty array may be null.
pub unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    check(start, count, name).map(|()| unsafe { std::slice::from_raw_parts(start, count) })
}

/// Places for results, which may be uninitialized. They are set to null.
pub unsafe fn slots<'a, T>(
    start: *mut *mut T,
    count: usize,
    name: &str,
) -> Result<&'a mut [*mut T], Error> {
    if count == 0 {
        return Ok(&mut []);
    }
    check(start, count, name)?;
    unsafe {
        start.write_bytes(0, count);
        Ok(std::slice::from_raw_parts_mut(start, count))
    }
}

pub unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str, Error> {
    check(start, 1, name)?;
    unsafe { CStr::from_ptr(start) }.to_str().map_err(|_| misuse(format!("`{name}` is not UTF-8")))
}

pub unsafe fn texts<'a>(
    start: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>, Error> {
    let item = format!("{name}[i]");
    unsafe { array(start, count, name)?.iter().map(|&start| text(start, &item)).collect() }
}

/// For a function that only looks, and so has a neutral answer for null.
pub unsafe fn peek<T, R>(object: *const T, look: impl FnOnce(&T) -> R) -> Option<R> {
    unsafe { object.as_ref() }.map(look)
}

/// Messages may quote a module's own bytes, and a zero among them would end a C string.
pub fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "\u{fffd}")).expect("no zero is left")
}
