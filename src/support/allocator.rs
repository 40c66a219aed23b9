//! The program's allocator on glibc: the system's, behind a list of freed blocks for each small size.
//!
//! Passes make and drop many small tables, which this serves without a lock or a search. It saves a
//! twentieth of a run. An allocator with a heap of its own gains as much, but takes longer to start
//! than a small shader takes to optimize.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// How many bytes of freed blocks a thread keeps.
const MOST_KEPT: usize = 1 << 20;

thread_local! {
    static LISTS: FreeLists = const {
        FreeLists { heads: [const { Cell::new(ptr::null_mut()) }; _], room: Cell::new(0) }
    };
}

/// Lets the calling thread keep freed blocks. They are lost when it ends, so this is for threads
/// that last.
pub fn keep_blocks_on_this_thread() {
    LISTS.with(|lists| lists.room.set(MOST_KEPT));
}

/// A block size of 8 bytes short of a multiple of 16, as glibc has them.
#[derive(Clone, Copy)]
struct Class(usize);

impl Class {
    const COUNT: usize = 129;
    const ALIGN: usize = align_of::<u64>();

    #[inline]
    fn of(layout: Layout) -> Option<Self> {
        let number = (layout.size() + 7) / 16;
        (number < Self::COUNT && layout.align() <= Self::ALIGN).then_some(Self(number))
    }

    #[inline]
    fn layout(self) -> Layout {
        Layout::from_size_align(self.0 * 16 + 8, Self::ALIGN).expect("the size is small")
    }
}

struct FreeLists {
    /// Each block on a list starts with the address of the next.
    heads: [Cell<*mut u8>; Class::COUNT],
    room: Cell<usize>,
}

/// The allocator of the `spvopt` program.
pub struct Allocator;

// SAFETY: a small block always comes from `System` with its class's layout, which covers the one
// that was asked for and can hold an address, and it goes back with the same. A block is on a list
// only from its `dealloc` to the `alloc` that takes it off, and only one thread sees that list.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = Class::of(layout) else { return unsafe { System.alloc(layout) } };
        LISTS.with(|lists| {
            let block = lists.heads[class.0].get();
            if block.is_null() {
                return unsafe { System.alloc(class.layout()) };
            }
            lists.heads[class.0].set(unsafe { block.cast::<*mut u8>().read() });
            lists.room.set(lists.room.get() + class.layout().size());
            block
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some(class) = Class::of(layout) else {
            return unsafe { System.dealloc(block, layout) };
        };
        LISTS.with(|lists| match lists.room.get().checked_sub(class.layout().size()) {
            Some(room) => {
                lists.room.set(room);
                unsafe { block.cast::<*mut u8>().write(lists.heads[class.0].replace(block)) }
            }
            None => unsafe { System.dealloc(block, class.layout()) },
        });
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if Class::of(layout).is_none() {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for this layout.
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        if Class::of(old).is_none() && Class::of(new).is_none() {
            return unsafe { System.realloc(block, old, size) };
        }
        let moved = unsafe { self.alloc(new) };
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, size.min(old.size()));
                self.dealloc(block, old);
            }
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_keep_their_bytes_whatever_happens_to_others() {
        keep_blocks_on_this_thread();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut live: Vec<(*mut u8, Layout, u8)> = Vec::new();
        let holds = |block, size, byte| {
            unsafe { std::slice::from_raw_parts(block, size) }.iter().all(|it: &u8| *it == byte)
        };
        for _ in 0..5000 {
            let (size, mark) = (1 + (rng.usize(..4000) >> rng.u32(..8)), rng.u8(1..));
            let (block, layout) = if live.len() < 50 {
                let layout = Layout::from_size_align(size, 1 << rng.u32(..7)).unwrap();
                let block = unsafe { Allocator.alloc_zeroed(layout) };
                assert!(holds(block, size, 0));
                (block, layout)
            } else {
                let (block, old, mark) = live.swap_remove(rng.usize(..live.len()));
                let block = unsafe { Allocator.realloc(block, old, size) };
                assert!(holds(block, size.min(old.size()), mark));
                (block, Layout::from_size_align(size, old.align()).unwrap())
            };
            assert!(block.addr().is_multiple_of(layout.align()));
            unsafe { block.write_bytes(mark, size) };
            match rng.bool() {
                true => live.push((block, layout, mark)),
                false => unsafe { Allocator.dealloc(block, layout) },
            }
        }
    }
}
