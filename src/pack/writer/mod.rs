//! Making an archive.

mod base;
mod grouping;
mod prepared;
mod store;
mod update;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;

use super::block;
use super::codec::encode_block;
use super::error::{Error, Result, check_limit};
use super::index::{BlockInfo, Index};
use super::wire::{compress, decompress};
use crate::limits::{MAX_BLOCK_BYTES, MAX_MODULE_BYTES, MAX_NAME_BYTES};
use crate::threads::map_in_order;
pub use prepared::{ContentKey, Prepared};
use store::{Scratch, Store};

/// zstd's highest level that needs no extra memory.
const LEVEL: i32 = 19;
/// The level of a fast writer. `tools/bench/run archive` measures what it costs.
const FAST_LEVEL: i32 = 3;

/// The decoded bytes in a block. `tools/bench/run blocks` measures what other sizes give.
const DEFAULT_BLOCK_BYTES: usize = 10 << 20;

/// Collects entries, and packs them without loss. The same entries give the same archive, in
/// whatever order they came.
#[derive(Default)]
pub struct Writer {
    names: BTreeMap<Vec<u8>, ContentKey>,
    contents: HashMap<ContentKey, Prepared>,
    threads: Option<NonZeroUsize>,
    block_size: Option<usize>,
    is_fast: bool,
    store: Store,
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("entries", &self.len())
            .finish_non_exhaustive()
    }
}

/// A block as it goes into the archive.
pub struct PackedBlock {
    pub frame: Vec<u8>,
    pub contents: Vec<PackedContent>,
}

pub struct PackedContent {
    pub key: ContentKey,
    /// In bytes, once decoded.
    pub size: u32,
}

