//! The faults of an entry, and the limits that it must keep.

/// The most that an entry may hold, stored or decompressed, and the most that its modules may.
pub const MAX_PAYLOAD_BYTES: u32 = 64 << 20;
/// A parsed JSON value can take a hundred times the bytes of its text. Fossilize writes eight.
pub const MAX_JSON_VALUES: usize = 10_000;

/// Why an entry is copied as it is.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("the entry is damaged: {0}")]
    Damaged(String),
    #[error("the entry is larger than the limit of {} MiB", MAX_PAYLOAD_BYTES >> 20)]
    TooLarge,
    #[error("the entry's JSON has more than the limit of {MAX_JSON_VALUES} values")]
    TooManyValues,
    #[error("the entry has version {0}; 5 and 6 are supported")]
    Version(u64),
}

pub fn damaged(how: impl ToString) -> Unusable {
    Unusable::Damaged(how.to_string())
}
