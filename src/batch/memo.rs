//! The latest answers, kept so that equal modules are optimized once.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};

use super::product::Answer;

/// Answers are remembered for this much of the latest input.
pub const MEMO_BYTES: u64 = 32 << 20;

/// A thread that finds an answer still being worked out waits for it.
type Slot = Arc<OnceLock<Answer>>;

#[derive(Default)]
pub struct Memo(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    /// A comparison ends at the first difference, where a hash would read the whole module.
    by_module: BTreeMap<Arc<[u8]>, Slot>,
    oldest_first: VecDeque<Arc<[u8]>>,
    bytes: u64,
}

impl Memo {
    pub fn slot(&self, module: &[u8]) -> Slot {
        let slots = &mut *self.0.lock().expect("no holder panics");
        if let Some(slot) = slots.by_module.get(module) {
            return slot.clone();
        }
        while slots.bytes > MEMO_BYTES
            && let Some(oldest) = slots.oldest_first.pop_front()
        {
            slots.by_module.remove(&oldest);
            slots.bytes -= oldest.len() as u64;
        }
        let module = Arc::<[u8]>::from(module);
        slots.bytes += module.len() as u64;
        slots.oldest_first.push_back(module.clone());
        slots.by_module.entry(module).or_default().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_answer_is_forgotten_first() {
        let memo = Memo::default();
        let slot = |name: &str| memo.slot(&name.as_bytes().repeat(MEMO_BYTES as usize / 2));
        for name in ["a", "b", "c", "d"] {
            slot(name).set(Err(name.into())).unwrap();
        }
        assert_eq!(slot("b").get(), Some(&Err("b".into())));
        assert_eq!(slot("a").get(), None);
    }
}
