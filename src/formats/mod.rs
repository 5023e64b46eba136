//! The forms in which modules are stored.

pub mod bytes;
#[cfg(feature = "cli")]
#[allow(missing_docs, reason = "public only for the fuzz targets")]
pub mod c_array;
#[cfg(feature = "cli")]
#[allow(missing_docs, reason = "public only for the fuzz targets")]
pub mod fossilize;
