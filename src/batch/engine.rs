//! One module's way through the optimizer, unless an equal module or the cache has the answer.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};

use super::cache::{Cache, Key};
use super::report::Source;
use super::{Failure, Workers};
use crate::Optimizer;
use crate::binary::{bytes_from_words, words_from_bytes};
use crate::hash::HashMap;

/// Answers are remembered for this much of the latest input.
pub const MEMO_BYTES: u64 = 32 << 20;

/// What pipelines that were recorded against a module rely on.
const ARCHIVE_FLAGS: [&str; 3] =
    ["--preserve-bindings", "--preserve-interface", "--preserve-spec-constants"];

/// An optimized module.
#[derive(Debug, PartialEq, Eq)]
pub struct Product {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

/// A product, or why there is none.
pub type Answer = Result<Arc<Product>, String>;

/// An optimizer, with a digest of all that its output depends on besides the input.
pub struct Recipe {
    optimizer: Optimizer,
    identity: blake3::Hash,
}

impl Recipe {
    fn new(optimizer: Optimizer, workers: &Workers) -> Result<Self, Failure> {
        let mut digest = Digest(blake3::Hasher::new());
        (env!("SPVOPT_BUILD"), &optimizer).hash(&mut digest);
        Ok(Self { identity: digest.0.finalize(), optimizer: workers.adapt(optimizer)? })
    }

    fn key(&self, module: &[u8]) -> Key {
        blake3::keyed_hash(self.identity.as_bytes(), module)
    }

    fn run(&self, module: &[u8]) -> Answer {
        let words = words_from_bytes(module).map_err(|cause| cause.to_string())?;
        let optimized = self.optimizer.run(&words).map_err(|cause| cause.to_string())?;
        Ok(Arc::new(Product {
            bytes: bytes_from_words(&optimized.words),
            warnings: optimized.warnings.iter().map(ToString::to_string).collect(),
        }))
    }
}

pub struct Recipes {
    pub for_files: Recipe,
    pub for_archives: Recipe,
}

impl Recipes {
    pub fn new(optimizer: Optimizer, workers: &Workers) -> Result<Self, Failure> {
        let preserving = ARCHIVE_FLAGS.into_iter().try_fold(optimizer.clone(), Optimizer::flag)?;
        Ok(Self {
            for_files: Recipe::new(optimizer, workers)?,
            for_archives: Recipe::new(preserving, workers)?,
        })
    }
}

/// Lets `#[derive(Hash)]` feed BLAKE3.
struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(self.0.finalize().as_bytes().as_chunks().0[0])
    }
}

/// The latest answers. A thread that finds one still being worked out waits for it.
#[derive(Default)]
struct Memo {
    answers: HashMap<Key, Arc<OnceLock<Answer>>>,
    oldest_first: VecDeque<(Key, u64)>,
    bytes: u64,
}

impl Memo {
    fn slot(&mut self, key: Key, size: u64) -> Arc<OnceLock<Answer>> {
        if !self.answers.contains_key(&key) {
            while self.bytes > MEMO_BYTES
                && let Some((oldest, size)) = self.oldest_first.pop_front()
            {
                self.answers.remove(&oldest);
                self.bytes -= size;
            }
            self.oldest_first.push_back((key, size));
            self.bytes += size;
        }
        self.answers.entry(key).or_default().clone()
    }
}

pub struct Engine<'a> {
    cache: Option<&'a Cache>,
    memo: Mutex<Memo>,
}

impl<'a> Engine<'a> {
    pub fn new(cache: Option<&'a Cache>) -> Self {
        Self { cache, memo: Mutex::default() }
    }

    /// A module is hashed only if there is a cache or it `may_repeat`.
    pub fn answer(&self, recipe: &Recipe, module: &[u8], may_repeat: bool) -> (Answer, Source) {
        if !may_repeat && self.cache.is_none() {
            return (recipe.run(module), Source::Optimizer);
        }
        let key = recipe.key(module);
        let slot = if may_repeat {
            self.memo.lock().expect("no holder panics").slot(key, module.len() as u64)
        } else {
            Arc::default()
        };
        let mut source = Source::Duplicate;
        let answer = slot.get_or_init(|| {
            if let Some(product) = self.cache.and_then(|cache| cache.load(&key)) {
                source = Source::Cache;
                return Ok(Arc::new(product));
            }
            source = Source::Optimizer;
            let answer = recipe.run(module);
            if let (Some(cache), Ok(product)) = (self.cache, &answer) {
                cache.store(&key, product);
            }
            answer
        });
        (answer.clone(), source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memo_forgets_the_oldest_answer_first() {
        let mut memo = Memo::default();
        let mut slot = |name: &str| memo.slot(blake3::hash(name.as_bytes()), MEMO_BYTES / 2);
        for name in ["a", "b", "c", "d"] {
            slot(name).set(Err(name.into())).unwrap();
        }
        assert_eq!(slot("b").get(), Some(&Err("b".into())));
        assert_eq!(slot("a").get(), None);
    }
}
