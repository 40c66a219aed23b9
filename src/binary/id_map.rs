//! A table keyed by id, whose size follows the module and not the ids in it.

use crate::hash::HashMap;

pub struct IdMap<V> {
    /// The last entry is spare, and stays the default.
    dense: Vec<V>,
    sparse: HashMap<u32, V>,
}

impl<V: Copy + Default> IdMap<V> {
    /// For ids below `bound` in a module of about `words` words.
    pub fn new(bound: u32, words: usize) -> Self {
        let dense = vec![V::default(); (bound as usize).min(words * 2 + 1024) + 1];
        Self { dense, sparse: HashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: u32) -> V {
        if (id as usize) + 1 < self.dense.len() {
            self.dense[id as usize]
        } else {
            self.get_sparse(id)
        }
    }

    /// A branchless lookup. It returns the default for an id that is beyond the dense part.
    #[inline]
    pub fn get_if_dense(&self, id: u32) -> V {
        self.dense[(id as usize).min(self.dense.len() - 1)]
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> V {
        self.sparse.get(&id).copied().unwrap_or_default()
    }

    #[inline]
    pub fn entry(&mut self, id: u32) -> &mut V {
        if (id as usize) + 1 < self.dense.len() {
            &mut self.dense[id as usize]
        } else {
            self.sparse_entry(id)
        }
    }

    #[cold]
    fn sparse_entry(&mut self, id: u32) -> &mut V {
        self.sparse.entry(id).or_default()
    }
}
