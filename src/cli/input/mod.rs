//! Finding and reading what the commands work on.

pub mod archive;
pub mod file;
pub mod search;
pub mod sources;
