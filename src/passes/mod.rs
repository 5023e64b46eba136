//! The passes. Each file opens with why its pass is sound, and when it declines. `pass_table.rs` schedules them.

pub mod branches;
pub mod dead_code;
pub mod forward;
pub mod keep;
pub mod legalize;
pub mod loops;
pub mod members;
pub mod memory;
pub mod merge;
pub mod merge_functions;
pub mod name_pattern;
pub mod parameters;
pub mod strip;
pub mod values;
