//! Every limit on input. `docs/reference/limits.md` lists them for users.

#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "each feature uses its own")
)]

/// The largest module. Word offsets and ids then fit in 32 bits, with room for all that the passes
/// append.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// The deepest nesting of control flow, and of types. SPIR-V's own limits are 1,023 and 255.
pub const MAX_NESTING: usize = 1 << 18;

/// The entries in an archive.
pub const MAX_ENTRIES: usize = 1 << 22;
/// The name of one entry.
pub const MAX_NAME_BYTES: usize = 4096;
/// The names of all the entries together.
pub const MAX_ALL_NAMES_BYTES: usize = 256 << 20;
/// Either part of an archive's index, once decompressed. Each name takes up to three bytes more
/// than its length.
pub const MAX_INDEX_BYTES: usize = MAX_ALL_NAMES_BYTES + 3 * MAX_ENTRIES;
/// All that one block holds, once decoded.
pub const MAX_BLOCK_BYTES: usize = MAX_MODULE_BYTES;

/// C source, or a container that comes through a pipe. A module written as bytes takes six times
/// its size.
pub const MAX_TEXT_BYTES: usize = 7 * MAX_MODULE_BYTES;
/// One Fossilize entry, stored or decoded. The largest module's words fit.
pub const MAX_FOSSILIZE_PAYLOAD_BYTES: usize = 2 * MAX_MODULE_BYTES;
/// The JSON values in one Fossilize entry. A module's description has about ten. An entry beyond
/// the limit is taken for something else and copied.
pub const MAX_FOSSILIZE_JSON_VALUES: usize = 1 << 12;

/// The other modules' headers inside a module that `extract` finds. It bounds how often a byte is
/// read.
pub const MAX_NESTED_MODULES: usize = 8;
/// What `extract` reads of one file's symbol tables and their names.
pub const MAX_SYMBOL_BYTES: usize = 256 << 20;

/// How often a key refines the digests of declarations that no code uses. Raising it changes no
/// key.
pub const MAX_KEY_ROUNDS: usize = 64;
