//! Keeps the decompressed blocks that were used last.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::block::Block;

const DEFAULT_LIMIT: usize = 32 << 20;
/// The cache is searched from end to end, so it must stay short.
const MAX_BLOCKS: usize = 1024;

/// A cache that any number of threads may use at once.
pub struct BlockCache<K: Copy + Eq> {
    /// The most recently used is last.
    blocks: Mutex<Vec<CachedBlock<K>>>,
    limit: Option<usize>,
}

struct CachedBlock<K> {
    key: K,
    block: Arc<Block>,
}

impl<K: Copy + Eq> Default for BlockCache<K> {
    /// Keeps 32 MiB, or one block of several contents if that is larger.
    fn default() -> Self {
        Self {
            blocks: Mutex::default(),
            limit: None,
        }
    }
}

impl<K: Copy + Eq> BlockCache<K> {
    /// Keeps at most `bytes` of blocks.
    pub fn with_limit(bytes: usize) -> Self {
        Self {
            blocks: Mutex::default(),
            limit: Some(bytes),
        }
    }

    pub fn cached_bytes(&self) -> usize {
        memory_of(&self.lock())
    }

    /// `load` runs without the lock, so that a miss holds up no other thread. Two threads may
    /// therefore load the same block.
    pub fn get_or_load<E>(
        &self,
        key: K,
        load: impl FnOnce() -> Result<Block, E>,
    ) -> Result<Arc<Block>, E> {
        if let Some(block) = self.get(key) {
            return Ok(block);
        }
        let block = Arc::new(load()?);
        self.insert(key, Arc::clone(&block));
        Ok(block)
    }

    /// Also makes the block the most recently used.
    fn get(&self, key: K) -> Option<Arc<Block>> {
        let mut blocks = self.lock();
        let position = blocks.iter().rposition(|cached| cached.key == key)?;
        let block = Arc::clone(&blocks[position].block);
        blocks[position..].rotate_left(1);
        Some(block)
    }

    fn insert(&self, key: K, block: Arc<Block>) {
        let limit = self.limit.unwrap_or_else(|| default_limit(&block));
        let mut blocks = self.lock();
        blocks.retain(|cached| cached.key != key);
        blocks.push(CachedBlock { key, block });

        let mut total = memory_of(&blocks);
        while total > limit || blocks.len() > MAX_BLOCKS {
            let oldest = blocks.remove(0);
            total -= oldest.block.memory();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<CachedBlock<K>>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A block of several contents always fits, or it would be decompressed again for each of them.
fn default_limit(newest: &Block) -> usize {
    if newest.content_count() > 1 {
        DEFAULT_LIMIT.max(newest.memory())
    } else {
        DEFAULT_LIMIT
    }
}

fn memory_of<K>(blocks: &[CachedBlock<K>]) -> usize {
    blocks.iter().map(|cached| cached.block.memory()).sum()
}
