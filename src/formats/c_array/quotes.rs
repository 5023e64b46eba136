//! Where strings that can span lines start and end, in C++, Rust, C#, JavaScript, Go and Python.

const TRIPLE_QUOTE: &str = "\"\"\"";
/// The longest delimiter that C++ allows in a raw string.
const MAX_DELIMITER_LENGTH: usize = 16;

/// The marks around a string that is raw, verbatim, in backticks or in triple quotes.
pub struct LongQuotes {
    pub opening_length: usize,
    pub closing: String,
}

impl LongQuotes {
    pub fn at_start_of(text: &str) -> Option<Self> {
        match text.as_bytes() {
            [b'`', ..] => Some(Self::symmetric("`")),
            [b'"', b'"', b'"', ..] => Some(Self::symmetric(TRIPLE_QUOTE)),
            [b'\'', b'\'', b'\'', ..] => Some(Self::symmetric("'''")),
            [b'@', ..] => Self::csharp_verbatim(text),
            [b'R' | b'L' | b'u' | b'U', ..] => Self::cpp_raw(text),
            [b'r' | b'b' | b'c', ..] => Self::rust_raw(text),
            _ => None,
        }
    }

    fn symmetric(mark: &str) -> Self {
        Self {
            opening_length: mark.len(),
            closing: mark.into(),
        }
    }

    /// `@"text"`
    fn csharp_verbatim(text: &str) -> Option<Self> {
        let inside = strip_any_prefix(text, &["@\"", "@$\""])?;
        Some(Self {
            opening_length: text.len() - inside.len(),
            closing: "\"".into(),
        })
    }

    /// `R"delimiter(text)delimiter"`
    fn cpp_raw(text: &str) -> Option<Self> {
        let after_quote = strip_any_prefix(text, &["R\"", "LR\"", "uR\"", "UR\"", "u8R\""])?;
        let parenthesis = after_quote
            .bytes()
            .take(MAX_DELIMITER_LENGTH + 1)
            .take_while(|&byte| byte != b'"')
            .position(|byte| byte == b'(')?;
        let delimiter = &after_quote[..parenthesis];
        let inside = &after_quote[parenthesis + 1..];
        Some(Self {
            opening_length: text.len() - inside.len(),
            closing: format!("){delimiter}\""),
        })
    }

    /// `r#"text"#`, with any number of `#`
    fn rust_raw(text: &str) -> Option<Self> {
        let after_prefix = strip_any_prefix(text, &["r", "br", "cr"])?;
        if after_prefix.starts_with(TRIPLE_QUOTE) {
            // The prefix is Python's, and the quotes are read on their own.
            return None;
        }
        let after_hashes = after_prefix.trim_start_matches('#');
        let hashes = &after_prefix[..after_prefix.len() - after_hashes.len()];
        let inside = after_hashes.strip_prefix('"')?;
        Some(Self {
            opening_length: text.len() - inside.len(),
            closing: format!("\"{hashes}"),
        })
    }

    /// How much lies between the marks, where `text` starts with the opening one. Gives `None` if
    /// the string is never closed.
    pub fn inside_length(&self, text: &str) -> Option<usize> {
        let inside = &text[self.opening_length..];
        if text.starts_with('@') {
            verbatim_length(inside)
        } else if text.starts_with('`') {
            backtick_length(inside)
        } else {
            inside.find(&self.closing)
        }
    }
}

fn strip_any_prefix<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// In C#'s verbatim strings, a quote is escaped by doubling it.
fn verbatim_length(inside: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += inside[at..].find('"')?;
        if !inside[at + 1..].starts_with('"') {
            return Some(at);
        }
        at += 2;
    }
}

/// JavaScript escapes a backtick with a backslash. Go has no escapes, and its strings can end with
/// a backslash, so a backtick at the end of a line always closes.
fn backtick_length(inside: &str) -> Option<usize> {
    for (at, _) in inside.match_indices('`') {
        let before = &inside[..at];
        let is_escaped = before.ends_with('\\') && !before.ends_with("\\\\");
        let ends_line = inside[at + 1..].starts_with(['\r', '\n']);
        if !is_escaped || ends_line {
            return Some(at);
        }
    }
    None
}
