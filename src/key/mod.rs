//! A hash of a module that no release changes. `docs/reference/key.md` specifies it, and each file here is
//! one step of that.
//!
//! People store keys, so every rule is frozen. That is why this folder has lists of its own where
//! the passes have similar ones, and why it must never use theirs.

pub(crate) mod debug_info;
mod digests;
mod items;
mod numbering;
mod reach;
mod record;

use std::fmt;
use std::str::FromStr;

use self::items::Items;
use self::numbering::Numbering;
use self::record::{Digest, Reference, record};
use crate::error::{Error, ErrorKind, ParseError, Result};
use crate::formats::bytes;
use crate::spirv::{Id, IdMap, Module};

/// The BLAKE3 hash of a module's reachable instructions, without its debug info.
///
/// It ignores numbering, declaration order, debug info, byte order and unreachable declarations.
/// All else counts, so a module and its shrunk form seldom have the same one. No release changes a
/// module's key: it is the hash to store.
///
/// It is displayed as `key-` and 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 32]);

impl Key {
    /// The hash.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "key-{}", blake3::Hash::from(self.0))
    }
}

impl FromStr for Key {
    type Err = ParseError;

    /// Parses a key as it is displayed.
    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let error = || ParseError::new(text, "a key");
        let hex = text.strip_prefix("key-").ok_or_else(error)?;
        let hash = blake3::Hash::from_hex(hex).map_err(|_| error())?;
        Ok(Self(hash.into()))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The key of a module's words. A module that holds something unknown has none: see
/// [`ErrorKind::Unknown`].
pub fn key(words: &[u32]) -> Result<Key> {
    let mut module = Module::default();
    module.read_as_is(words)?;
    if let Some(opaque) = module.opaque.first() {
        let kind = ErrorKind::Unknown(opaque.warning.unknown);
        return Err(Error::at(opaque.warning.offset, kind));
    }

    let items = Items::new(&module);
    let roots = reach::roots(&items);
    let reachable = reach::reachable(&items, &roots)?;
    let numbering = numbering::number(&items, &roots, &reachable);

    let mut unnumbered = reachable;
    unnumbered.retain(|&item| numbering.numbers[item].is_none());
    let digests = digests::refine(&items, &unnumbered, &numbering.numbers)?;
    Ok(hash_records(&items, &numbering, &unnumbered, &digests))
}

/// The key of a `.spv` file's contents.
pub fn key_bytes(bytes: &[u8]) -> Result<Key> {
    key(&bytes::words(bytes)?)
}

/// Hashes the header, the records of the numbered items in order, and the other records sorted.
fn hash_records(
    items: &Items<'_>,
    numbering: &Numbering,
    unnumbered: &[Id],
    digests: &IdMap<Digest>,
) -> Key {
    let refer = |used| Reference::to(used, &numbering.numbers, digests);
    let mut hasher = blake3::Hasher::new();

    let [magic, version, generator, _bound, schema] = items.module.header();
    let counts = [numbering.order.len() as u32, unnumbered.len() as u32];
    hasher.update(&bytes::little_endian(&[magic, version, generator, schema]));
    hasher.update(&bytes::little_endian(&counts));

    for &item in &numbering.order {
        hasher.update(&bytes::little_endian(&record(items, item, &refer)));
    }

    let mut other_records: Vec<Vec<u32>> = unnumbered
        .iter()
        .map(|&item| record(items, item, &refer))
        .collect();
    other_records.sort_unstable();
    for words in &other_records {
        hasher.update(&bytes::little_endian(words));
    }
    Key(hasher.finalize().into())
}
