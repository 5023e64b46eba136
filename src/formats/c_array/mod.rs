//! Modules as arrays in C source.

mod contents;
mod literals;
mod names;
mod quotes;
mod read;
mod strays;
mod tokens;
mod write;

pub use read::read_arrays;
pub use write::{Identifier, byte_header, entries_header, is_our_header, word_header};
