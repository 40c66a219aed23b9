//! What the fuzz targets share. A finding is a panic.

use spvopt::{Error, ErrorKind, Optimized, Optimizer, Warning, testing};

const HEADER_WORDS: usize = 5;
const RECIPES: [&[&str]; 4] = [&["-O"], &["-Os"], &["-O", "--strip-debug"], &["--legalize-hlsl"]];

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn optimizer(flags: &[&str]) -> Optimizer {
    Optimizer::new().flags(flags).expect("the flags exist")
}

pub fn optimize(words: &[u32], flags: &[&str]) {
    expect_no_fault(optimizer(flags).run(words));
}

/// Any error or warning but an internal one is a fair answer to bad input.
pub fn expect_no_fault(outcome: Result<Optimized, Error>) -> Option<Optimized> {
    match &outcome {
        Ok(Optimized { warnings, .. }) => {
            let is_fault = |warning: &Warning| matches!(warning, Warning::Internal(_));
            assert!(!warnings.iter().any(is_fault), "{warnings:?}");
        }
        Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
    }
    outcome.ok()
}

/// The header's generator word means nothing to the optimizer, so it picks the recipe.
pub fn recipe(words: &[u32]) -> &'static [&'static str] {
    RECIPES[words.get(2).map_or(0, |&generator| generator as usize % RECIPES.len())]
}

/// Whatever can be disassembled must assemble to the same instructions.
pub fn check_text_round_trip(words: &[u32]) {
    // The assembler refuses a text with no instructions.
    let has_instructions = |_: &String| words.len() > HEADER_WORDS;
    let Some(text) = testing::disassemble(words, true).ok().filter(has_instructions) else {
        return;
    };
    let friendly = testing::disassemble(words, false).expect("names make no difference");
    testing::assemble(friendly.as_bytes()).expect(&friendly);
    let again = testing::assemble(text.as_bytes()).expect(&text);
    // These two are no ids, so the assembler takes them as names.
    let is_renumbered = text.split_whitespace().any(|token| ["%0", "%4294967295"].contains(&token));
    let is_swapped = words[0] != again[0];
    assert!(
        is_renumbered || is_swapped || again[HEADER_WORDS..] == words[HEADER_WORDS..],
        "{text}"
    );
}
