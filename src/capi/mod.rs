//! The C interface. `include/spvmin.h` documents it, and states what each pointer must be.

#![allow(unsafe_code, clippy::missing_safety_doc)]

#[cfg(feature = "reader")]
mod archive;
#[cfg(feature = "cache")]
mod cache;
#[cfg(feature = "fingerprint")]
mod hashes;
mod options;
mod pointers;
mod shrink;
#[cfg(feature = "spvz")]
mod spvz;
mod status;
#[cfg(feature = "writer")]
mod writer;

use std::ffi::c_char;

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
