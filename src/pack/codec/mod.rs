//! A module as short streams that repeat from one module to the next.
//!
//! Results are counted from 1 in order of definition, and operands name them by distance or by a
//! tag. The real ids lie in a stream of their own. The decoder knows no grammar: each instruction
//! cites a shape that its block spells out.

mod decode;
#[cfg(feature = "writer")]
mod draft;
#[cfg(feature = "writer")]
mod encode;
mod numbers;
#[cfg(feature = "writer")]
mod outline;
mod shape;
#[cfg(feature = "writer")]
mod shape_table;
#[cfg(feature = "writer")]
mod tags;

pub use decode::{Form, decode_module, read_form};
#[cfg(feature = "writer")]
pub use encode::{EncodedBlock, encode_block};
pub use shape::Shapes;

pub const STREAM_COUNT: usize = 4;

/// One content's parts. Like is kept with like, so that each gets its own statistics in zstd.
#[derive(Clone, Default)]
pub struct Streams<T> {
    /// The form, the header, and the instructions before the first function.
    pub globals: T,
    /// The remaining instructions.
    pub code: T,
    /// The ids of the results, unless they are 1, 2, 3 and so on.
    pub numbers: T,
    /// String operands, or all of a plain content.
    pub text: T,
}

impl<T> Streams<T> {
    pub fn from_fn(mut part: impl FnMut(usize) -> T) -> Self {
        Self {
            globals: part(0),
            code: part(1),
            numbers: part(2),
            text: part(3),
        }
    }
}

#[cfg(feature = "writer")]
impl Streams<Vec<u8>> {
    pub fn all(&self) -> [&[u8]; STREAM_COUNT] {
        [&self.globals, &self.code, &self.numbers, &self.text]
    }

    fn total_size(&self) -> usize {
        self.all().iter().map(|stream| stream.len()).sum()
    }
}
