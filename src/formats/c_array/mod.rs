//! Modules as arrays in C source.

mod read;
mod tokens;
mod write;

pub use read::read_arrays;
pub use write::{Identifiers, byte_header, word_header};
