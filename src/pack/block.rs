//! A decompressed block: a table of shapes, and then each stream of all its contents in turn.

use std::ops::Range;

#[cfg(feature = "writer")]
use super::codec::EncodedBlock;
use super::codec::{Form, STREAM_COUNT, Shapes, Streams, decode_module, read_form};
use super::error::{Error, Result};
use super::wire::{self, Cursor};

const MALFORMED: Error = Error::Damaged("a block is malformed");

/// Ends each content's part of a stream. Searching for it is quick, and it compresses far better
/// than lengths would.
type Separator = [u8; 4];

/// Its contents are numbered from 0. To ask for one beyond `content_count` is the caller's bug.
pub struct Block {
    payload: Vec<u8>,
    shapes: Shapes,
    /// Stream by stream, and within that content by content.
    parts: Vec<Range<u32>>,
}

impl Block {
    /// `decoded_size` is that of all the contents together. The caller checks the frame's checksum.
    pub fn decompress(frame: &[u8], decoded_size: usize, content_count: usize) -> Result<Self> {
        let payload = wire::decompress(frame, largest_payload(decoded_size, content_count))?;
        Self::parse(payload, content_count).ok_or(MALFORMED)
    }

    fn parse(payload: Vec<u8>, content_count: usize) -> Option<Self> {
        let mut cursor = Cursor::new(&payload);
        let separator: Separator = cursor.word()?.to_le_bytes();
        let shapes = Shapes::read(Cursor::new(cursor.bytes()?))?;

        let streams_start = payload.len() - cursor.rest().len();
        let part_count = content_count * STREAM_COUNT;
        let mut parts = Vec::new();
        let mut start = streams_start;
        for offset in memchr::memmem::find_iter(cursor.rest(), &separator).take(part_count) {
            let end = streams_start + offset;
            parts.push(start as u32..end as u32);
            start = end + separator.len();
        }
        if parts.len() != part_count || start != payload.len() {
            return None;
        }

        Some(Self {
            payload,
            shapes,
            parts,
        })
    }

    pub fn content_count(&self) -> usize {
        self.parts.len() / STREAM_COUNT
    }

    /// About how many bytes the block takes in memory.
    pub fn memory(&self) -> usize {
        self.payload.len() + size_of_val(&self.parts[..]) + self.shapes.memory()
    }

    /// Decodes a content into `buffer`, which has exactly the content's size.
    pub fn decode_content(&self, content_in_block: usize, buffer: &mut [u8]) -> Result<()> {
        self.content(content_in_block, buffer.len())?.decode(buffer)
    }

    /// Decodes a content of `size` bytes, which are allocated only if the block allows that size.
    pub fn content_to_vec(&self, content_in_block: usize, size: usize) -> Result<Vec<u8>> {
        let content = self.content(content_in_block, size)?;
        let mut bytes = zeroed(size)?;
        content.decode(&mut bytes)?;
        Ok(bytes)
    }

    /// A content's part of each stream.
    #[cfg(feature = "cli")]
    pub fn parts_of(&self, content_in_block: usize) -> impl Iterator<Item = &[u8]> {
        (0..STREAM_COUNT).map(move |stream| self.part(stream, content_in_block))
    }

    fn part(&self, stream: usize, content_in_block: usize) -> &[u8] {
        let part = &self.parts[stream * self.content_count() + content_in_block];
        &self.payload[part.start as usize..part.end as usize]
    }

    fn content(&self, content_in_block: usize, size: usize) -> Result<Content<'_>> {
        let mut streams =
            Streams::from_fn(|stream| Cursor::new(self.part(stream, content_in_block)));
        let form = read_form(&mut streams).ok_or(MALFORMED)?;
        let allows_size = match form {
            Form::Plain => streams.text.rest().len() == size,
            Form::LittleEndian | Form::BigEndian => size.is_multiple_of(4),
        };
        if !allows_size {
            return Err(MALFORMED);
        }
        Ok(Content {
            shapes: &self.shapes,
            form,
            streams,
        })
    }
}

/// A content whose form has been read, and allows the size of the buffer that it will fill.
struct Content<'a> {
    shapes: &'a Shapes,
    form: Form,
    streams: Streams<Cursor<'a>>,
}

impl Content<'_> {
    fn decode(self, buffer: &mut [u8]) -> Result<()> {
        if self.form == Form::Plain {
            buffer.copy_from_slice(self.streams.text.rest());
            return Ok(());
        }
        if let Ok(words) = bytemuck::try_cast_slice_mut(buffer) {
            return self.decode_words(words);
        }

        let mut aligned = zeroed(buffer.len() / 4)?;
        self.decode_words(&mut aligned)?;
        buffer.copy_from_slice(bytemuck::cast_slice(&aligned));
        Ok(())
    }

    fn decode_words(self, words: &mut [u32]) -> Result<()> {
        decode_module(self.shapes, self.streams, words).ok_or(MALFORMED)?;
        let is_big_endian = self.form == Form::BigEndian;
        if is_big_endian != cfg!(target_endian = "big") {
            for word in words {
                *word = word.swap_bytes();
            }
        }
        Ok(())
    }
}

/// A content's streams take no more than the content, which is otherwise stored plain. Its shapes
/// take under twice as much.
fn largest_payload(decoded_size: usize, content_count: usize) -> usize {
    3 * decoded_size + 32 * (content_count + 1)
}

fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| Error::OutOfMemory)
}

/// The inverse of `Block::parse`.
#[cfg(feature = "writer")]
pub fn join(block: &EncodedBlock) -> Vec<u8> {
    use super::wire::Sink;

    let mut parts = Vec::with_capacity(STREAM_COUNT * block.contents.len());
    for stream in 0..STREAM_COUNT {
        parts.extend(block.contents.iter().map(|content| content.all()[stream]));
    }
    let separator = choose_separator(&parts);

    let mut payload = separator.to_vec();
    payload.bytes(&block.shape_table);
    for part in parts {
        payload.extend_from_slice(part);
        payload.extend_from_slice(&separator);
    }
    payload
}

/// A separator that occurs in none of the parts.
#[cfg(feature = "writer")]
fn choose_separator(parts: &[&[u8]]) -> Separator {
    const FIRST_CHOICE: u32 = 0xFAFB_FCFD;

    for attempt in 0..u32::MAX {
        let separator = (FIRST_CHOICE ^ attempt).to_le_bytes();
        let may_overlap_itself = separator[1..].contains(&separator[0]);
        let occurs_in = |part: &&[u8]| memchr::memmem::find(part, &separator).is_some();
        if !may_overlap_itself && !parts.iter().any(occurs_in) {
            return separator;
        }
    }
    Separator::default()
}
