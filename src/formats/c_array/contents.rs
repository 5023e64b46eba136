//! The module in a list of bytes, without the padding or the container around it.

use crate::formats::bytes::{has_magic, is_bgfx};
use crate::spirv::{HEADER_WORDS, MAGIC};

const WORD_BYTES: usize = 4;
const HEADER_BYTES: usize = HEADER_WORDS * WORD_BYTES;
/// An instruction's first word has its word count above the opcode.
const WORD_COUNT_SHIFT: u32 = 16;

pub fn may_hold_a_module(bytes: &[u8]) -> bool {
    has_magic(bytes) || is_bgfx(bytes)
}

/// Gives nothing for the magic number alone, and for a container that holds another kind of shader.
pub fn module_in(mut bytes: Vec<u8>) -> Result<Option<Vec<u8>>, String> {
    if is_bgfx(&bytes) {
        return module_in_bgfx(&bytes);
    }

    let length = bytes.len();
    let (words, rest) = bytes.split_at(length - length % WORD_BYTES);
    if !rest.is_empty() && !is_padding(words, rest) {
        return Err(format!(
            "the list has {length} bytes, which is not a whole number of words; \
             some are missing or extra"
        ));
    }
    bytes.truncate(words.len());

    if bytes.len() <= WORD_BYTES {
        return Ok(None);
    }
    Ok(Some(bytes))
}

/// Tools that embed any file end it with a zero, in case it is text. Zeros within an instruction
/// are rather the first bytes of a word that was cut off.
fn is_padding(module: &[u8], rest: &[u8]) -> bool {
    rest.iter().all(|&byte| byte == 0) && ends_between_instructions(module)
}

fn ends_between_instructions(module: &[u8]) -> bool {
    let read_word = if module.starts_with(&MAGIC.to_le_bytes()) {
        u32::from_le_bytes
    } else {
        u32::from_be_bytes
    };

    let mut offset = HEADER_BYTES;
    while let Some(rest) = module.get(offset..) {
        let Some(&first) = rest.first_chunk() else {
            return true;
        };
        let word_count = read_word(first) >> WORD_COUNT_SHIFT;
        offset += WORD_BYTES * word_count.max(1) as usize;
    }
    false
}

/// The table of uniforms differs between bgfx's versions, but in all of them the code follows its
/// size.
fn module_in_bgfx(container: &[u8]) -> Result<Option<Vec<u8>>, String> {
    let mut windows = container.windows(WORD_BYTES);
    let Some(start) = windows.position(|word| word == MAGIC.to_le_bytes()) else {
        return Ok(None);
    };

    let (before, code) = container.split_at(start);
    let size = match before.last_chunk() {
        Some(&size) => u32::from_le_bytes(size) as usize,
        None => 0,
    };
    let is_plausible = size >= HEADER_BYTES && size.is_multiple_of(WORD_BYTES);
    if !is_plausible || size > code.len() {
        return Err("the bgfx shader gives a wrong size for its module".into());
    }
    Ok(Some(code[..size].to_vec()))
}
