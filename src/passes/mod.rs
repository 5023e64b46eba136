//! The passes. Each file opens with why its pass is sound, and when it declines.

pub mod branches;
pub mod constant_operands;
pub mod context;
pub mod dead_code;
pub mod forward;
pub mod keep;
pub mod loops;
pub mod members;
pub mod memory;
pub mod merge;
pub mod parameters;
pub mod refused_constants;
pub mod stray_operands;
pub mod strip;
pub mod twin_functions;
pub mod values;
