//! A table keyed by id, whose size follows the module and not the ids in it.

use crate::hash::HashMap;

pub struct IdMap<V> {
    dense: Vec<V>,
    sparse: HashMap<u32, V>,
}

impl<V: Copy + Default> IdMap<V> {
    /// For ids below `bound` in a module of about `words` words.
    pub fn new(bound: u32, words: usize) -> Self {
        let dense = vec![V::default(); (bound as usize).min(words * 2 + 1024)];
        Self { dense, sparse: HashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: u32) -> V {
        match self.dense.get(id as usize) {
            Some(&value) => value,
            None => self.get_sparse(id),
        }
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> V {
        self.sparse.get(&id).copied().unwrap_or_default()
    }

    #[inline]
    pub fn entry(&mut self, id: u32) -> &mut V {
        match self.dense.get_mut(id as usize) {
            Some(value) => value,
            None => self.sparse.entry(id).or_default(),
        }
    }
}
