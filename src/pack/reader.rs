//! Reading entries from an archive in memory.

use std::fmt;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::block::Block;
use super::codec::{Form, decode_module, read_form};
use super::error::{Error, Result};
use super::index::{BlockInfo, Index};
use super::wire::decompress;

const DEFAULT_CACHE_BYTES: usize = 32 << 20;
/// The cache is searched from end to end.
const MAX_CACHED_BLOCKS: usize = 1024;
const MALFORMED: Error = Error::Damaged("a block is malformed");

/// An open archive. It is `Sync`: any number of threads may decode from it at once.
///
/// Opening reads only the index. Decoding an entry checks and decompresses the one block that holds it, and the blocks
/// used last are kept.
pub struct Reader<'a> {
    archive: Bytes<'a>,
    pub(super) index: Index,
    /// Where each block starts, and where the last one ends.
    offsets: Vec<u64>,
    /// The most recently used is last.
    cache: Mutex<Vec<(usize, Arc<Block>)>>,
    cache_limit: Option<usize>,
}

enum Bytes<'a> {
    Borrowed(&'a [u8]),
    /// They are only ever read, so a panic cannot leave them half changed.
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

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &String::from_utf8_lossy(self.name()))
            .field("size", &self.size())
            .finish()
    }
}

impl Reader<'static> {
    /// Like [`open`](Self::open), but the reader keeps the bytes. They can be a vector, an `Arc` or a mapped file.
    pub fn open_owned(archive: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let reader = Self::read_index(Bytes::Owned(AssertUnwindSafe(Box::new(archive))))?;
        reader.check_length().map(|()| reader)
    }
}

/// One name in an archive, and what is stored under it.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    reader: &'a Reader<'a>,
    index: usize,
}

impl<'a> Reader<'a> {
    /// Checks the header, the index and the archive's length. The bytes need not be aligned.
    pub fn open(archive: &'a [u8]) -> Result<Self> {
        let reader = Self::salvage(archive)?;
        reader.check_length().map(|()| reader)
    }

    /// Like [`open`](Self::open), but accepts an archive that is cut short or has grown, to save what is whole.
    pub fn salvage(archive: &'a [u8]) -> Result<Self> {
        Self::read_index(Bytes::Borrowed(archive))
    }

    fn read_index(archive: Bytes<'a>) -> Result<Self> {
        let (index, start) = Index::read(&archive)?;
        let mut offsets = vec![start as u64];
        for block in &index.blocks {
            offsets.push(offsets[offsets.len() - 1] + u64::from(block.stored_size));
        }
        Ok(Self {
            archive,
            index,
            offsets,
            cache: Mutex::default(),
            cache_limit: None,
        })
    }

    /// Whether the archive has exactly the length that its index gives.
    pub fn check_length(&self) -> Result<()> {
        match (
            self.archive.len() as u64,
            self.offsets[self.offsets.len() - 1],
        ) {
            (found, expected) if found < expected => Err(Error::Truncated { found, expected }),
            (found, expected) if found > expected => {
                Err(Error::Damaged("stray bytes follow the last block"))
            }
            _ => Ok(()),
        }
    }

    /// Sets how many bytes of decompressed blocks are kept. 0 keeps none. The default is 32 MiB, or one shared block if
    /// that is larger.
    #[must_use]
    pub fn with_cache_limit(self, bytes: usize) -> Self {
        Self {
            cache: Mutex::default(),
            cache_limit: Some(bytes),
            ..self
        }
    }

