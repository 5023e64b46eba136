//! The names of a cache's files. They hold its version and its tag, where no flipped bit reaches
//! them, and the list of them is the only manifest.

use std::cmp::Reverse;
use std::fmt;
use std::io;

use super::FORMAT_VERSION;
use super::storage::Folder;

/// Held for each short operation.
pub const LOCK: &str = "v1.spvlock";
/// Held for the whole of a compaction.
pub const COMPACTION_LOCK: &str = "v1-compaction.spvlock";
/// The segment that a compaction is writing.
pub const DRAFT: &str = "v1.spvdraft";

const JOURNAL: &str = "spvjournal";
const SEGMENT: &str = "spvsegment";
const EXTENSIONS: [&str; 4] = ["spvlock", "spvdraft", JOURNAL, SEGMENT];

/// The hash of a version tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(u64);

impl Tag {
    pub fn of(tag: &[u8]) -> Self {
        let mut hash = [0; 8];
        hash.copy_from_slice(&blake3::hash(tag).as_bytes()[..8]);
        Self(u64::from_be_bytes(hash))
    }
}

/// Each new journal or segment gets a higher number than any that the folder has had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartNumber(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    Journal,
    Segment,
}

/// The name of a journal or a segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PartName {
    pub tag: Tag,
    pub number: PartNumber,
    pub kind: PartKind,
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extension = match self.kind {
            PartKind::Journal => JOURNAL,
            PartKind::Segment => SEGMENT,
        };
        write!(f, "v1-{:016x}-{}.{extension}", self.tag.0, self.number.0)
    }
}

impl PartName {
    fn parse(text: &str) -> Option<Self> {
        let (stem, extension) = text.strip_prefix("v1-")?.split_once('.')?;
        let (tag, number) = stem.split_once('-')?;
        let kind = match extension {
            JOURNAL => PartKind::Journal,
            SEGMENT => PartKind::Segment,
            _ => return None,
        };
        let name = Self {
            tag: Tag(u64::from_str_radix(tag, 16).ok()?),
            number: PartNumber(number.parse().ok()?),
            kind,
        };
        // Another spelling of the same numbers is somebody else's file.
        (name.to_string() == text).then_some(name)
    }
}

/// The format version in the name of a cache's file, of whichever release.
fn version_in(name: &str) -> Option<u32> {
    let (stem, extension) = name.strip_prefix('v')?.rsplit_once('.')?;
    if !EXTENSIONS.contains(&extension) {
        return None;
    }
    stem.split('-').next()?.parse().ok()
}

/// What a folder is, going by its files' names.
#[derive(Clone, Copy)]
pub enum Verdict {
    Empty,
    Cache,
    Newer(u32),
    Foreign,
}

pub struct Listing {
    /// The highest number comes first.
    pub parts: Vec<PartName>,
    pub has_draft: bool,
    is_empty: bool,
    newest_version: Option<u32>,
}

impl Listing {
    pub fn read(folder: &dyn Folder) -> io::Result<Self> {
        let names = folder.list()?;
        let mut parts: Vec<PartName> = names.iter().filter_map(|n| PartName::parse(n)).collect();
        parts.sort_by_key(|part| Reverse(part.number));
        Ok(Self {
            parts,
            has_draft: names.iter().any(|name| name == DRAFT),
            is_empty: names.is_empty(),
            newest_version: names.iter().filter_map(|name| version_in(name)).max(),
        })
    }

    pub fn verdict(&self) -> Verdict {
        match self.newest_version {
            Some(version) if version > FORMAT_VERSION => Verdict::Newer(version),
            Some(_) => Verdict::Cache,
            None if self.is_empty => Verdict::Empty,
            None => Verdict::Foreign,
        }
    }
}
