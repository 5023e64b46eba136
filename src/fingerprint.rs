//! A hash that is equal for modules that differ only in how they were written down.

use std::fmt;
use std::str::FromStr;

use crate::error::{ParseError, Result};
use crate::options::{Ids, Options};
use crate::shrink::{Shrinker, Shrunk};

/// The BLAKE3 hash of a module's canonical form.
///
/// The canonical form is what [`shrink`](crate::shrink) gives with every pass and dense ids. So it
/// ignores numbering, declaration order, debug info and code without effect, and a module and its
/// shrunk form have the same one. Within one [`SCHEME`](Self::SCHEME), a module keeps its
/// fingerprint in every release. To store a hash for longer than that, use a [`Key`](crate::Key).
///
/// It is displayed as `v4-` and 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    /// The version of the scheme. It goes up whenever a release changes any module's canonical
    /// form.
    pub const SCHEME: u32 = 4;

    /// The hash, without the scheme's version.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The options that give the canonical form.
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

    /// Parses a fingerprint as it is displayed. One of another scheme is refused, since it could
    /// never be equal to ours.
    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let error = || ParseError::new(text, "a fingerprint of this release's scheme");
        let prefix = format!("v{}-", Self::SCHEME);
        let hex = text.strip_prefix(&prefix).ok_or_else(error)?;
        let hash = blake3::Hash::from_hex(hex).map_err(|_| error())?;
        Ok(Self(hash.into()))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The fingerprint of a module's words. If it holds something unknown, only its debug info is
/// ignored.
pub fn fingerprint(words: &[u32]) -> Result<Fingerprint> {
    let mut shrinker = Shrinker::new();
    let canonical = shrinker.shrink(words, &Fingerprint::options())?;
    Ok(Fingerprint::of(canonical))
}

/// The fingerprint of a `.spv` file's contents.
pub fn fingerprint_bytes(bytes: &[u8]) -> Result<Fingerprint> {
    let (fingerprint, _) = Shrinker::new().fingerprint_bytes(bytes)?;
    Ok(fingerprint)
}

impl Shrinker {
    /// Like [`fingerprint_bytes`], and also gives the canonical form that was hashed, with its
    /// warnings.
    pub fn fingerprint_bytes(&mut self, bytes: &[u8]) -> Result<(Fingerprint, &Shrunk)> {
        let canonical = self.shrink_bytes(bytes, &Fingerprint::options())?;
        Ok((Fingerprint::of(canonical), canonical))
    }
}
