//! Strips, shrinks and canonicalises SPIR-V modules, without changing what they do.
//!
//! ```
//! let file = std::fs::read("corpus/modules/tonemap.frag.spv")?;
//! let shrunk = spvmin::shrink_bytes(&file, &spvmin::Options::default())?;
//! assert!(shrunk.bytes().len() < file.len());
//! for warning in &shrunk.warnings {
//!     eprintln!("{warning}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`shrink`] takes words, and a [`Shrinker`] keeps its buffers from one module to the next. The library never
//! prints, exits or starts a thread, and no input makes it panic.

#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod canon;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod formats;
mod hash;
mod limits;
mod maps;
mod options;
mod passes;
mod shrink;
mod spirv;

pub use error::{Error, ErrorKind, Result, Unknown, Warning};
pub use options::{Ids, Options, Pass, Passes, StableIds};
pub use shrink::{Shrinker, Shrunk, shrink, shrink_bytes};
