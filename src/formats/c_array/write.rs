//! Headers that compile as C and as C++.

#[cfg(feature = "cli")]
use std::collections::HashMap;
use std::fmt::Write;

const FIRST_LINE: &str = "/* Written by spvmin. */";

#[cfg(feature = "cli")]
pub fn is_our_header(text: &str) -> bool {
    text.starts_with(FIRST_LINE)
}

/// An array's name. It depends on nothing but the name of its file.
#[derive(Clone, Debug)]
pub struct Identifier {
    full: String,
    /// Without the characters beyond ASCII, if there are any. Programs may know the array by this name.
    short: Option<String>,
}

impl Identifier {
    /// Makes one from the stem of a file's name. `suffix` is what keeps it from being a keyword or a common name.
    pub fn new(stem: &str, suffix: &str) -> Self {
        Self {
            full: join_words(&spelled_out(stem), suffix),
            short: (!stem.is_ascii()).then(|| join_words(stem, suffix)),
        }
    }

    /// Takes one that the user has chosen, if C allows it.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let is_valid = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && text.starts_with(|c: char| !c.is_ascii_digit());
        is_valid
            .then(|| Self {
                full: text.into(),
                short: None,
            })
            .ok_or("not a C identifier")
    }

    /// As it is written in C.
    pub fn as_str(&self) -> &str {
        &self.full
    }
}

fn spelled_out(name: &str) -> String {
    name.chars()
        .map(|c| {
            if c.is_ascii() {
                c.into()
            } else {
                format!("_u{:04x}_", u32::from(c))
            }
        })
        .collect()
}

fn words_of(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

fn join_words(stem: &str, suffix: &str) -> String {
    let words = words_of(stem);
    let needs_prefix = words
        .first()
        .is_none_or(|first| first.starts_with(|c: char| c.is_ascii_digit()));
    needs_prefix
        .then_some("shader")
        .into_iter()
        .chain(words)
        .chain([suffix])
        .collect::<Vec<_>>()
        .join("_")
}

fn header<T>(
    identifier: &Identifier,
    declaration: &str,
    rows: std::slice::Chunks<'_, T>,
    item: fn(&mut String, &T),
) -> String {
    let mut items = String::new();
    for row in rows {
        items.push_str("   ");
        row.iter().for_each(|value| item(&mut items, value));
        items.push('\n');
    }
    // With the contents in the guard, two different arrays of one name are a compile error, and neither is hidden.
    let (name, contents) = (&identifier.full, blake3::hash(items.as_bytes()).to_hex());
    let guard = format!("SPVMIN_{name}_{}_H", &contents[..16]);
    let alias = identifier
        .short
        .as_ref()
        .map(|short| alias(short, name))
        .unwrap_or_default();
    format!(
        "{FIRST_LINE}\n#ifndef {guard}\n#define {guard}\n#define SPVMIN_{name}_H\n{alias}\n{declaration} {name}[] = {{\n{items}}};\n\n#endif\n"
    )
}

/// The short name stands for the array only while no other header claims it.
fn alias(short: &str, full: &str) -> String {
    format!(
        "#ifdef SPVMIN_{short}_H\n#undef {short}\n#define {short} {short}_is_ambiguous\n\
         #else\n#define SPVMIN_{short}_H\n#define {short} {full}\n#endif\n"
    )
}

/// A header that declares a module as an array of `uint32_t`.
pub fn word_header(identifier: &Identifier, words: &[u32]) -> String {
    let declaration = "#include <stdint.h>\n\nstatic const uint32_t";
    header(identifier, declaration, words.chunks(8), |text, word| {
        _ = write!(text, " {word:#010x},")
    })
}

/// A header that declares any file as an array of bytes.
pub fn byte_header(identifier: &Identifier, bytes: &[u8]) -> String {
    let declaration = "#ifdef _MSC_VER\n__declspec(align(4))\n#else\n__attribute__((aligned(4)))\n#endif\nstatic const unsigned char";
    header(identifier, declaration, bytes.chunks(16), |text, byte| {
        _ = write!(text, " {byte:#04x},")
    })
}

/// An enumeration of an archive's entries by index. One without a name gets no constant.
#[cfg(feature = "cli")]
pub fn entries_header(
    prefix: &Identifier,
    names: impl ExactSizeIterator<Item = Option<impl AsRef<str>>>,
) -> Result<String, String> {
    let (prefix, count, mut items) = (&prefix.full, names.len(), String::new());
    let mut owners = HashMap::from([(
        format!("{prefix}_count"),
        "the number of entries".to_owned(),
    )]);
    for (index, name) in names.enumerate() {
        let Some(name) = name else { continue };
        let constant = format!(
            "{prefix}_{}",
            words_of(&spelled_out(name.as_ref())).join("_")
        );
        let _ = writeln!(items, "    {constant} = {index},");
        if let Some(first) = owners.insert(constant.clone(), name.as_ref().into()) {
            return Err(format!(
                "{first} and {} would both declare {constant}: rename one",
                name.as_ref()
            ));
        }
    }
    let guard = format!(
        "SPVMIN_{prefix}_ENTRIES_{}_H",
        &blake3::hash(items.as_bytes()).to_hex()[..16]
    );
    Ok(format!(
        "{FIRST_LINE}\n#ifndef {guard}\n#define {guard}\n\nenum {{\n{items}    {prefix}_count = {count}\n}};\n\n#endif\n"
    ))
}
