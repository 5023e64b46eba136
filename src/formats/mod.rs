//! The forms in which modules are stored.

pub mod bytes;
#[cfg(feature = "cli")]
pub mod c_array;
#[cfg(feature = "cli")]
pub mod fossilize;
