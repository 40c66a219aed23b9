//! One module's way through the optimizer, unless an equal module or the cache has the answer.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::cache::{Cache, Key};
use super::memo::Memo;
use super::product::{Answer, Product};
use super::report::Source;
use crate::support::{Failure, Workers};
use crate::{Optimizer, Warning};

/// What pipelines that were recorded against a module rely on.
const ARCHIVE_FLAGS: [&str; 3] =
    ["--preserve-bindings", "--preserve-interface", "--preserve-spec-constants"];

pub struct Engine {
    optimizer: Optimizer,
    /// As the user gave it, whatever the workers.
    described: Optimizer,
    /// A digest of all that the output depends on besides the input.
    identity: OnceLock<blake3::Hash>,
}

impl Engine {
    fn new(described: Optimizer, workers: &Workers) -> Result<Self, Failure> {
        let optimizer = workers.adapt(described.clone())?;
        Ok(Self { optimizer, described, identity: OnceLock::new() })
    }

    pub fn answer(
        &self,
        module: &[u8],
        memo: Option<&Memo>,
        cache: Option<&Cache>,
    ) -> (Answer, Source) {
        let slot = memo.map(|memo| memo.slot(module)).unwrap_or_default();
        let mut source = Source::Duplicate;
        let answer = slot.get_or_init(|| {
            let entry = cache.map(|cache| (cache, self.key(module)));
            if let Some(product) = entry.and_then(|(cache, key)| cache.load(&key)) {
                source = Source::Cache;
                return Ok(Arc::new(product));
            }
            source = Source::Optimizer;
            let optimized = self.optimizer.run_bytes(module).map_err(|cause| cause.to_string())?;
            let product = Product {
                bytes: optimized.to_bytes(),
                warnings: optimized.warnings.iter().map(ToString::to_string).collect(),
            };
            let has_failed = optimized.warnings.iter().any(Warning::is_internal);
            if let Some((cache, key)) = entry.filter(|_| !has_failed) {
                cache.store(&key, &product);
            }
            Ok(Arc::new(product))
        });
        (answer.clone(), source)
    }

    fn key(&self, module: &[u8]) -> Key {
        let identity = self.identity.get_or_init(|| {
            let mut description = Description(Vec::with_capacity(8192));
            (env!("SPVOPT_BUILD"), &self.described).hash(&mut description);
            blake3::hash(&description.0)
        });
        blake3::keyed_hash(identity.as_bytes(), module)
    }
}

pub struct Engines {
    pub for_files: Engine,
    pub for_archives: Engine,
}

impl Engines {
    pub fn new(optimizer: Optimizer, workers: &Workers) -> Result<Self, Failure> {
        let preserving = ARCHIVE_FLAGS.into_iter().try_fold(optimizer.clone(), Optimizer::flag)?;
        Ok(Self {
            for_files: Engine::new(optimizer, workers)?,
            for_archives: Engine::new(preserving, workers)?,
        })
    }
}

/// Gathers what `#[derive(Hash)]` gives, since BLAKE3 is slow on small pieces.
struct Description(Vec<u8>);

impl Hasher for Description {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Lengths and discriminants come this way. Their width must not depend on the platform.
    fn write_usize(&mut self, number: usize) {
        self.write(&(number as u64).to_le_bytes());
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(blake3::hash(&self.0).as_bytes().as_chunks().0[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::bytes_from_words;
    use crate::pipeline::guard_tests::{MISTYPE_SUM, doubling, optimizer_with};

    #[test]
    fn a_module_that_was_kept_after_a_fault_is_reported_and_not_cached() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path(), None).unwrap();
        let module = bytes_from_words(&doubling());
        let twice = |optimizer: Optimizer| {
            let described = optimizer.clone();
            let engine = Engine { optimizer, described, identity: OnceLock::new() };
            [(); 2].map(|()| engine.answer(&module, None, Some(&cache)))
        };
        let [_, (_, source)] = twice(Optimizer::new());
        assert!(source == Source::Cache);
        for (answer, source) in twice(optimizer_with(MISTYPE_SUM, "--serial")) {
            let product = answer.unwrap();
            assert!(source == Source::Optimizer && product.bytes == module);
            assert!(product.warnings[0].contains("please report"));
        }
    }
}
