//! The places in a file where a module may start, found in one pass with one buffer.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};

use memchr::memmem;

use super::cursor::Cursor;
use crate::spirv::MAGIC;
use crate::spirv::extent::{START_WORDS, is_start};

pub const WORD_BYTES: usize = size_of::<u32>();
const START_BYTES: usize = START_WORDS * WORD_BYTES;
const CHUNK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub fn word(self, bytes: [u8; WORD_BYTES]) -> u32 {
        match self {
            Self::Little => u32::from_le_bytes(bytes),
            Self::Big => u32::from_be_bytes(bytes),
        }
    }

    fn magic(self) -> [u8; WORD_BYTES] {
        match self {
            Self::Little => MAGIC.to_le_bytes(),
            Self::Big => MAGIC.to_be_bytes(),
        }
    }
}

/// A header that is followed by a module's first instruction.
#[derive(Clone, Copy)]
pub struct Start {
    pub offset: u64,
    pub order: ByteOrder,
}

pub struct Starts<'a> {
    file: &'a File,
    /// Those that were found and not handed out yet, in order.
    queue: VecDeque<Start>,
    /// Where the search goes on, unless it has reached the end.
    unsearched: Option<u64>,
    chunk: Vec<u8>,
}

impl<'a> Starts<'a> {
    pub fn new(file: &'a File) -> Self {
        Self {
            file,
            queue: VecDeque::new(),
            unsearched: Some(0),
            chunk: Vec::with_capacity(CHUNK_BYTES),
        }
    }

    pub fn pop(&mut self) -> io::Result<Option<Start>> {
        self.peek(0)?;
        Ok(self.queue.pop_front())
    }

    /// The start that comes after `skipped` others.
    pub fn peek(&mut self, skipped: usize) -> io::Result<Option<Start>> {
        while self.queue.len() <= skipped
            && let Some(offset) = self.unsearched
        {
            self.search_chunk(offset)?;
        }
        Ok(self.queue.get(skipped).copied())
    }

    fn search_chunk(&mut self, offset: u64) -> io::Result<()> {
        self.chunk.clear();
        Cursor::at(self.file, offset)
            .take(CHUNK_BYTES as u64)
            .read_to_end(&mut self.chunk)?;

        let mut found = Vec::new();
        for order in [ByteOrder::Little, ByteOrder::Big] {
            for index in memmem::find_iter(&self.chunk, &order.magic()) {
                if begins_with_start(&self.chunk[index..], order) {
                    let offset = offset + index as u64;
                    found.push(Start { offset, order });
                }
            }
        }
        found.sort_by_key(|start| start.offset);
        self.queue.extend(found);

        // The chunks overlap, so that each start lies whole in exactly one.
        self.unsearched = if self.chunk.len() == CHUNK_BYTES {
            Some(offset + (CHUNK_BYTES - START_BYTES + 1) as u64)
        } else {
            None
        };
        Ok(())
    }
}

fn begins_with_start(bytes: &[u8], order: ByteOrder) -> bool {
    let (words, _) = bytes.as_chunks();
    words
        .first_chunk()
        .is_some_and(|words| is_start(words.map(|word| order.word(word))))
}
