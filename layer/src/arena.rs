//! Owns the copies that the layer passes down in place of the caller's structures.

use std::ptr;

/// Nothing moves or is freed until the arena is dropped.
#[derive(Default)]
pub struct Arena {
    /// `u64` has the alignment of every Vulkan structure.
    blocks: Vec<Vec<u64>>,
}

impl Arena {
    pub fn add_slice<T: Copy>(&mut self, values: &[T]) -> *mut T {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        // SAFETY: a slice has that many bytes.
        unsafe { self.add_bytes(values.as_ptr().cast(), size_of_val(values)) }.cast()
    }

    /// # Safety
    /// `source` has to point at `size` bytes.
    pub unsafe fn add_bytes(&mut self, source: *const u8, size: usize) -> *mut u8 {
        let mut block: Vec<u64> = Vec::with_capacity(size.div_ceil(size_of::<u64>()));
        let start = block.as_mut_ptr().cast();
        // SAFETY: the new block has room for `size` bytes. Its length stays 0, so the padding
        // among them is never read as a number.
        unsafe { ptr::copy_nonoverlapping(source, start, size) };
        self.blocks.push(block);
        start
    }
}
