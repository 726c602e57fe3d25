//! The allocator's free pages.

/// Releases free pages below the top of the heap, which glibc otherwise keeps. Other allocators do so by themselves.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and changes only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
