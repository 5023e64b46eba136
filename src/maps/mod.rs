//! Flat tables that passes build from a module and consult.

mod blocks;
mod calls;
mod constants;
mod decorations;
pub mod effects;
mod fast_math;
mod memory;
mod mentions;
mod nesting;
mod types;
mod use_counts;

pub use blocks::{Block, Blocks};
pub use calls::{Calls, only_called};
pub use constants::Constants;
pub use decorations::{Decorations, Traits, contents};
pub use memory::{Memory, global_variables};
pub use mentions::Mentions;
pub use nesting::Nesting;
pub use types::Types;
pub use use_counts::UseCounts;
