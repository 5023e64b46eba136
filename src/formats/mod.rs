//! The forms in which modules are stored.

pub mod bytes;
#[cfg(feature = "c-array")]
pub mod c_array;
#[cfg(feature = "fossilize")]
pub mod fossilize;
#[cfg(feature = "cache")]
pub mod windows_names;
