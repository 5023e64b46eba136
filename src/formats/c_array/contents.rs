//! The module in a list of bytes, without the padding or the container around it.

use crate::formats::bytes::{has_magic, is_bgfx};
use crate::spirv::MAGIC;

const HEADER_BYTES: usize = 20;

pub fn may_hold_a_module(bytes: &[u8]) -> bool {
    has_magic(bytes) || is_bgfx(bytes)
}

/// Gives nothing for the magic number alone, and for a container that holds another kind of shader.
pub fn module_in(mut bytes: Vec<u8>) -> Result<Option<Vec<u8>>, String> {
    if is_bgfx(&bytes) {
        return in_bgfx(&bytes);
    }
    // Tools that embed any file end it with a zero, in case it is text.
    let length = bytes.len();
    let (words, rest) = bytes.split_at(length - length % 4);
    if !rest.is_empty() && (rest.iter().any(|&byte| byte != 0) || !ends_between_instructions(words))
    {
        return Err(format!(
            "the list has {length} bytes, which is not a whole number of words; some are missing or extra"
        ));
    }
    bytes.truncate(length - length % 4);
    Ok((bytes.len() > 4).then_some(bytes))
}

/// This tells padding from the first bytes of a word that was cut off.
fn ends_between_instructions(module: &[u8]) -> bool {
    let word = if module.starts_with(&MAGIC.to_le_bytes()) {
        u32::from_le_bytes
    } else {
        u32::from_be_bytes
    };
    let mut rest = module.get(HEADER_BYTES..);
    while let Some(bytes) = rest
        && let Some(&first) = bytes.first_chunk()
    {
        rest = bytes.get(4 * (word(first) as usize >> 16).max(1)..);
    }
    rest.is_some()
}

/// The table of uniforms differs between bgfx's versions, but in all of them the code follows its size.
fn in_bgfx(container: &[u8]) -> Result<Option<Vec<u8>>, String> {
    let Some(start) = container
        .windows(4)
        .position(|word| word == MAGIC.to_le_bytes())
    else {
        return Ok(None);
    };
    let (before, code) = container.split_at(start);
    let size = before
        .last_chunk()
        .map(|&size| u32::from_le_bytes(size) as usize);
    let module = size
        .filter(|&size| size >= HEADER_BYTES && size.is_multiple_of(4))
        .and_then(|size| code.get(..size));
    module
        .map(|module| Some(module.into()))
        .ok_or_else(|| "the bgfx shader gives a wrong size for its module".into())
}
