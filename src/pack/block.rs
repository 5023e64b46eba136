//! A decompressed block: a table of shapes, and then each stream of all its contents in turn.

use std::ops::Range;

use super::codec::{Shapes, Streams};
use super::wire::Cursor;

/// Ends each content's part of a stream. Searching for it is quick, and it compresses far better than lengths would.
pub type Separator = [u8; 4];

pub struct Block {
    payload: Vec<u8>,
    pub shapes: Shapes,
    /// Stream by stream, and within that content by content.
    parts: Vec<Range<u32>>,
}

impl Block {
    /// Streams take no more than their content, which is otherwise stored plain, and its shapes under twice that.
    pub fn largest_payload(decoded_size: usize, content_count: usize) -> usize {
        3 * decoded_size + 32 * (content_count + 1)
    }

    pub fn new(payload: Vec<u8>, content_count: usize) -> Option<Self> {
        let mut cursor = Cursor(&payload);
        let separator: Separator = cursor.word()?.to_le_bytes();
        let shapes = Shapes::read(Cursor(cursor.bytes()?))?;
        let (base, part_count) = (
            payload.len() - cursor.0.len(),
            content_count * Streams::<()>::COUNT,
        );
        let mut start = base as u32;
        let ends = memchr::memmem::find_iter(cursor.0, &separator)
            .take(part_count)
            .map(|end| (base + end) as u32);
        let parts: Vec<_> = ends
            .map(|end| std::mem::replace(&mut start, end + separator.len() as u32)..end)
            .collect();
        (parts.len() == part_count && start as usize == payload.len()).then_some(Self {
            payload,
            shapes,
            parts,
        })
    }

    pub fn streams(&self, content: usize) -> Streams<Cursor<'_>> {
        Streams::from_fn(|stream| {
            let part = &self.parts[stream * (self.parts.len() / Streams::<()>::COUNT) + content];
            Cursor(&self.payload[part.start as usize..part.end as usize])
        })
    }

    pub fn memory(&self) -> usize {
        self.payload.len() + size_of_val(&self.parts[..]) + self.shapes.memory()
    }
}

/// The inverse of `Block::new`.
#[cfg(feature = "writer")]
pub fn join(shapes: &[u8], contents: &[Streams<Vec<u8>>]) -> Vec<u8> {
    use super::wire::Sink;
    let parts = || {
        (0..Streams::<()>::COUNT)
            .flat_map(|stream| contents.iter().map(move |content| content.all()[stream]))
    };
    // A first byte that differs from the others keeps a separator from overlapping itself.
    let candidates = (0..u32::MAX)
        .map(|n| (0xFAFB_FCFD ^ n).to_le_bytes())
        .filter(|bytes| !bytes[1..].contains(&bytes[0]));
    let occurs =
        |separator: &Separator| parts().any(|part| memchr::memmem::find(part, separator).is_some());
    let separator = candidates
        .into_iter()
        .find(|separator| !occurs(separator))
        .unwrap_or_default();
    let mut payload = separator.to_vec();
    payload.bytes(shapes);
    parts().for_each(|part| payload.extend(part.iter().chain(&separator)));
    payload
}
