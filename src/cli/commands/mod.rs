//! A module for each command, and what several of them share.

pub mod cache;
pub mod compress;
pub mod dedupe;
pub mod diff;
pub mod extract;
pub mod hash;
pub mod list;
pub mod pack;
pub mod reduce;
pub mod remap;
pub mod run;
pub mod shrink;
pub mod stats;
pub mod unpack;
pub mod verify;

mod build_flags;
mod collector;
mod debug_out;
mod entry_pattern;
mod identify;
mod job;
mod layout;
mod manifest;
mod shrink_flags;
