//! The latest answers, kept so that equal modules are optimized once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use super::cache::Key;
use super::engine::Answer;
use crate::hash::HashMap;

/// Answers are remembered for this much of the latest input.
pub const MEMO_BYTES: u64 = 32 << 20;

/// A thread that finds an answer still being worked out waits for it.
type Slot = Arc<OnceLock<Answer>>;

#[derive(Default)]
pub struct Memo(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    by_key: HashMap<Key, Slot>,
    oldest_first: VecDeque<(Key, u64)>,
    bytes: u64,
}

impl Memo {
    pub fn slot(&self, key: Key, module_size: u64) -> Slot {
        let slots = &mut *self.0.lock().expect("no holder panics");
        if !slots.by_key.contains_key(&key) {
            while slots.bytes > MEMO_BYTES
                && let Some((oldest, size)) = slots.oldest_first.pop_front()
            {
                slots.by_key.remove(&oldest);
                slots.bytes -= size;
            }
            slots.oldest_first.push_back((key, module_size));
            slots.bytes += module_size;
        }
        slots.by_key.entry(key).or_default().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_answer_is_forgotten_first() {
        let memo = Memo::default();
        let slot = |name: &str| memo.slot(blake3::hash(name.as_bytes()), MEMO_BYTES / 2);
        for name in ["a", "b", "c", "d"] {
            slot(name).set(Err(name.into())).unwrap();
        }
        assert_eq!(slot("b").get(), Some(&Err("b".into())));
        assert_eq!(slot("a").get(), None);
    }
}
