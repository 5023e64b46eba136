//! The kinds of file, which are told from their first bytes.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::file::START_BYTES;
use crate::formats::bytes::{has_magic, is_smol_v};
use crate::formats::fossilize::is_fossilize;
use crate::limits::{MAX_MODULE_BYTES, MAX_TEXT_BYTES};
use crate::{pack, spvz};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Module,
    /// A `.spvz` file.
    Compressed,
    Fossilize,
    Archive,
    /// C source, if it is anything that we can read.
    Text,
    Other,
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Self {
        let start = &bytes[..bytes.len().min(START_BYTES)];
        if has_magic(start) {
            Self::Module
        } else if spvz::is_spvz(start) {
            Self::Compressed
        } else if is_fossilize(start) {
            Self::Fossilize
        } else if pack::is_archive(start) {
            Self::Archive
        } else if may_be_text(start) {
            Self::Text
        } else {
            Self::Other
        }
    }

    /// The limit on the size of an input that has to be held whole.
    pub fn most_bytes(self) -> usize {
        match self {
            Self::Module | Self::Compressed | Self::Other => MAX_MODULE_BYTES,
            Self::Fossilize | Self::Archive | Self::Text => MAX_TEXT_BYTES,
        }
    }

    /// The usual extension, for the kinds that have a magic number.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Module => Some("spv"),
            Self::Compressed => Some("spvz"),
            Self::Fossilize => Some("foz"),
            Self::Archive => Some("spvpack"),
            Self::Text | Self::Other => None,
        }
    }

    pub fn has_magic(self) -> bool {
        self.extension().is_some()
    }

    /// Whether `path` is named like a file of this kind, whatever it holds.
    pub fn suits_name(self, path: &Path) -> bool {
        let Some(usual) = self.extension() else {
            return false;
        };
        path.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case(usual))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Module => "a SPIR-V module",
            Self::Compressed => "a compressed module",
            Self::Fossilize => "a Fossilize archive",
            Self::Archive => "a spvpack archive",
            Self::Text => "text",
            Self::Other => "other data",
        }
    }
}

/// Text has a byte order mark, or few zeros.
fn may_be_text(start: &[u8]) -> bool {
    if is_smol_v(start) {
        return false;
    }
    let has_byte_order_mark = encoding_rs::Encoding::for_bom(start).is_some();
    let zeros = start.iter().filter(|&&byte| byte == 0).count();
    has_byte_order_mark || zeros < START_BYTES / 4
}

/// Up to `count` bytes from the start of a regular file.
pub fn first_bytes(path: &Path, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    let file = File::open(path)?;
    file.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, or whatever a byte order mark says.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text
}
