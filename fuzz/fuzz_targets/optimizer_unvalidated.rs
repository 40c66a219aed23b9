//! Any words through a recipe, with no validator before it.

#![no_main]

use spvopt_fuzz::{optimize, recipe, words};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = words(bytes);
    optimize(&words, &[recipe(&words), &["--skip-validation"]].concat());
});
