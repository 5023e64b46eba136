//! The values that specialization constants are to be frozen at.

use std::collections::BTreeMap;

/// What a specialization constant is set to. The constant's type decides how this is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Bytes(Vec<u8>),
    Text(String),
}

/// Which specialization constants become ordinary ones, and with what values. By default none does.
///
/// As in Vulkan, an id that a module lacks is ignored.
/// [`Shrunk::specialized`](crate::Shrunk::specialized) lists those that it had.
///
/// ```
/// use spvmin::{MapEntry, Options, Specialization};
///
/// let entries = [MapEntry { constant_id: 0, offset: 0, size: 4 }];
/// let values = Specialization::from_info(&entries, &64u32.to_ne_bytes())
///     .ok_or("an entry lies outside the data")?
///     .with_text(1, "true")
///     .with_defaults();
/// let options = Options::default().with_specialization(values);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Specialization {
    pub(crate) values: BTreeMap<u32, Value>,
    pub(crate) uses_defaults: bool,
}

/// Where one constant's value lies in the data. It is laid out like `VkSpecializationMapEntry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct MapEntry {
    /// The constant's `SpecId`.
    pub constant_id: u32,
    /// The value's first byte in the data.
    pub offset: u32,
    /// The value's size in bytes, which has to be that of the constant's type. A boolean takes 4.
    pub size: usize,
}

impl Specialization {
    /// Takes the contents of a `VkSpecializationInfo`. Gives `None` if an entry lies outside the
    /// data or an id repeats.
    pub fn from_info(entries: &[MapEntry], data: &[u8]) -> Option<Self> {
        let mut values = BTreeMap::new();
        for entry in entries {
            if values.contains_key(&entry.constant_id) {
                return None;
            }
            let from_offset = data.get(entry.offset as usize..)?;
            let bytes = from_offset.get(..entry.size)?;
            values.insert(entry.constant_id, Value::Bytes(bytes.to_vec()));
        }
        Some(Self {
            values,
            uses_defaults: false,
        })
    }

    /// Sets a constant from text: `true` or `false`, a decimal or `0x` integer, or a decimal float.
    #[must_use]
    pub fn with_text(mut self, constant_id: u32, value: impl Into<String>) -> Self {
        self.values.insert(constant_id, Value::Text(value.into()));
        self
    }

    /// Freezes every constant that has no value here at its default.
    #[must_use]
    pub fn with_defaults(self) -> Self {
        Self {
            uses_defaults: true,
            ..self
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty() && !self.uses_defaults
    }
}
