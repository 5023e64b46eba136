//! The passes. Each file opens with why its pass is sound, and when it declines.

pub mod dead_code;
pub mod forward;
pub mod merge;
pub mod signed_indices;
pub mod strip;
