//! A segment's blocks as they are stored, for copying into an archive.

use std::io;

use super::Segment;
use crate::cache::checksum::CHECKSUM_BYTES;

/// Nothing in it has been checked.
pub struct StoredBlock {
    pub frame: Vec<u8>,
    pub checksum: u32,
    pub content_sizes: Vec<u32>,
}

impl Segment {
    pub fn stored_blocks(&self) -> io::Result<Vec<StoredBlock>> {
        let mut blocks = Vec::new();
        for (number, content_sizes) in self.content_sizes()?.into_iter().enumerate() {
            let bytes = self.read_range(self.layout.block(number))?;
            let parts = bytes.split_last_chunk::<CHECKSUM_BYTES>();
            // With a checksum that no empty frame has, a block that is cut off reads as damaged.
            let (frame, checksum) = parts.unwrap_or((&[], &[u8::MAX; CHECKSUM_BYTES]));
            blocks.push(StoredBlock {
                frame: frame.to_vec(),
                checksum: u32::from_le_bytes(*checksum),
                content_sizes,
            });
        }
        Ok(blocks)
    }

    /// For each block, the sizes of its contents.
    fn content_sizes(&self) -> io::Result<Vec<Vec<u32>>> {
        let infos = &self.directory.blocks;
        let mut known: Vec<Vec<Option<u32>>> = infos
            .iter()
            .map(|info| vec![None; info.content_count as usize])
            .collect();
        for page in 0..self.directory.pages.len() {
            self.read_page(page, |_, row| {
                let content = row.content;
                known[content.block as usize][content.index_in_block as usize] = Some(content.size);
            })?;
        }

        let mut blocks = Vec::new();
        for (sizes, info) in known.into_iter().zip(infos) {
            // Of the contents on a damaged page only the total matters, so the first gets it all.
            let known_sizes = sizes.iter().flatten();
            let mut rest =
                known_sizes.fold(info.decoded_size, |rest, &size| rest.saturating_sub(size));
            let size_or_rest =
                |size: Option<u32>| size.unwrap_or_else(|| std::mem::take(&mut rest));
            blocks.push(sizes.into_iter().map(size_or_rest).collect());
        }
        Ok(blocks)
    }
}
