//! Reading entries from an archive in memory.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use super::block::Block;
use super::block_cache::BlockCache;
use super::error::{Error, Result};
use super::index::Index;

/// An open archive. It is `Sync`: any number of threads may decode from it at once.
///
/// Opening reads only the index. Decoding an entry checks and decompresses the one block that holds
/// it, and the blocks used last are kept.
pub struct Reader<'a> {
    archive: Bytes<'a>,
    pub(super) index: Index,
    /// Where each block starts, and where the last one ends.
    offsets: Vec<u64>,
    /// By block number.
    cache: BlockCache<usize>,
}

enum Bytes<'a> {
    Borrowed(&'a [u8]),
    /// The bytes are only ever read, so a panic cannot leave them half changed.
    Owned(AssertUnwindSafe<Box<dyn AsRef<[u8]> + Send + Sync>>),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Owned(owner) => (*owner.0).as_ref(),
        }
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("entries", &self.len())
            .field("bytes", &self.archive.len())
            .finish_non_exhaustive()
    }
}

impl Reader<'static> {
    /// Like [`open`](Self::open), but the reader keeps the bytes. They can be a vector, an `Arc` or
    /// a mapped file.
    pub fn open_owned(archive: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let archive = Bytes::Owned(AssertUnwindSafe(Box::new(archive)));
        let reader = Self::read_index(archive)?;
        reader.check_length()?;
        Ok(reader)
    }
}

impl<'a> Reader<'a> {
    /// Checks the header, the index and the archive's length. The bytes need not be aligned.
    pub fn open(archive: &'a [u8]) -> Result<Self> {
        let reader = Self::salvage(archive)?;
        reader.check_length()?;
        Ok(reader)
    }

    /// Like [`open`](Self::open), but accepts an archive that is cut short or has grown, to save
    /// what is whole.
    pub fn salvage(archive: &'a [u8]) -> Result<Self> {
        Self::read_index(Bytes::Borrowed(archive))
    }

    fn read_index(archive: Bytes<'a>) -> Result<Self> {
        let (index, start) = Index::read(&archive)?;
        let mut offset = start as u64;
        let mut offsets = vec![offset];
        for block in &index.blocks {
            offset += u64::from(block.stored_size);
            offsets.push(offset);
        }
        Ok(Self {
            archive,
            index,
            offsets,
            cache: BlockCache::default(),
        })
    }

    /// Whether the archive has exactly the length that its index gives.
    pub fn check_length(&self) -> Result<()> {
        let found = self.archive.len() as u64;
        let expected = self.expected_length();
        match found.cmp(&expected) {
            Ordering::Less => Err(Error::Truncated { found, expected }),
            Ordering::Greater => Err(Error::Damaged("stray bytes follow the last block")),
            Ordering::Equal => Ok(()),
        }
    }

    fn expected_length(&self) -> u64 {
        self.offsets[self.index.blocks.len()]
    }

    /// Sets how many bytes of decompressed blocks are kept. 0 keeps none. The default is 32 MiB, or
    /// one shared block if that is larger.
    #[must_use]
    pub fn with_cache_limit(self, bytes: usize) -> Self {
        Self {
            cache: BlockCache::with_limit(bytes),
            ..self
        }
    }

    /// How many bytes the cache holds now.
    pub fn cached_bytes(&self) -> usize {
        self.cache.cached_bytes()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entry at `index`, in order of name.
    pub fn get(&self, index: usize) -> Option<Entry<'_>> {
        (index < self.len()).then_some(Entry {
            reader: self,
            index,
        })
    }

    /// The entry with this name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<Entry<'_>> {
        let index = self.index.find(name.as_ref())?;
        self.get(index)
    }

    /// Every entry, in order of name.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        (0..self.len()).map(|index| Entry {
            reader: self,
            index,
        })
    }

    /// Every entry, in the order that is quickest to decode.
    pub fn entries_as_stored(&self) -> Vec<Entry<'_>> {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_by_key(Entry::content);
        entries
    }

    /// About how many of the archive's bytes hold contents that no entry names. Only updates leave
    /// any. Each block's stored size is shared out by its contents' decoded sizes.
    pub fn dead_bytes(&self) -> u64 {
        let mut dead_sizes = self.index.sizes.clone();
        for entry in 0..self.len() {
            dead_sizes[self.index.content(entry)] = 0;
        }

        let mut dead_bytes = 0;
        for (number, block) in self.index.blocks.iter().enumerate() {
            let sizes = &dead_sizes[block.contents.clone()];
            let dead_size: u64 = sizes.iter().copied().map(u64::from).sum();
            let decoded_size = self.index.decoded_size(number).max(1) as u64;
            dead_bytes += u64::from(block.stored_size) * dead_size / decoded_size;
        }
        dead_bytes
    }

    /// A block's stored bytes, once they have passed their checksum.
    pub(super) fn frame(&self, block: usize) -> Result<&[u8]> {
        let start = self.offsets[block];
        let end = self.offsets[block + 1];
        let found = self.archive.len() as u64;
        if end > found {
            let expected = self.expected_length();
            return Err(Error::Truncated { found, expected });
        }

        let frame = &self.archive[start as usize..end as usize];
        if crc32fast::hash(frame) != self.index.blocks[block].checksum {
            return Err(Error::Damaged("a block fails its checksum"));
        }
        Ok(frame)
    }

    /// The block that holds a content, and the content's number within it.
    pub(super) fn locate(&self, content: usize) -> Result<(Arc<Block>, usize)> {
        let number = self.index.block_of(content);
        let contents = &self.index.blocks[number].contents;
        let block = self.cache.get_or_load(number, || {
            let frame = self.frame(number)?;
            Block::decompress(frame, self.index.decoded_size(number), contents.len())
        })?;
        Ok((block, content - contents.start))
    }

    pub(super) fn content_to_vec(&self, content: usize) -> Result<Vec<u8>> {
        let (block, content_in_block) = self.locate(content)?;
        block.content_to_vec(content_in_block, self.index.sizes[content] as usize)
    }
}

/// One name in an archive, and what is stored under it.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    reader: &'a Reader<'a>,
    index: usize,
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &String::from_utf8_lossy(self.name()))
            .field("size", &self.size())
            .finish()
    }
}

impl<'a> Entry<'a> {
    /// Its place in order of name.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its name: UTF-8, unless it came from a file name that was not. Check it before you use it as
    /// a path.
    pub fn name(&self) -> &'a [u8] {
        self.reader.index.name(self.index)
    }

    /// Its size in bytes once decoded.
    pub fn size(&self) -> usize {
        self.reader.index.sizes[self.content()] as usize
    }

    /// A number that the entries with equal bytes share.
    pub fn content(&self) -> usize {
        self.reader.index.content(self.index)
    }

    /// Writes its bytes to the start of `buffer`, and returns how many they are. After an error
    /// they are unspecified.
    pub fn decode(&self, buffer: &mut [u8]) -> Result<usize> {
        let found = buffer.len();
        let needed = self.size();
        let Some(buffer) = buffer.get_mut(..needed) else {
            return Err(Error::BufferTooSmall { found, needed });
        };
        let (block, content_in_block) = self.reader.locate(self.content())?;
        block.decode_content(content_in_block, buffer)?;
        Ok(needed)
    }

    /// [`decode`](Self::decode) into the aligned memory that Vulkan asks for.
    pub fn decode_words(&self, buffer: &mut [u32]) -> Result<usize> {
        self.decode(bytemuck::cast_slice_mut(buffer))
    }

    /// Its bytes, in a new vector.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        self.reader.content_to_vec(self.content())
    }
}
