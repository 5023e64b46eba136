//! What the fuzz targets share.

pub mod mutate;
pub mod unsealed;

use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Fails if `work` holds more memory at once than `size` bytes of input explain, whether or not it touches it.
pub fn in_proportion<T>(size: usize, work: impl FnOnce() -> T) -> T {
    const FIXED_BYTES: usize = 4 << 20;
    const BYTES_PER_BYTE: usize = 256;
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let result = work();
    let peak = HEAP.peak_usage().saturating_sub(before);
    assert!(
        peak <= FIXED_BYTES + BYTES_PER_BYTE * size,
        "{peak} bytes were allocated for {size}"
    );
    result
}
