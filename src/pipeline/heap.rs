//! Keeps the memory of one module for the next.

use std::hint::black_box;
use std::sync::Once;

/// glibc then keeps up to twice this much free memory in each of its arenas.
const LARGEST_REUSED_BLOCK: usize = 8 << 20;

/// glibc gives a large block back to the kernel as soon as it is freed, and each run would fault its
/// tables in anew. But it adapts to the largest block that has been freed, as `mallopt(3)` tells, so
/// one that is never touched is enough. A host that has set its own limits keeps them.
pub fn keep_freed_memory() {
    static ONCE: Once = Once::new();
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        ONCE.call_once(|| {
            let mut block = Vec::<u8>::new();
            black_box(block.try_reserve_exact(LARGEST_REUSED_BLOCK).map(|()| block)).ok();
        });
    }
}
