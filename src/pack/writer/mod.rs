//! Making an archive.

mod base;
mod grouping;
mod update;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::io::{self, Write};
use std::num::NonZeroUsize;

use super::block;
use super::codec::encode_block;
use super::error::{Error, Result, within_limit};
use super::index::{BlockInfo, Index};
use super::wire::{compress, decompress};
use crate::limits::{MAX_BLOCK_BYTES, MAX_MODULE_BYTES, MAX_NAME_BYTES};
use crate::threads::map_in_order;
use grouping::Features;

/// zstd's highest level that needs no extra memory.
const LEVEL: i32 = 19;

/// The decoded bytes in a block. `tools/bench/run blocks` measures what other sizes give.
const DEFAULT_BLOCK_BYTES: usize = 10 << 20;

type ContentKey = [u8; blake3::OUT_LEN];

/// The part of [`Writer::add`] that needs no writer, so that many threads can do it.
pub struct Prepared {
    key: ContentKey,
    size: u32,
    /// Lightly compressed, since a writer holds every content until the end.
    held: Box<[u8]>,
    features: Features,
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("size", &self.size).finish_non_exhaustive()
    }
}

impl Prepared {
    /// `bytes` need not be a module.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let size = within_limit(bytes.len(), "an entry's size in bytes", MAX_MODULE_BYTES)? as u32;
        Ok(Self {
            key: blake3::hash(bytes).into(),
            size,
            held: compress(bytes, 1)?.into(),
            features: Features::of(bytes),
        })
    }
}

/// Collects entries, and packs them without loss. The same entries give the same archive, in whatever order they came.
#[derive(Default)]
pub struct Writer {
    names: BTreeMap<Vec<u8>, ContentKey>,
    contents: HashMap<ContentKey, Prepared>,
    threads: Option<NonZeroUsize>,
    block_size: Option<usize>,
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("entries", &self.len()).finish_non_exhaustive()
    }
}

/// A block as it goes into the archive.
struct Packed {
    frame: Vec<u8>,
    contents: Vec<(ContentKey, u32)>,
}

impl Writer {
    /// A writer with no entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets it compress on this many threads. Without this it starts none.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets about how many bytes of entries share a block, up to 128 MiB. The default is 10 MiB. Smaller blocks make the
    /// archive larger, and one entry quicker to read.
    #[must_use]
    pub fn with_block_size(self, bytes: usize) -> Self {
        Self { block_size: Some(bytes.clamp(1, MAX_BLOCK_BYTES / 2)), ..self }
    }

    fn block_size(&self) -> u64 {
        self.block_size.unwrap_or(DEFAULT_BLOCK_BYTES) as u64
    }

    /// Adds an entry. Its name is a relative path with `/` between its parts. Adding the same entry again is harmless.
    pub fn add(&mut self, name: impl AsRef<[u8]>, bytes: &[u8]) -> Result<()> {
        self.add_prepared(name, Prepared::new(bytes)?)
    }

    /// Like [`add`](Self::add).
    pub fn add_prepared(&mut self, name: impl AsRef<[u8]>, content: Prepared) -> Result<()> {
        let name = name.as_ref();
        let shown = || String::from_utf8_lossy(name).into_owned();
        within_limit(name.len(), "a name's length in bytes", MAX_NAME_BYTES)?;
        if name.contains(&0) || name.split(|&byte| byte == b'/').any(|part| matches!(part, b"" | b"." | b"..")) {
            return Err(Error::BadName(shown()));
        } else if *self.names.entry(name.to_vec()).or_insert(content.key) != content.key {
            return Err(Error::NameClash(shown()));
        }
        self.contents.entry(content.key).or_insert(content);
        Ok(())
    }

    /// The number of entries so far.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there is an entry with this name.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.names.contains_key(name.as_ref())
    }

    /// Whether there are no entries yet.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The archive.
    pub fn finish(self) -> Result<Vec<u8>> {
        self.assemble(&self.pack_all_but(&[])?)
    }

    /// Writes what [`finish`](Self::finish) gives, without joining it in memory. Nothing is written until all is packed.
    /// An [`Error`] of the archive's own comes wrapped in an `io::Error`.
    pub fn finish_to(self, mut output: impl Write) -> io::Result<()> {
        let blocks = self.pack_all_but(&[]).map_err(io::Error::other)?;
        output.write_all(&self.header_and_index(&blocks).map_err(io::Error::other)?)?;
        blocks.iter().try_for_each(|block| output.write_all(&block.frame))?;
        output.flush()
    }

    fn on_threads<T: Sync>(&self, items: &[T], work: impl Fn(&T) -> Result<Packed> + Sync) -> Result<Vec<Packed>> {
        map_in_order(items, self.threads.unwrap_or(NonZeroUsize::MIN), |(), item| work(item)).into_iter().collect()
    }

    /// New blocks for the contents that `copied` lack.
    fn pack_all_but(&self, copied: &[&Packed]) -> Result<Vec<Packed>> {
        let mut placed: HashSet<&ContentKey> =
            copied.iter().flat_map(|block| &block.contents).map(|(key, _)| key).collect();
        let new: Vec<&Prepared> =
            self.names.values().filter(|&key| placed.insert(key)).map(|key| &self.contents[key]).collect();
        self.on_threads(&grouping::group(&new, self.block_size()), |group| pack_block(group))
    }

    /// The archive of `blocks`, which hold every content.
    fn assemble<'a>(&self, blocks: impl IntoIterator<Item = &'a Packed> + Clone) -> Result<Vec<u8>> {
        let mut archive = self.header_and_index(blocks.clone())?;
        blocks.into_iter().for_each(|block| archive.extend(&block.frame));
        Ok(archive)
    }

    fn header_and_index<'a>(&self, blocks: impl IntoIterator<Item = &'a Packed>) -> Result<Vec<u8>> {
        let (mut index, mut numbers) = (Index::default(), HashMap::new());
        for block in blocks {
            let first = index.sizes.len();
            for &(key, size) in &block.contents {
                numbers.insert(key, index.sizes.len());
                index.sizes.push(size);
            }
            let (stored_size, checksum) = (block.frame.len() as u32, crc32fast::hash(&block.frame));
            index.blocks.push(BlockInfo { stored_size, checksum, contents: first..index.sizes.len() });
        }
        self.names.iter().try_for_each(|(name, key)| index.push_entry(name, numbers[key]))?;
        index.write(LEVEL)
    }
}

fn pack_block(group: &[&Prepared]) -> Result<Packed> {
    let contents =
        group.iter().map(|content| decompress(&content.held, MAX_MODULE_BYTES)).collect::<Result<Vec<_>>>()?;
    let (shapes, streams) = encode_block(&contents);
    let frame = compress(&block::join(&shapes, &streams), LEVEL)?;
    Ok(Packed { frame, contents: group.iter().map(|content| (content.key, content.size)).collect() })
}
