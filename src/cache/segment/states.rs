//! The table of a segment's states. It changes in place, a chunk at a time.
//!
//! Chunks are aligned, so none straddles two sectors, and a loss of power tears none.

use crate::cache::checksum::{CHECKSUM_BYTES, sealed, unsealed};
use crate::cache::state::State;

pub const CHUNK_BYTES: usize = 64;
pub const STATES_PER_CHUNK: usize = (CHUNK_BYTES - CHECKSUM_BYTES) / 4;

pub type Chunk = [State; STATES_PER_CHUNK];

pub fn table_bytes(entry_count: u32) -> usize {
    (entry_count as usize).div_ceil(STATES_PER_CHUNK) * CHUNK_BYTES
}

/// Takes up to a chunk's number of states.
pub fn write_chunk(states: &[State]) -> Vec<u8> {
    let words = states.iter().map(|state| state.word());
    let mut bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    bytes.resize(CHUNK_BYTES - CHECKSUM_BYTES, 0);
    sealed(bytes)
}

/// Returns `None` if the chunk is damaged.
pub fn read_chunk(bytes: &[u8]) -> Option<Chunk> {
    let words: &[[u8; 4]; STATES_PER_CHUNK] = unsealed(bytes)?.as_chunks().0.try_into().ok()?;
    Some(words.map(|word| State::from_word(u32::from_le_bytes(word))))
}