impl Writer {
    /// A writer with no entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets it compress on this many threads. Without this it starts none.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self {
            threads: Some(threads),
            ..self
        }
    }

    /// Sets about how many bytes of entries share a block, up to 128 MiB. The default is 10 MiB.
    /// Smaller blocks make the archive larger, and one entry quicker to read.
    #[must_use]
    pub fn with_block_size(self, bytes: usize) -> Self {
        Self {
            block_size: Some(bytes.clamp(1, MAX_BLOCK_BYTES / 2)),
            ..self
        }
    }

    /// Packs several times as fast, into a larger archive of the same format. Entries that are
    /// added afterwards are held uncompressed.
    #[must_use]
    pub fn with_fast(self, is_fast: bool) -> Self {
        Self { is_fast, ..self }
    }

    /// Holds at most `bytes` of the entries in memory, where they take about a third of their size.
    /// The rest go to an empty file that `create` opens for reading and writing, if it comes to
    /// that. Without this, all stay in memory.
    #[must_use]
    pub fn with_scratch_file(mut self, bytes: usize, create: fn() -> io::Result<File>) -> Self {
        self.store.scratch = Some(Scratch {
            memory_limit: bytes,
            create,
        });
        self
    }

    fn level(&self) -> i32 {
        if self.is_fast { FAST_LEVEL } else { LEVEL }
    }

    fn block_size(&self) -> u64 {
        self.block_size.unwrap_or(DEFAULT_BLOCK_BYTES) as u64
    }

    /// Adds an entry. Its name is a relative path with `/` between its parts. Adding the same entry
    /// again is harmless. One entry's name cannot be another's folder, as with `a` and `a/b`, since
    /// the two could not be unpacked.
    pub fn add(&mut self, name: impl AsRef<[u8]>, bytes: &[u8]) -> Result<()> {
        let prepare = self.preparer();
        self.add_prepared(name, prepare(bytes)?)
    }

    /// How this writer wants its contents prepared.
    pub(crate) fn preparer(&self) -> fn(&[u8]) -> Result<Prepared> {
        if self.is_fast {
            Prepared::fast
        } else {
            Prepared::new
        }
    }

    /// Like [`add`](Self::add).
    pub fn add_prepared(&mut self, name: impl AsRef<[u8]>, content: Prepared) -> Result<()> {
        check_name(name.as_ref())?;
        self.check_fits_beside_entries(name.as_ref())?;
        self.add_beside_any_name(name, content)
    }

    /// Refuses a name that is an entry's folder, or that has an entry for one of its folders.
    fn check_fits_beside_entries(&self, name: &[u8]) -> Result<()> {
        let clash = |file: &[u8], inside: &[u8]| Error::FileAsFolder {
            file: shown(file),
            inside: shown(inside),
        };
        let mut folders = memchr::memchr_iter(b'/', name).map(|end| &name[..end]);
        if let Some(file) = folders.find(|&folder| self.names.contains_key(folder)) {
            return Err(clash(file, name));
        }

        let as_folder = [name, b"/"].concat();
        match self.names.range(as_folder.clone()..).next() {
            Some((inside, _)) if inside.starts_with(&as_folder) => Err(clash(name, inside)),
            _ => Ok(()),
        }
    }

    /// For a caller that makes sure by itself that no name is another's folder.
    pub(crate) fn add_beside_any_name(
        &mut self,
        name: impl AsRef<[u8]>,
        mut content: Prepared,
    ) -> Result<()> {
        let name = name.as_ref();
        check_name(name)?;
        if self.names.get(name).is_some_and(|&key| key != content.key) {
            return Err(Error::NameClash(shown(name)));
        }

        let key = content.key;
        if let Entry::Vacant(vacant) = self.contents.entry(key) {
            self.store.admit(&mut content.held)?;
            vacant.insert(content);
        }
        self.names.insert(name.to_vec(), key);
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
        let blocks = self.pack_all_but(&[])?;
        self.assemble(&blocks)
    }

    /// Writes what [`finish`](Self::finish) gives, without joining it in memory. Nothing is written
    /// until all is packed. An [`Error`] of the archive's own comes wrapped in an `io::Error`.
    pub fn finish_to(self, mut output: impl Write) -> io::Result<()> {
        let blocks = self.pack_all_but(&[]).map_err(io::Error::other)?;
        let index = self.header_and_index(&blocks).map_err(io::Error::other)?;
        output.write_all(&index)?;
        for block in &blocks {
            output.write_all(&block.frame)?;
        }
        output.flush()
    }

    /// The blocks alone, for a caller that has an index of its own.
    #[cfg(feature = "cache")]
    pub(crate) fn into_blocks(self) -> Result<Vec<PackedBlock>> {
        self.pack_all_but(&[])
    }

    /// Makes a block of each item, on the writer's threads.
    fn make_blocks<T: Sync>(
        &self,
        items: &[T],
        make_block: impl Fn(&T) -> Result<PackedBlock> + Sync,
    ) -> Result<Vec<PackedBlock>> {
        let threads = self.threads.unwrap_or(NonZeroUsize::MIN);
        let blocks = map_in_order(items, threads, |(), item| make_block(item));
        blocks.into_iter().collect()
    }

    /// New blocks for the contents that `copied` lack.
    fn pack_all_but(&self, copied: &[&PackedBlock]) -> Result<Vec<PackedBlock>> {
        let mut placed: HashSet<&ContentKey> = copied
            .iter()
            .flat_map(|block| &block.contents)
            .map(|content| &content.key)
            .collect();
        let mut new_contents = Vec::new();
        for key in self.names.values() {
            if placed.insert(key) {
                new_contents.push(&self.contents[key]);
            }
        }

        let groups = grouping::group(&new_contents, self.block_size());
        self.make_blocks(&groups, |group| self.pack_block(group))
    }

    fn pack_block(&self, group: &[&Prepared]) -> Result<PackedBlock> {
        let encoded = encode_block(&self.read_contents(group)?);
        let frame = compress(&block::join(&encoded), self.level())?;
        let contents = group
            .iter()
            .map(|content| PackedContent {
                key: content.key,
                size: content.size,
            })
            .collect();
        Ok(PackedBlock { frame, contents })
    }

    fn read_contents(&self, group: &[&Prepared]) -> Result<Vec<Vec<u8>>> {
        let mut contents = Vec::with_capacity(group.len());
        for content in group {
            let frame = self.store.read(&content.held)?;
            contents.push(decompress(&frame, MAX_MODULE_BYTES)?);
        }
        Ok(contents)
    }

    /// The archive of `blocks`, which hold every content.
    fn assemble<'a>(
        &self,
        blocks: impl IntoIterator<Item = &'a PackedBlock> + Clone,
    ) -> Result<Vec<u8>> {
        let mut archive = self.header_and_index(blocks.clone())?;
        for block in blocks {
            archive.extend_from_slice(&block.frame);
        }
        Ok(archive)
    }

    fn header_and_index<'a>(
        &self,
        blocks: impl IntoIterator<Item = &'a PackedBlock>,
    ) -> Result<Vec<u8>> {
        let mut index = Index::default();
        let mut content_numbers = HashMap::new();
        for block in blocks {
            let first_content = index.sizes.len();
            for content in &block.contents {
                content_numbers.insert(content.key, index.sizes.len());
                index.sizes.push(content.size);
            }
            index.blocks.push(BlockInfo {
                stored_size: block.frame.len() as u32,
                checksum: crc32fast::hash(&block.frame),
                contents: first_content..index.sizes.len(),
            });
        }

        for (name, key) in &self.names {
            index.push_entry(name, content_numbers[key])?;
        }
        index.write(self.level())
    }
}

fn check_name(name: &[u8]) -> Result<()> {
    check_limit(name.len(), "a name's length in bytes", MAX_NAME_BYTES)?;
    let has_bad_part = name
        .split(|&byte| byte == b'/')
        .any(|part| matches!(part, b"" | b"." | b".."));
    if has_bad_part || name.contains(&0) {
        return Err(Error::BadName(shown(name)));
    }
    Ok(())
}

/// A name as an error shows it.
fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
