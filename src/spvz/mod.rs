//! The `.spvz` format: one module alone, without loss.
//!
//! ```
//! let module = std::fs::read("corpus/modules/skin.vert.spv")?;
//! let small = spvmin::spvz::encode(&module)?;
//! assert!(small.len() < module.len() / 4);
//!
//! let mut words = vec![0; spvmin::spvz::decoded_size(&small)? / 4];
//! spvmin::spvz::decode_words(&small, &mut words)?;
//! assert_eq!(words[0], 0x0723_0203);
//! assert_eq!(spvmin::spvz::to_vec(&small)?, module);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/spvz-format.md` specifies the format, and `c/spvz.c` is a second decoder.

mod ans;
mod coder;
mod contexts;
mod describe;
mod header;
mod model;
mod shape;
mod tables;
#[cfg(feature = "training")]
#[doc(hidden)]
pub mod training;

use coder::{Coder, Decoder, Encoder};
use describe::Description;
pub use header::is_spvz;
use header::{Header, LEAST_ID_BITS, MOST_ID_BITS};
use model::Model;
use shape::Shape;
use tables::{Tables, VERSION_1};

use crate::formats::bytes;
use crate::spirv::{BOUND_WORD, MAGIC, Module};

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

/// The result of decoding.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a `.spvz` file was refused. Each variant's message describes it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("not a .spvz file")]
    NotSpvz,
    #[error(
        "the .spvz file has format version {0}, and this release reads up to {FORMAT_VERSION}: it needs a newer spvmin"
    )]
    NewerFormat(u32),
    #[error("the .spvz file is damaged or truncated: {0}")]
    Damaged(&'static str),
    #[error("the buffer has {found} bytes, and the module needs {needed}")]
    BufferTooSmall { found: usize, needed: usize },
    #[error("out of memory")]
    OutOfMemory,
}

/// Compresses the contents of a `.spv` file. Decoding gives back the very same bytes.
pub fn encode(module: &[u8]) -> crate::Result<Vec<u8>> {
    Ok(Input::new(module)?.encode(&VERSION_1))
}

/// The size of the module in bytes, which is a multiple of 4. It reads only the header.
pub fn decoded_size(file: &[u8]) -> Result<usize> {
    Header::read(file).map(|(header, _)| 4 * header.word_count)
}

/// Writes the module to the start of `buffer`, and returns its size in bytes. After an error the buffer is unspecified.
pub fn decode(file: &[u8], buffer: &mut [u8]) -> Result<usize> {
    let (found, needed) = (buffer.len(), decoded_size(file)?);
    let buffer = buffer
        .get_mut(..needed)
        .ok_or(Error::BufferTooSmall { found, needed })?;
    if let Ok(words) = bytemuck::try_cast_slice_mut(buffer) {
        return decode_words(file, words);
    }
    let mut aligned = zeroed(needed / 4)?;
    decode_words(file, &mut aligned)?;
    buffer.copy_from_slice(bytemuck::cast_slice(&aligned));
    Ok(needed)
}

/// [`decode`] into the aligned memory that Vulkan asks for.
pub fn decode_words(file: &[u8], buffer: &mut [u32]) -> Result<usize> {
    let (header, stream) = Header::read(file)?;
    let (found, needed) = (size_of_val(buffer), 4 * header.word_count);
    let words = buffer
        .get_mut(..header.word_count)
        .ok_or(Error::BufferTooSmall { found, needed })?;
    let checksum =
        decode_stream(&header, stream, words).ok_or(Error::Damaged("the stream is malformed"))?;
    if header.checksum_of(words) != checksum {
        return Err(Error::Damaged("the module fails its checksum"));
    }
    if header.is_big_endian != cfg!(target_endian = "big") {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(needed)
}

/// The module's bytes, in a new vector.
pub fn to_vec(file: &[u8]) -> Result<Vec<u8>> {
    let mut module = zeroed(decoded_size(file)?)?;
    decode(file, &mut module).map(|_| module)
}

fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| Error::OutOfMemory)
}

/// Gives the checksum that the stream ends on.
fn decode_stream(header: &Header, stream: &[u8], words: &mut [u32]) -> Option<u32> {
    let decoder = Decoder {
        stream: ans::Decoder::new(stream)?,
        statistics: VERSION_1.statistics.clone(),
    };
    let mut model = Model::new(decoder, &VERSION_1, header, words);
    let unknown = Description::default();
    while !model.rest().is_empty() {
        model.instruction(&unknown)?;
    }
    model.finish().stream.checksum()
}

/// A module that has been checked, ready to be coded.
struct Input {
    header: Header,
    module: Module,
    /// As numbers, whatever the file's byte order.
    words: Vec<u32>,
}

impl Input {
    fn new(file: &[u8]) -> crate::Result<Self> {
        let (mut words, mut module) = (bytes::words(file)?.into_owned(), Module::default());
        module.read_as_is(&words)?;
        if words[0] != MAGIC {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        // The table of ids is cleared for each module, so it must not be far larger than the module.
        let ids = words[BOUND_WORD]
            .min(16 * words.len() as u32)
            .next_power_of_two();
        let results = module.ids().filter(|&id| module.has_result(id));
        let header = Header {
            id_bits: ids.ilog2().clamp(LEAST_ID_BITS, MOST_ID_BITS),
            is_dense: results
                .zip(1..)
                .all(|(id, number)| module.input_number(id) == Some(number)),
            is_big_endian: file.starts_with(&MAGIC.to_be_bytes()),
            word_count: words.len(),
        };
        Ok(Self {
            header,
            module,
            words,
        })
    }

    fn encode(&mut self, tables: &Tables) -> Vec<u8> {
        let mut file = Vec::with_capacity(self.words.len());
        self.header.write(&mut file);
        let encoder = self.code(
            Encoder::new(tables.statistics.clone(), self.words.len()),
            tables,
        );
        ans::encode(
            &encoder.intervals,
            self.header.checksum_of(&self.words),
            &mut file,
        );
        file
    }

    /// The model refuses only an instruction that does not fit, and those were refused when the module was read.
    fn code<C: Coder>(&mut self, coder: C, tables: &Tables) -> C {
        let (mut model, mut description) = (
            Model::new(coder, tables, &self.header, &mut self.words),
            Description::default(),
        );
        let mut ids = self.module.ids();
        while !model.rest().is_empty() {
            match ids.next() {
                Some(id) => description.fill(
                    &self.module,
                    id,
                    &model.rest()[..self.module.word_count(id)],
                ),
                None => description.shape = Shape::PADDING,
            }
            let coded = model.instruction(&description);
            debug_assert!(coded.is_some());
        }
        model.finish()
    }
}
