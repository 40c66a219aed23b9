//! Any text through the assembler, and what comes of it back through the disassembler.

#![no_main]

use spvopt_fuzz::check_text_round_trip;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(words) = spvopt::testing::assemble(bytes) {
        check_text_round_trip(&words);
    }
});
