//! Removes the capabilities and extensions that nothing in the module needs any longer.

mod families;
mod optional;

pub use families::remove_unused_capabilities;
pub use optional::remove_optional_capabilities;
