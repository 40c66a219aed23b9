//! Files to words and back.

use super::{MAGIC, MAX_WORDS, ReadError};

/// Whether the bytes start as a module does, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// A file's words. Those of a big-endian file stay swapped, so that they can be written back as is.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, ReadError> {
    if !has_magic(bytes) {
        return Err(ReadError::NotSpirv(describe_stranger(bytes)));
    }
    match bytes.as_chunks() {
        (words, _) if words.len() > MAX_WORDS => Err(ReadError::TooLarge),
        (words, []) => Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => Err(ReadError::PartialWord(bytes.len())),
    }
}

pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Names what people most often pass by mistake.
fn describe_stranger(bytes: &[u8]) -> &'static str {
    let start = &bytes[..bytes.len().min(4096)];
    let holds = |text: &str| start.windows(text.len()).any(|window| window == text.as_bytes());
    if bytes.is_empty() {
        "the file is empty"
    } else if holds("git-lfs") {
        "it is a Git LFS pointer; run `git lfs pull` to fetch the module"
    } else if holds("OpCapability") {
        "it looks like SPIR-V assembly; name it .spvasm, or run `spvopt asm` on it"
    } else if holds("#version") || holds("void main") || holds("SV_") {
        "it looks like shader source; compile it to SPIR-V first"
    } else {
        "it does not start with the magic number 0x07230203"
    }
}
