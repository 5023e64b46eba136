//! Every limit on input. The manual gives each where it applies.

/// The largest module. Word offsets and ids then fit in 32 bits, with room for all that the passes append.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// Of control flow, and of types. SPIR-V's own limits are 1,023 and 255.
pub const MAX_NESTING: usize = 1 << 18;

#[cfg(feature = "reader")]
pub use archive::*;

#[cfg(feature = "reader")]
mod archive {
    pub const MAX_ENTRIES: usize = 1 << 22;
    pub const MAX_NAME_BYTES: usize = 4096;
    /// All names together; likewise the table of blocks and sizes.
    pub const MAX_INDEX_BYTES: usize = 512 << 20;
    /// One block once decompressed. The largest module fits, since it is stored plain if coding would grow it.
    pub const MAX_BLOCK_BYTES: usize = 2 * super::MAX_MODULE_BYTES;
}

/// C source, or whatever comes through a pipe. A module written as bytes takes six times its size.
#[cfg(feature = "cli")]
pub const MAX_TEXT_BYTES: usize = 7 * MAX_MODULE_BYTES;
/// One decoded Fossilize entry. The largest module's words fit.
#[cfg(feature = "cli")]
pub const MAX_FOSSILIZE_PAYLOAD_BYTES: usize = 2 * MAX_MODULE_BYTES;
