//! The program's heap, on huge pages where Linux and glibc have them.
//!
//! A module touches a megabyte or two. In ordinary pages that costs a fault for every 4 KiB, which
//! takes as long as optimizing a small shader. One huge page costs an eighth of that.

/// Readies the arena of the calling thread. It changes the allocator's limits for the whole process,
/// so the library must not call it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// The most that glibc serves from an arena.
    const LARGEST_BLOCK: usize = 32 << 20;
    const SIZE: usize = LARGEST_BLOCK - HUGE_PAGE;

    // SAFETY: these only set limits, and any values are allowed.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK as _);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGEST_BLOCK as libc::c_int);
    }
    let mut block = Vec::<u8>::new();
    if block.try_reserve_exact(SIZE).is_ok() {
        let skipped = block.as_ptr().align_offset(HUGE_PAGE);
        let pages = block.spare_capacity_mut()[skipped..].as_mut_ptr();
        // SAFETY: the range lies within the block, and this advice changes no contents.
        unsafe { libc::madvise(pages.cast(), SIZE - HUGE_PAGE, libc::MADV_HUGEPAGE) };
        // What comes before the first huge page stays taken, so that the next block starts there.
        block.shrink_to(skipped);
        std::mem::forget(block);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages() {}
