//! Any words through the validator and a recipe.

#![no_main]

use spvopt_fuzz::{optimize, recipe, words};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = words(bytes);
    optimize(&words, recipe(&words));
});
