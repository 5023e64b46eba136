//! The kinds of file, which are told from their first bytes.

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
        match start {
            _ if has_magic(start) => Self::Module,
            _ if spvz::is_spvz(start) => Self::Compressed,
            _ if is_fossilize(start) => Self::Fossilize,
            _ if pack::is_archive(start) => Self::Archive,
            _ if is_smol_v(start) => Self::Other,
            _ if encoding_rs::Encoding::for_bom(start).is_some() => Self::Text,
            _ if start.iter().filter(|&&byte| byte == 0).count() < START_BYTES / 4 => Self::Text,
            _ => Self::Other,
        }
    }

    /// For an input that has to be held whole.
    pub fn most_bytes(self) -> usize {
        if matches!(self, Self::Module | Self::Compressed | Self::Other) {
            MAX_MODULE_BYTES
        } else {
            MAX_TEXT_BYTES
        }
    }

    /// The usual one, for the kinds that a magic number tells.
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
        path.extension()
            .zip(self.extension())
            .is_some_and(|(found, usual)| found.eq_ignore_ascii_case(usual))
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

/// Up to `count` bytes from the start of a regular file.
pub fn first_bytes(path: &Path, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    File::open(path)?
        .take(count as u64)
        .read_to_end(&mut bytes)
        .map(|_| bytes)
}

/// UTF-8, or whatever a byte order mark says.
pub fn text_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
