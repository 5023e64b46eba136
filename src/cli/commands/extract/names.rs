//! The names of the files that modules are written to. They are the same on every system.

use super::scan::Found;
use crate::cli::input::file::{Input, is_stream};
use crate::formats::windows_names::is_device_name;
use crate::hash::Map;

/// Leaves room for an offset, a number and the extension, within the 255 bytes of most systems.
const MAX_STEM_BYTES: usize = 200;

#[derive(Default)]
pub struct Names {
    /// For each stem that is taken, in lower case, the last number that was put after it.
    taken: Map<String, usize>,
}

impl Names {
    /// A file name that no earlier module has, even where case is ignored.
    pub fn assign(&mut self, input: &Input, module: &Found) -> String {
        let wanted = stem_for(input, module);
        let key = wanted.to_lowercase();
        let Some(mut number) = self.taken.get(&key).copied() else {
            self.taken.insert(key, 1);
            return format!("{wanted}.spv");
        };

        while self.taken.contains_key(&format!("{key}-{}", number + 1)) {
            number += 1;
        }
        number += 1;
        self.taken.insert(format!("{key}-{number}"), 1);
        self.taken.insert(key, number);
        format!("{wanted}-{number}.spv")
    }
}

fn stem_for(input: &Input, module: &Found) -> String {
    let offset = module.offset;
    match &module.symbol {
        Some(symbol) if symbol.offset == offset => harmless(&symbol.name),
        Some(symbol) => format!("{}+{:#x}", harmless(&symbol.name), offset - symbol.offset),
        None if is_stream(&input.path) => format!("stdin-{offset:#010x}"),
        None => {
            let file_name = input.name.file_name().unwrap_or_default();
            format!("{}-{offset:#010x}", harmless(&file_name.to_string_lossy()))
        }
    }
}

/// Any text as the name of a file that is not hidden, not a device, and not taken for a flag.
fn harmless(text: &str) -> String {
    let mut name = String::new();
    for c in text.chars() {
        if name.len() >= MAX_STEM_BYTES {
            break;
        }
        let is_inner_mark = matches!(c, '.' | '-') && !name.is_empty();
        if c.is_alphanumeric() || is_inner_mark {
            name.push(c);
        } else {
            name.push('_');
        }
    }
    if is_device_name(&name) {
        name.insert(0, '_');
    }
    name
}
