//! The passes. Each file opens with why its pass is sound, and when it declines. `pipeline/`
//! schedules them.

pub mod branches;
pub mod capabilities;
pub mod dead_code;
pub mod dead_stores;
pub mod entry_point;
pub mod forward;
pub mod inline;
pub mod inputs;
pub mod keep;
pub mod legalize;
pub mod loops;
pub mod members;
pub mod memory;
pub mod merge;
pub mod merge_functions;
pub mod name_pattern;
pub mod parameters;
pub mod preconditions;
pub mod selects;
pub mod specialize;
pub mod split;
pub mod strip;
pub mod values;
