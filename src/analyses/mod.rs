//! Facts about a module, kept in flat tables. Passes get them from the editor, which knows when
//! they are outdated.

mod aliasing;
mod blocks;
mod calls;
mod constants;
mod decorations;
pub mod effects;
mod fast_math;
mod function_refs;
mod memory;
mod nesting;
mod private_owners;
mod traits;
mod types;
mod use_counts;

pub use aliasing::are_disjoint;
pub use blocks::{Block, Blocks};
pub use calls::{Calls, only_called};
pub use constants::Constants;
pub use decorations::{Decorations, sorted_annotations};
pub use function_refs::FunctionRefs;
pub use memory::{Memory, global_variables};
pub use nesting::Nesting;
pub use private_owners::{PrivateOwners, is_plain_private, named_outside_code};
pub use traits::Traits;
pub use types::Types;
pub use use_counts::{Time, UseCounts};
