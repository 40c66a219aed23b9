//! The binary form: bytes to words, words to instructions, and words to the IR and back.

mod bytes;
mod error;
mod id_map;
mod reader;
mod stream;
mod writer;

pub use bytes::{bytes_from_words, has_magic, words_from_bytes};
pub use error::ReadError;
pub use reader::read;
pub use stream::{HEADER_WORDS, Header, MAGIC, MAX_WORDS, RawInst, instructions, native_order};
pub use writer::{WriteError, write};
