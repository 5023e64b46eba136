//! Modules as arrays in C source, as `glslangValidator --vn`, `xxd -i` and the like write them.
//!
//! ```
//! use spvmin::c_array::{Identifier, byte_header, read_arrays};
//!
//! let module = std::fs::read("corpus/modules/skin.vert.spv")?;
//! let arrays = read_arrays(&byte_header(&Identifier::parse("skin")?, &module))?;
//! assert_eq!((&arrays[0].name[..], &arrays[0].bytes), ("skin", &module));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod contents;
mod literals;
mod names;
mod quotes;
mod read;
mod strays;
mod tokens;
mod write;

pub use read::{Array, Malformed, read_arrays};
pub use write::{Identifier, byte_header, word_header};
#[cfg(feature = "cli")]
pub(crate) use write::{entries_header, is_our_header};
