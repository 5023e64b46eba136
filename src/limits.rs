//! Every limit on input. `docs/limits.md` lists them for users.

/// The largest module. Word offsets and ids then fit in 32 bits, with room for all that the passes append.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
