//! Headers that compile as C and as C++.

use std::collections::HashSet;
use std::fmt::Write;

/// Turns file names into identifiers that differ from each other and from every keyword.
#[derive(Default)]
pub struct Identifiers(HashSet<String>);

impl Identifiers {
    /// `suffix` is what keeps it from being a keyword or a common name.
    pub fn make(&mut self, stem: &str, suffix: &str) -> String {
        let parts: Vec<&str> =
            stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
        let needs_prefix = parts.first().is_none_or(|first| first.starts_with(|c: char| c.is_ascii_digit()));
        let base =
            needs_prefix.then_some("shader").into_iter().chain(parts).chain([suffix]).collect::<Vec<_>>().join("_");
        // Among clashing names the count so far is a number that no earlier one has had.
        let identifier = if self.0.contains(&base) { format!("{base}_{}", self.0.len() + 1) } else { base };
        self.0.insert(identifier.clone());
        identifier
    }
}

fn header<T>(
    identifier: &str,
    declaration: &str,
    rows: std::slice::Chunks<'_, T>,
    item: fn(&mut String, &T),
) -> String {
    let guard = format!("SPVMIN_{identifier}_H");
    let mut text =
        format!("/* Written by spvmin. */\n#ifndef {guard}\n#define {guard}\n\n{declaration} {identifier}[] = {{\n");
    for row in rows {
        text.push_str("   ");
        row.iter().for_each(|value| item(&mut text, value));
        text.push('\n');
    }
    text + "};\n\n#endif\n"
}

pub fn word_header(identifier: &str, words: &[u32]) -> String {
    let declaration = "#include <stdint.h>\n\nstatic const uint32_t";
    header(identifier, declaration, words.chunks(8), |text, word| _ = write!(text, " {word:#010x},"))
}

pub fn byte_header(identifier: &str, bytes: &[u8]) -> String {
    let declaration =
        "#ifdef _MSC_VER\n__declspec(align(4))\n#else\n__attribute__((aligned(4)))\n#endif\nstatic const unsigned char";
    header(identifier, declaration, bytes.chunks(16), |text, byte| _ = write!(text, " {byte:#04x},"))
}
