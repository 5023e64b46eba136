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
//! [`shrink`] takes words, and a [`Shrinker`] keeps its buffers from one module to the next. The
//! library never prints or exits, starts no thread unless asked to, and no input makes it panic.
//!
//! # Features
//!
//! With `default-features = false`, the library only shrinks. These features add the rest:
//!
//! | Feature | Adds | Compiles zstd |
//! |---|---|---|
//! | `reader` | `pack::Reader`, which reads archives | Yes |
//! | `writer` | That, and `pack::Writer` | Yes |
//! | `spvz` | `spvz`, which compresses one module alone | |
//! | `cache` | `cache`, with `writer` and `spvz` | Yes |
//! | `fingerprint` | `fingerprint` and `key` | |
//! | `c-array`, `fossilize` | The modules of those names, which read other formats | |
//! | `reduce` | `reduce`, which cuts a module down | |
//! | `capi` (default) | The C API, as far as the other features provide it | |
//! | `cli` (default) | The two programs, and every feature above but `capi` | Yes |

// On docs.rs, each item gets a badge with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]
// These keep the code plain. `clippy.toml` has their thresholds.
#![warn(
    clippy::fn_params_excessive_bools,
    clippy::manual_let_else,
    clippy::many_single_char_names,
    clippy::multiple_unsafe_ops_per_block,
    clippy::needless_bitwise_bool,
    clippy::needless_for_each,
    clippy::option_option,
    clippy::redundant_else,
    clippy::too_many_lines,
    clippy::undocumented_unsafe_blocks
)]

mod analyses;
#[cfg(feature = "cache")]
pub mod cache;
mod canon;
#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod debug_twin;
mod editor;
mod error;
#[cfg(feature = "fingerprint")]
mod fingerprint;
mod formats;
mod hash;
#[cfg(feature = "fingerprint")]
mod key;
mod limits;
mod options;
#[cfg(feature = "reader")]
pub mod pack;
mod passes;
mod pipeline;
#[cfg(feature = "reduce")]
pub mod reduce;
#[cfg(feature = "cli")]
mod reflection;
mod shrink;
mod spirv;
#[cfg(feature = "spvz")]
pub mod spvz;
#[cfg(feature = "writer")]
mod threads;
mod trace;
mod workarounds;

pub use error::{Error, ErrorKind, ParseError, Result, Unknown, Warning};
#[cfg(feature = "fingerprint")]
pub use fingerprint::{Fingerprint, fingerprint, fingerprint_bytes};
#[cfg(feature = "c-array")]
pub use formats::c_array;
#[cfg(feature = "fossilize")]
pub use formats::fossilize;
#[cfg(feature = "fingerprint")]
pub use key::{Key, key, key_bytes};
pub use options::{Ids, Keep, MapEntry, Options, Pass, Passes, Specialization, StableIds};
pub use shrink::{Shrinker, Shrunk, shrink, shrink_bytes};

/// The manual's examples in Rust.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;
