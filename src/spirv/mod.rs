//! The binary format: grammar tables, the checked module, views of its instructions, and edits.

mod accessors;
mod body;
mod commit;
mod declarations;
mod depth;
mod edit;
pub mod encoding;
#[cfg(feature = "cli")]
pub mod extent;
mod generated;
pub mod grammar;
mod id;
mod inst;
mod locals;
mod module;
mod op;
mod op_set;
pub mod operands;
mod parse;
pub mod requirements;
mod resolve_ids;
mod sections;
mod shortcut;
pub mod sizes;
mod slot;
mod split;
mod structure;
#[cfg(test)]
pub mod testing;
mod write;

pub use generated::names::*;
pub use id::{Id, IdMap, IdSet};
pub use inst::Inst;
pub use module::Module;
pub use sections::{Function, Sections};
pub use write::Numbering;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
/// Magic number, version, generator, id bound and schema.
pub const HEADER_WORDS: usize = 5;
/// Where the header holds the id bound.
pub const BOUND_WORD: usize = 3;
