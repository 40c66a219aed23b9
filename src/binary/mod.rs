//! The binary form: bytes to words, words to instructions, and words to the IR and back.

mod bytes;
mod error;
mod stream;

pub use bytes::{bytes_from_words, has_magic, words_from_bytes};
pub use error::ReadError;
pub use stream::{HEADER_WORDS, Header, MAGIC, MAX_WORDS, RawInst, instructions, native_order};
