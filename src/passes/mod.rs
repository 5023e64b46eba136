//! The passes. Each file opens with why its pass is sound, and when it declines.

pub mod constant_operands;
pub mod dead_code;
pub mod forward;
pub mod merge;
pub mod strip;
