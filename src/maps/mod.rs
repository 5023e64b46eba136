//! Flat tables that passes build from a module and consult.

mod blocks;
mod calls;
mod decorations;
pub mod effects;
mod memory;
mod mentions;
mod types;

pub use blocks::{Block, Blocks};
pub use calls::Calls;
pub use decorations::{Decorations, Traits, contents};
pub use memory::{Memory, global_memory};
pub use mentions::Mentions;
pub use types::Types;
