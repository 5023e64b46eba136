//! A shader module's payload: JSON, a zero, and the words in LEB128.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use crate::limits::{MAX_FOSSILIZE_JSON_VALUES, MAX_MODULE_BYTES};

/// LEB128 has a group of bits in each byte, lowest first, and marks all bytes but a word's last.
const GROUP_BITS: u32 = 7;
const CONTINUES: u8 = 1 << GROUP_BITS;
const MAX_GROUPS_PER_WORD: usize = 5;

/// What the JSON says about one module.
type Description = Map<String, Value>;

/// A shader module, and Fossilize's description of it.
#[derive(Clone, Debug)]
pub struct ModulePayload {
    /// The description, as it was written.
    pub json: Vec<u8>,
    /// The module, as the bytes of a little-endian file.
    pub module: Vec<u8>,
}

impl ModulePayload {
    /// Gives `None` if the payload is not about one module.
    pub fn parse(payload: &[u8]) -> Result<Option<Self>, &'static str> {
        let mut parts = payload.splitn(2, |&byte| byte == 0);
        let json = parts.next().unwrap_or_default();
        let binary = parts.next().unwrap_or_default();
        if has_too_many_values(json) {
            return Ok(None);
        }

        let mut parsed: Value = serde_json::from_slice(json).unwrap_or_default();
        let Some(description) = only_description(&mut parsed) else {
            return Ok(None);
        };
        if number(description, "codeSize").is_some_and(|size| size > MAX_MODULE_BYTES) {
            return Err("a module is larger than the limit");
        }
        let Some(module) = decode_module(description, binary) else {
            return Err("a module's code does not match its description");
        };
        Ok(Some(Self {
            json: json.to_vec(),
            module,
        }))
    }

    /// The payload, with the JSON as it is.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.json[..], &[0], &encode_words(&self.module)].concat()
    }

    /// The same description, key included, for other code.
    pub fn with_module(&self, module: Vec<u8>) -> Self {
        let mut parsed: Value = serde_json::from_slice(&self.json).unwrap_or_default();
        if let Some(description) = only_description(&mut parsed) {
            description.shift_remove("code");
            description.insert("varintOffset".into(), 0.into());
            description.insert("varintSize".into(), encode_words(&module).len().into());
            description.insert("codeSize".into(), module.len().into());
        }
        Self {
            json: parsed.to_string().into_bytes(),
            module,
        }
    }
}

/// Each value takes far more memory parsed than written, so they are counted before parsing.
fn has_too_many_values(json: &[u8]) -> bool {
    let mut separators = memchr::memchr3_iter(b',', b'[', b'{', json);
    separators.nth(MAX_FOSSILIZE_JSON_VALUES).is_some()
}

/// Gives `None` unless the JSON describes exactly one module.
fn only_description(json: &mut Value) -> Option<&mut Description> {
    let modules = json.get_mut("shaderModules")?.as_object_mut()?;
    if modules.len() != 1 {
        return None;
    }
    modules.values_mut().next()?.as_object_mut()
}

fn number(description: &Description, field: &str) -> Option<usize> {
    let number = description.get(field)?.as_u64()?;
    usize::try_from(number).ok()
}

/// The code is either in the binary part of the payload, or in the JSON as base64.
fn decode_module(description: &Description, binary: &[u8]) -> Option<Vec<u8>> {
    let code_size = number(description, "codeSize")?;
    let module = if let Some(offset) = number(description, "varintOffset")
        && let Some(size) = number(description, "varintSize")
    {
        let encoded = binary.get(offset..)?.get(..size)?;
        decode_words(encoded, code_size)?
    } else {
        let code = description.get("code")?.as_str()?;
        BASE64_STANDARD.decode(code).ok()?
    };

    if module.len() != code_size {
        return None;
    }
    Some(module)
}

/// Gives `None` if a word is malformed, or if more follow once `size` bytes are decoded.
fn decode_words(encoded: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut module = Vec::with_capacity(size.min(encoded.len() * 4));
    for groups in encoded.split_inclusive(ends_word) {
        let is_whole = groups.last().is_some_and(ends_word);
        if !is_whole || groups.len() > MAX_GROUPS_PER_WORD || module.len() >= size {
            return None;
        }

        let mut word = 0;
        for &group in groups.iter().rev() {
            word = (word << GROUP_BITS) | u32::from(group & !CONTINUES);
        }
        module.extend(word.to_le_bytes());
    }
    Some(module)
}

fn ends_word(byte: &u8) -> bool {
    byte & CONTINUES == 0
}

fn encode_words(module: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::with_capacity(module.len() / 2);
    let (words, _) = module.as_chunks();
    for &bytes in words {
        let mut word = u32::from_le_bytes(bytes);
        while word >= u32::from(CONTINUES) {
            encoded.push(word as u8 | CONTINUES);
            word >>= GROUP_BITS;
        }
        encoded.push(word as u8);
    }
    encoded
}
