//! A shader module's payload: JSON, a zero, and the words in LEB128.

use base64::Engine;
use serde_json::{Value, json};

use crate::limits::{MAX_FOSSILIZE_JSON_VALUES, MAX_MODULE_BYTES};

/// A shader module, and Fossilize's description of it.
#[derive(Clone, Debug)]
pub struct ModulePayload {
    /// The description, as it was written.
    pub json: Vec<u8>,
    /// The module, as the bytes of a little-endian file.
    pub module: Vec<u8>,
}

/// The description of the one module in a payload.
fn description(json: &mut Value) -> Option<&mut serde_json::Map<String, Value>> {
    let modules = json
        .get_mut("shaderModules")?
        .as_object_mut()
        .filter(|modules| modules.len() == 1)?;
    modules.values_mut().next()?.as_object_mut()
}

impl ModulePayload {
    /// Gives `None` if the payload is not about one module.
    pub fn parse(payload: &[u8]) -> Result<Option<Self>, &'static str> {
        let mut parts = payload.splitn(2, |&byte| byte == 0);
        let (json, binary) = (
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
        // Each value takes far more memory parsed than written.
        if memchr::memchr3_iter(b',', b'[', b'{', json)
            .nth(MAX_FOSSILIZE_JSON_VALUES)
            .is_some()
        {
            return Ok(None);
        }
        let mut parsed: Value = serde_json::from_slice(json).unwrap_or_default();
        let Some(description) = description(&mut parsed) else {
            return Ok(None);
        };
        let number = |name: &str| usize::try_from(description.get(name)?.as_u64()?).ok();
        let code_size = number("codeSize");
        if code_size > Some(MAX_MODULE_BYTES) {
            return Err("a module is larger than the limit");
        }
        let module = match (number("varintOffset"), number("varintSize")) {
            (Some(offset), Some(size)) => binary
                .get(offset..)
                .and_then(|rest| rest.get(..size))
                .and_then(|encoded| decode_words(encoded, code_size?)),
            _ => description
                .get("code")
                .and_then(Value::as_str)
                .and_then(|code| base64::prelude::BASE64_STANDARD.decode(code).ok()),
        };
        let module = module.filter(|module| Some(module.len()) == code_size);
        Ok(Some(Self {
            json: json.to_vec(),
            module: module.ok_or("a module's code does not match its description")?,
        }))
    }

    /// The payload, with the JSON as it is.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.json[..], &[0], &encode_words(&self.module)].concat()
    }

    /// The same description, key included, for other code.
    pub fn with_module(&self, module: Vec<u8>) -> Self {
        let mut parsed: Value = serde_json::from_slice(&self.json).unwrap_or_default();
        if let Some(description) = description(&mut parsed) {
            description.shift_remove("code");
            let sizes = [
                ("varintOffset", 0),
                ("varintSize", encode_words(&module).len()),
                ("codeSize", module.len()),
            ];
            description.extend(sizes.map(|(name, value)| (name.to_owned(), json!(value))));
        }
        Self {
            json: parsed.to_string().into_bytes(),
            module,
        }
    }
}

fn decode_words(encoded: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut module = Vec::with_capacity(size.min(encoded.len() * 4));
    for groups in encoded.split_inclusive(|&byte| byte < 0x80) {
        (module.len() < size && groups.len() <= 5 && *groups.last()? < 0x80).then_some(())?;
        module.extend(
            groups
                .iter()
                .rfold(0, |word: u32, &group| word << 7 | u32::from(group & 0x7F))
                .to_le_bytes(),
        );
    }
    Some(module)
}

fn encode_words(module: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::with_capacity(module.len() / 2);
    for mut word in module
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u32::from_le_bytes(bytes))
    {
        while word >= 0x80 {
            encoded.push(word as u8 | 0x80);
            word >>= 7;
        }
        encoded.push(word as u8);
    }
    encoded
}