    /// How many bytes the cache holds now.
    pub fn cached_bytes(&self) -> usize {
        self.cache().iter().map(|(_, block)| block.memory()).sum()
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
        self.get(self.index.find(name.as_ref())?)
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

    /// About how many of the archive's bytes hold contents that no entry names. Only updates leave any.
    /// Each block's stored size is shared out by its contents' decoded sizes.
    pub fn dead_bytes(&self) -> u64 {
        let mut dead_sizes = self.index.sizes.clone();
        (0..self.len()).for_each(|entry| dead_sizes[self.index.content(entry)] = 0);
        let dead_part = |(number, block): (usize, &BlockInfo)| {
            let dead: u64 = dead_sizes[block.contents.clone()]
                .iter()
                .copied()
                .map(u64::from)
                .sum();
            u64::from(block.stored_size) * dead / self.index.decoded_size(number).max(1) as u64
        };
        self.index.blocks.iter().enumerate().map(dead_part).sum()
    }

    fn cache(&self) -> MutexGuard<'_, Vec<(usize, Arc<Block>)>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A block's stored bytes, once they have passed their checksum.
    pub(super) fn frame(&self, block: usize) -> Result<&[u8]> {
        let (found, expected) = (
            self.archive.len() as u64,
            self.offsets[self.offsets.len() - 1],
        );
        if self.offsets[block + 1] > found {
            return Err(Error::Truncated { found, expected });
        }
        let frame = &self.archive[self.offsets[block] as usize..self.offsets[block + 1] as usize];
        let is_whole = crc32fast::hash(frame) == self.index.blocks[block].checksum;
        is_whole
            .then_some(frame)
            .ok_or(Error::Damaged("a block fails its checksum"))
    }

    fn block(&self, number: usize) -> Result<Arc<Block>> {
        let mut cache = self.cache();
        if let Some(at) = cache.iter().rposition(|entry| entry.0 == number) {
            let block = cache[at].1.clone();
            cache[at..].rotate_left(1);
            return Ok(block);
        }
        // Unlocked meanwhile, so that a miss holds up no other thread.
        drop(cache);
        let count = self.index.blocks[number].contents.len();
        let payload = decompress(
            self.frame(number)?,
            Block::largest_payload(self.index.decoded_size(number), count),
        )?;
        let block = Arc::new(Block::new(payload, count).ok_or(MALFORMED)?);
        let mut cache = self.cache();
        cache.retain(|entry| entry.0 != number);
        cache.push((number, block.clone()));
        let mut total: usize = cache.iter().map(|entry| entry.1.memory()).sum();
        let limit = self
            .cache_limit
            .unwrap_or(DEFAULT_CACHE_BYTES.max(if count > 1 { block.memory() } else { 0 }));
        while total > limit || cache.len() > MAX_CACHED_BLOCKS {
            total -= cache.remove(0).1.memory();
        }
        Ok(block)
    }

    /// `buffer` gives one of exactly the content's size, and is asked only once the block has been found to agree.
    fn decode<B: AsMut<[u8]>>(
        &self,
        content: usize,
        buffer: impl FnOnce(usize) -> Result<B>,
    ) -> Result<B> {
        let number = self.index.block_of(content);
        let block = self.block(number)?;
        let mut streams = block.streams(content - self.index.blocks[number].contents.start);
        let form = read_form(&mut streams).ok_or(MALFORMED)?;
        let size = self.index.sizes[content] as usize;
        let agrees = if form == Form::Plain {
            streams.text.0.len() == size
        } else {
            size.is_multiple_of(4)
        };
        if !agrees {
            return Err(MALFORMED);
        }
        let decode = |words: &mut [u32]| {
            decode_module(&block.shapes, streams.clone(), words).ok_or(MALFORMED)?;
            if (form == Form::BigEndian) != cfg!(target_endian = "big") {
                words.iter_mut().for_each(|word| *word = word.swap_bytes());
            }
            Ok(())
        };
        let mut buffer = buffer(size)?;
        match bytemuck::try_cast_slice_mut(buffer.as_mut()) {
            _ if form == Form::Plain => buffer.as_mut().copy_from_slice(streams.text.0),
            Ok(words) => decode(words)?,
            Err(_) => {
                let mut aligned = zeroed(size / 4)?;
                decode(&mut aligned)?;
                buffer
                    .as_mut()
                    .copy_from_slice(bytemuck::cast_slice(&aligned));
            }
        }
        Ok(buffer)
    }

    pub(super) fn content_to_vec(&self, content: usize) -> Result<Vec<u8>> {
        self.decode(content, zeroed)
    }
}

fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| Error::OutOfMemory)
}

impl<'a> Entry<'a> {
    /// Its place in order of name.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its name: UTF-8, unless it came from a file name that was not. Check it before you use it as a path.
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

    /// Writes its bytes to the start of `buffer`, and returns how many they are. After an error they are unspecified.
    pub fn decode(&self, buffer: &mut [u8]) -> Result<usize> {
        let (found, needed) = (buffer.len(), self.size());
        let buffer = buffer
            .get_mut(..needed)
            .ok_or(Error::BufferTooSmall { found, needed })?;
        self.reader
            .decode(self.content(), |_| Ok(buffer))
            .map(|_| needed)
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
