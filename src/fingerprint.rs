//! A hash that is equal for modules that differ only in how they were written down.

use std::fmt;
use std::str::FromStr;

use crate::error::{ParseError, Result};
use crate::options::{Ids, Options};
use crate::shrink::{Shrinker, Shrunk};

/// The BLAKE3 hash of a module's canonical form.
///
/// The canonical form is what [`shrink`](crate::shrink) gives with every pass and dense ids. So it ignores numbering,
/// declaration order, debug info and code without effect, and a module and its shrunk form have the same one. Within
/// one [`SCHEME`](Self::SCHEME), a module keeps its fingerprint in every release. To store a hash for longer than that,
/// use a [`Key`](crate::Key).
///
/// It is displayed as `v4-` and 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    /// The version of the scheme. It goes up whenever a release changes any module's canonical form.
    pub const SCHEME: u32 = 4;

    /// The hash, without the scheme's version.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    fn options() -> Options {
        Options {
            ids: Ids::Dense,
            ..Options::default()
        }
    }

    fn of(canonical: &Shrunk) -> Self {
        Self(blake3::hash(&canonical.bytes()).into())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}-{}", Self::SCHEME, blake3::Hash::from(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = ParseError;

    /// Takes what it is displayed as. One of another scheme is refused, since it could never be equal to ours.
    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let hash = text
            .strip_prefix(&format!("v{}-", Self::SCHEME))
            .and_then(|hex| blake3::Hash::from_hex(hex).ok());
        hash.map(|hash| Self(hash.into()))
            .ok_or_else(|| ParseError::new(text, "a fingerprint of this release's scheme"))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The fingerprint of a module's words. If it holds something unknown, only its debug info is ignored.
pub fn fingerprint(words: &[u32]) -> Result<Fingerprint> {
    Shrinker::new()
        .shrink(words, &Fingerprint::options())
        .map(Fingerprint::of)
}

/// The fingerprint of a `.spv` file's contents.
pub fn fingerprint_bytes(bytes: &[u8]) -> Result<Fingerprint> {
    Shrinker::new()
        .fingerprint_bytes(bytes)
        .map(|(fingerprint, _)| fingerprint)
}

impl Shrinker {
    /// Like [`fingerprint_bytes`], and also gives the canonical form that was hashed, with its warnings.
    pub fn fingerprint_bytes(&mut self, bytes: &[u8]) -> Result<(Fingerprint, &Shrunk)> {
        self.shrink_bytes(bytes, &Fingerprint::options())
            .map(|canonical| (Fingerprint::of(canonical), canonical))
    }
}
