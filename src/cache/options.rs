//! How a cache is opened.

use std::path::PathBuf;

use super::file_names::{Listing, Tag};

/// The default is a writable cache with the empty tag, no size limit and no base.
#[derive(Clone, Debug)]
pub struct Options {
    /// `None` stands for the tag under which the cache was last written.
    tag: Option<Tag>,
    pub(super) size_limit: Option<u64>,
    pub(super) bases: Vec<PathBuf>,
    pub(super) is_read_only: bool,
    pub(super) compacts_automatically: bool,
    pub(super) max_segment_weight: u64,
}

/// Bounds the memory that compaction takes. Weight is decoded bytes, plus a charge for each key.
const MAX_SEGMENT_WEIGHT: u64 = 128 << 20;

impl Default for Options {
    fn default() -> Self {
        Self {
            tag: Some(Tag::of(b"")),
            size_limit: None,
            bases: Vec::new(),
            is_read_only: false,
            compacts_automatically: true,
            max_segment_weight: MAX_SEGMENT_WEIGHT,
        }
    }
}

impl Options {
    /// Names the version of whatever makes the values. Entries that were put under another tag are
    /// never served, and compaction deletes them.
    #[must_use]
    pub fn with_tag(self, tag: impl AsRef<[u8]>) -> Self {
        self.with_hashed_tag(Tag::of(tag.as_ref()))
    }

    pub(crate) fn with_hashed_tag(mut self, tag: Tag) -> Self {
        self.tag = Some(tag);
        self
    }

    /// Takes the tag under which the cache was last written, for tools that look into any cache.
    #[must_use]
    pub fn with_stored_tag(mut self) -> Self {
        self.tag = None;
        self
    }

    /// Has compaction keep the files within this many bytes. When they exceed it, the entries that
    /// have gone longest without use are dropped, until about four fifths of it are left.
    #[must_use]
    pub fn with_size_limit(mut self, bytes: u64) -> Self {
        self.size_limit = Some(bytes);
        self
    }

    /// Adds a cache or a `.spvpack` archive that is searched behind this cache and the earlier
    /// bases. It is only read.
    #[must_use]
    pub fn with_base(mut self, path: impl Into<PathBuf>) -> Self {
        self.bases.push(path.into());
        self
    }

    /// Opens a cache that exists, and changes no byte of it.
    #[must_use]
    pub fn with_read_only(mut self, is_read_only: bool) -> Self {
        self.is_read_only = is_read_only;
        self
    }

    /// With `false`, opening and closing never compact. That is then up to
    /// [`maintain`](super::Cache::maintain) and [`compact`](super::Cache::compact).
    #[must_use]
    pub fn with_automatic_compaction(mut self, is_automatic: bool) -> Self {
        self.compacts_automatically = is_automatic;
        self
    }

    pub(super) fn tag_for(&self, listing: &Listing) -> Tag {
        let stored = listing.parts.first().map(|newest| newest.tag);
        self.tag.or(stored).unwrap_or(Tag::of(b""))
    }
}
