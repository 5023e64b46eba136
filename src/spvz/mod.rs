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
//! `docs/reference/spvz-format.md` specifies the format, and `c/spvz.c` is a second decoder.

mod adaptive;
mod ans;
mod coder;
mod contexts;
mod describe;
mod encode;
mod header;
mod model;
mod shape;
mod tables;
#[cfg(feature = "training")]
#[doc(hidden)]
pub mod training;

use adaptive::Decoder;
use describe::Description;
use encode::Input;
use header::Header;
pub use header::is_spvz;
use model::Model;
use tables::VERSION_1;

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
        "the .spvz file has format version {0}, and this release reads up to {FORMAT_VERSION}: \
         it needs a newer spvmin"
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
    let (header, _) = Header::read(file)?;
    Ok(4 * header.word_count)
}

/// Writes the module to the start of `buffer`, and returns its size in bytes. After an error the
/// buffer is unspecified.
pub fn decode(file: &[u8], buffer: &mut [u8]) -> Result<usize> {
    let found = buffer.len();
    let needed = decoded_size(file)?;
    let Some(buffer) = buffer.get_mut(..needed) else {
        return Err(Error::BufferTooSmall { found, needed });
    };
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
    let found = size_of_val(buffer);
    let needed = 4 * header.word_count;
    let Some(words) = buffer.get_mut(..header.word_count) else {
        return Err(Error::BufferTooSmall { found, needed });
    };

    let checksum =
        decode_stream(&header, stream, words).ok_or(Error::Damaged("the stream is malformed"))?;
    if header.checksum_of(words) != checksum {
        return Err(Error::Damaged("the module fails its checksum"));
    }
    if header.is_big_endian != cfg!(target_endian = "big") {
        swap_bytes(words);
    }
    Ok(needed)
}

/// The module's bytes, in a new vector.
pub fn to_vec(file: &[u8]) -> Result<Vec<u8>> {
    let mut module = zeroed(decoded_size(file)?)?;
    decode(file, &mut module)?;
    Ok(module)
}

fn swap_bytes(words: &mut [u32]) {
    for word in words {
        *word = word.swap_bytes();
    }
}

fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| Error::OutOfMemory)
}

/// Returns the checksum that the stream ends on, or `None` if the stream is malformed.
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
