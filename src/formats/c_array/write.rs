//! Headers that compile as C and as C++.

#[cfg(feature = "cli")]
use std::collections::HashMap;
use std::fmt::{LowerHex, Write};

const FIRST_LINE: &str = "/* Written by spvmin. */";

const WORDS_PER_ROW: usize = 8;
const BYTES_PER_ROW: usize = 16;

const WORD_ARRAY_TYPE: &str = "\
#include <stdint.h>

static const uint32_t";

const BYTE_ARRAY_TYPE: &str = "\
#ifdef _MSC_VER
__declspec(align(4))
#else
__attribute__((aligned(4)))
#endif
static const unsigned char";

#[cfg(feature = "cli")]
pub fn is_our_header(text: &str) -> bool {
    text.starts_with(FIRST_LINE)
}

/// An array's name. It depends on nothing but the name of its file.
#[derive(Clone, Debug)]
pub struct Identifier {
    full: String,
    /// Without the characters beyond ASCII, if there are any. Programs may know the array by this
    /// name.
    short: Option<String>,
}

impl Identifier {
    /// Makes one from the stem of a file's name. `suffix` is what keeps it from being a keyword or
    /// a common name.
    pub fn new(stem: &str, suffix: &str) -> Self {
        let full = join_words(&spelled_out(stem), suffix);
        let short = if stem.is_ascii() {
            None
        } else {
            Some(join_words(stem, suffix))
        };
        Self { full, short }
    }

    /// Takes one that the user has chosen, if C allows it.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let has_valid_characters = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if text.is_empty() || starts_with_digit(text) || !has_valid_characters {
            return Err("not a C identifier");
        }
        Ok(Self {
            full: text.into(),
            short: None,
        })
    }

    /// As it is written in C.
    pub fn as_str(&self) -> &str {
        &self.full
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Replaces each character beyond ASCII by its code point.
fn spelled_out(name: &str) -> String {
    let mut spelled = String::new();
    for c in name.chars() {
        if c.is_ascii() {
            spelled.push(c);
        } else {
            spelled += &format!("_u{:04x}_", u32::from(c));
        }
    }
    spelled
}

fn words_of(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

fn join_words(stem: &str, suffix: &str) -> String {
    let mut words = words_of(stem);
    if words.first().is_none_or(|first| starts_with_digit(first)) {
        words.insert(0, "shader");
    }
    words.push(suffix);
    words.join("_")
}

/// A header that declares a module as an array of `uint32_t`.
pub fn word_header(identifier: &Identifier, words: &[u32]) -> String {
    array_header(identifier, WORD_ARRAY_TYPE, &rows(words, WORDS_PER_ROW))
}

/// A header that declares any file as an array of bytes.
pub fn byte_header(identifier: &Identifier, bytes: &[u8]) -> String {
    array_header(identifier, BYTE_ARRAY_TYPE, &rows(bytes, BYTES_PER_ROW))
}

fn rows<T: LowerHex>(values: &[T], per_row: usize) -> String {
    let width = "0x".len() + 2 * size_of::<T>();
    let mut text = String::new();
    for row in values.chunks(per_row) {
        text.push_str("   ");
        for value in row {
            // Writing to a string cannot fail.
            let _ = write!(text, " {value:#0width$x},");
        }
        text.push('\n');
    }
    text
}

fn array_header(identifier: &Identifier, array_type: &str, rows: &str) -> String {
    let name = &identifier.full;
    let guard = include_guard(name, rows);
    let alias = match &identifier.short {
        Some(short) => alias(short, name),
        None => String::new(),
    };
    format!(
        "\
{FIRST_LINE}
#ifndef {guard}
#define {guard}
#define SPVMIN_{name}_H
{alias}
{array_type} {name}[] = {{
{rows}}};

#endif
"
    )
}

/// With the contents in the guard, two different arrays of one name are a compile error, and
/// neither is hidden.
fn include_guard(name: &str, contents: &str) -> String {
    const HASH_DIGITS: usize = 16;

    let hash = blake3::hash(contents.as_bytes()).to_hex();
    format!("SPVMIN_{name}_{}_H", &hash[..HASH_DIGITS])
}

/// The short name stands for the array only while no other header claims it.
fn alias(short: &str, full: &str) -> String {
    format!(
        "\
#ifdef SPVMIN_{short}_H
#undef {short}
#define {short} {short}_is_ambiguous
#else
#define SPVMIN_{short}_H
#define {short} {full}
#endif
"
    )
}

/// An enumeration of an archive's entries by index. One without a name gets no constant.
#[cfg(feature = "cli")]
pub fn entries_header(
    prefix: &Identifier,
    names: impl ExactSizeIterator<Item = Option<impl AsRef<str>>>,
) -> Result<String, String> {
    let prefix = &prefix.full;
    let count = names.len();

    // What each constant stands for.
    let mut meanings = HashMap::new();
    meanings.insert(
        format!("{prefix}_count"),
        "the number of entries".to_owned(),
    );

    let mut enumerators = String::new();
    for (index, name) in names.enumerate() {
        let Some(name) = name else { continue };
        let name = name.as_ref();
        let constant = format!("{prefix}_{}", words_of(&spelled_out(name)).join("_"));
        if let Some(first) = meanings.get(&constant) {
            return Err(format!(
                "{first} and {name} would both declare {constant}: rename one"
            ));
        }
        enumerators += &format!("    {constant} = {index},\n");
        meanings.insert(constant, name.to_owned());
    }

    let guard = include_guard(&format!("{prefix}_ENTRIES"), &enumerators);
    Ok(format!(
        "\
{FIRST_LINE}
#ifndef {guard}
#define {guard}

enum {{
{enumerators}    {prefix}_count = {count}
}};

#endif
"
    ))
}
