//! Modules as arrays in C source, as `glslangValidator --vn`, `xxd -i` and the like write them.
//!
//! ```
//! use spvmin::c_array::{Identifier, byte_header, read_arrays};
//!
//! let module = std::fs::read("corpus/modules/skin.vert.spv")?;
//! let header = byte_header(&Identifier::parse("skin")?, &module);
//! let arrays = read_arrays(&header)?;
//! assert_eq!(arrays[0].name, "skin");
//! assert_eq!(arrays[0].bytes, module);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conditions;
mod contents;
mod literals;
mod malformed;
mod names;
mod quotes;
mod read;
mod strays;
mod tokens;
mod write;

pub use malformed::Malformed;
pub use read::{Array, read_arrays};
pub use write::{Identifier, byte_header, word_header};
#[cfg(feature = "cli")]
pub(crate) use write::{entries_header, is_our_header};
