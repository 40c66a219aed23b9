//! Any words through the reader, the writer and the disassembler, with no validator before them.

#![no_main]

use spvopt_fuzz::{check_text_round_trip, optimize, words};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = words(bytes);
    optimize(&words, &["--skip-validation", "--always-rewrite"]);
    check_text_round_trip(&words);
});
