//! The `.spvpack` archive: many modules in little space, each readable on its own.
//!
//! ```
//! use spvmin::pack::{Reader, Writer};
//!
//! let module = std::fs::read("corpus/modules/skin.vert.spv")?;
//! let mut writer = Writer::new();
//! writer.add("meshes/skin.spv", &module)?;
//! let archive = writer.finish()?;
//!
//! let reader = Reader::open(&archive)?;
//! let entry = reader.find("meshes/skin.spv").ok_or("no such entry")?;
//! let mut words = vec![0; entry.size() / 4];
//! entry.decode_words(&mut words)?;
//! assert_eq!(words[0], 0x0723_0203);
//! assert_eq!(entry.to_vec()?, module);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/reference/archive-format.md` specifies the format.

mod block;
mod block_cache;
mod codec;
#[cfg(feature = "cli")]
mod costs;
mod error;
mod index;
mod reader;
pub(crate) mod wire;
#[cfg(feature = "writer")]
mod writer;

pub use error::{Error, Result};
pub use index::{FORMAT_VERSION, is_archive};
pub use reader::{Entry, Reader};
#[cfg(feature = "writer")]
pub use writer::{Prepared, Writer};
// A cache's segments are made of an archive's blocks.
#[cfg(feature = "cache")]
pub(crate) use {block::Block, block_cache::BlockCache, writer::ContentKey};
#[cfg(feature = "cli")]
pub(crate) use {
    index::{BlockInfo, Index},
    writer::PackedBlock,
};
