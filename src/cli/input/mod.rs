//! Finding and reading what the commands work on.

pub mod archive;
pub mod cache;
pub mod file;
pub mod identity;
pub mod kind;
mod passed_over;
pub mod search;
pub mod sources;
pub mod wildcards;
