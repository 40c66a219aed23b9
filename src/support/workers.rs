//! The threads of a run.

use std::num::NonZeroUsize;
use std::sync::{Barrier, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::allocator::keep_blocks_on_this_thread;
use super::failure::Failure;
use crate::Optimizer;
use crate::sort::Sort;

/// A pool that files and functions share or, for one job, the calling thread alone.
pub struct Workers(Option<ThreadPool>);

impl Workers {
    pub const SERIAL: Self = Self(None);

    /// `None` asks for one thread per processor.
    pub fn new(jobs: Option<NonZeroUsize>) -> Result<Self, Failure> {
        if jobs == Some(NonZeroUsize::MIN) {
            return Ok(Self::SERIAL);
        }
        let threads = ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from));
        let pool = threads.start_handler(|_| keep_blocks_on_this_thread()).build();
        pool.map(|pool| Self(Some(pool)))
            .map_err(|cause| Failure::new(format!("cannot start threads: {cause}")))
    }

    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(1, ThreadPool::current_num_threads)
    }

    /// The optimizer to run on these workers: without a pool it must not start rayon's global one.
    pub fn adapt(&self, optimizer: Optimizer) -> Result<Optimizer, Failure> {
        Ok(if self.0.is_some() { optimizer } else { optimizer.flag("--serial")? })
    }

    /// Runs `work` where rayon's parallel iterators use these workers.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Maps the items, starting them strictly in order, and returns the results in that order.
    ///
    /// A thread never starts an item in the middle of another, as it may in a parallel iterator.
    /// So one item may wait for another, and no more are in memory than there are threads. Threads
    /// that run out of items help with the functions of the last ones.
    pub fn map<T, R: Send>(
        &self,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let Some(pool) = &self.0 else { return items.map(work).collect() };
        let items = Mutex::new(items.fuse().enumerate());
        let all_started = Barrier::new(pool.current_num_threads());
        let shares = pool.broadcast(|_| {
            all_started.wait();
            std::iter::from_fn(|| items.lock().expect("no holder panics").next())
                .map(|(index, item)| (index, work(item)))
                .collect::<Vec<_>>()
        });
        let mut results: Vec<_> = shares.into_iter().flatten().collect();
        results.stable_sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
