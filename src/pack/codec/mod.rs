//! A module as short streams that repeat from one module to the next.
//!
//! Results are counted from 1 in order of definition, and operands name them by distance or by a tag. The real ids lie
//! in a stream of their own. The decoder knows no grammar: each instruction cites a shape that its block spells out.

mod decode;
#[cfg(feature = "writer")]
mod encode;
mod numbers;
mod shape;
#[cfg(feature = "writer")]
mod tags;

pub use decode::{Form, decode_module, read_form};
#[cfg(feature = "writer")]
pub use encode::encode_block;
pub use shape::Shapes;

/// One content's parts. Like is kept with like, so that each gets its own statistics in zstd.
#[derive(Clone, Default)]
pub struct Streams<T> {
    /// The form, the header, and the instructions before the first function.
    pub globals: T,
    pub code: T,
    pub numbers: T,
    /// String operands, or all of a plain content.
    pub text: T,
}

impl<T> Streams<T> {
    pub const COUNT: usize = 4;

    pub fn from_fn(mut part: impl FnMut(usize) -> T) -> Self {
        Self {
            globals: part(0),
            code: part(1),
            numbers: part(2),
            text: part(3),
        }
    }

    #[cfg(feature = "writer")]
    pub fn all(&self) -> [&T; 4] {
        [&self.globals, &self.code, &self.numbers, &self.text]
    }
}
