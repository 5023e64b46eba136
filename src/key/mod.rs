//! A hash of a module that no release changes. `docs/key.md` specifies it, and each file here is one step of that.
//!
//! People store keys, so every rule is frozen. That is why this folder has lists of its own where the passes have
//! similar ones, and why it must never use theirs.

mod debug_info;
mod digests;
mod items;
mod numbering;
mod reach;
mod record;

use std::fmt;
use std::str::FromStr;

use self::items::Items;
use self::record::{Reference, record};
use crate::error::{Error, ErrorKind, ParseError, Result};
use crate::formats::bytes;
use crate::spirv::{Id, Module};

/// The BLAKE3 hash of a module's reachable instructions, without its debug info.
///
/// It ignores numbering, declaration order, debug info, byte order and unreachable declarations. All else counts, so a
/// module and its shrunk form seldom have the same one. No release changes a module's key: it is the hash to store.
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

    /// Takes what it is displayed as.
    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let hash = text
            .strip_prefix("key-")
            .and_then(|hex| blake3::Hash::from_hex(hex).ok());
        hash.map(|hash| Self(hash.into()))
            .ok_or_else(|| ParseError::new(text, "a key"))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The key of a module's words. A module that holds something unknown has none: see [`ErrorKind::Unknown`].
pub fn key(words: &[u32]) -> Result<Key> {
    let mut module = Module::default();
    module.read_as_is(words)?;
    if let Some(opaque) = module.opaque.first() {
        return Err(Error::at(
            opaque.warning.offset,
            ErrorKind::Unknown(opaque.warning.unknown),
        ));
    }
    let items = Items::new(&module);
    let roots = reach::roots(&items);
    let reachable = reach::reachable(&items, &roots)?;
    let (numbered, numbers) = numbering::number(&items, &roots, &reachable);
    let unnumbered: Vec<Id> = reachable
        .into_iter()
        .filter(|&item| numbers[item].is_none())
        .collect();
    let digests = digests::refine(&items, &unnumbered, &numbers)?;

    let record_of = |&item: &Id| {
        record(&items, item, &|used| {
            Reference::to(used, &numbers, &digests)
        })
    };
    let mut sorted: Vec<Vec<u32>> = unnumbered.iter().map(record_of).collect();
    sorted.sort_unstable();
    let [magic, version, generator, _bound, schema] = module.header();
    let header = vec![
        magic,
        version,
        generator,
        schema,
        numbered.len() as u32,
        sorted.len() as u32,
    ];
    let mut hasher = blake3::Hasher::new();
    for words in [header]
        .into_iter()
        .chain(numbered.iter().map(record_of))
        .chain(sorted)
    {
        hasher.update(&bytes::little_endian(&words));
    }
    Ok(Key(hasher.finalize().into()))
}

/// The key of a `.spv` file's contents.
pub fn key_bytes(bytes: &[u8]) -> Result<Key> {
    key(&bytes::words(bytes)?)
}
