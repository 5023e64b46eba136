//! The values of numbers, characters and strings.

use super::tokens::Token;

/// The value of a number or a character.
pub fn value(token: Token<'_>) -> Option<i64> {
    match token {
        Token::Number(text) => number(text),
        Token::Character(text) => character(text).map(i64::from),
        _ => None,
    }
}

/// Gives `None` unless the inside of the quotes stands for exactly one byte.
fn character(text: &str) -> Option<u8> {
    let mut bytes = unescaped(text);
    let first = bytes.next()?;
    if bytes.next().is_some() {
        return None;
    }
    first
}

pub fn number(text: &str) -> Option<i64> {
    let text = without_type_suffix(text);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o' | b'O', ..] => (&text[2..], 8),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    if let Ok(value) = i64::from_str_radix(digits, radix) {
        return Some(value);
    }

    // Separators are rare, so only a second attempt pays for removing them.
    let digits = digits.replace(['\'', '_'], "");
    i64::from_str_radix(&digits, radix).ok()
}

fn without_type_suffix(number: &str) -> &str {
    const RUST_SUFFIXES: [&str; 4] = ["u8", "i8", "u32", "i32"];
    const C_SUFFIX_LETTERS: [char; 4] = ['u', 'U', 'l', 'L'];

    RUST_SUFFIXES
        .iter()
        .find_map(|suffix| number.strip_suffix(suffix))
        .unwrap_or_else(|| number.trim_end_matches(C_SUFFIX_LETTERS))
}

/// The bytes that the inside of a string stands for. An escape that is not a byte gives `None`, and
/// ends them.
pub fn unescaped(text: &str) -> impl Iterator<Item = Option<u8>> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let Some((byte, after)) = first_byte(rest) else {
            rest = &[];
            return Some(None);
        };
        rest = after;
        Some(Some(byte))
    })
}

/// The byte that `text` starts with, escaped or not, and what follows it.
fn first_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    match text {
        [b'\\', b'x', digits @ ..] => escaped_number(digits, 16, 2),
        [b'\\', b'u', digits @ ..] => escaped_number(digits, 16, 4),
        [b'\\', b'0'..=b'7', ..] => escaped_number(&text[1..], 8, 3),
        [b'\\', letter, after @ ..] => Some((escaped_letter(*letter)?, after)),
        [byte, after @ ..] => Some((*byte, after)),
        [] => None,
    }
}

fn escaped_letter(letter: u8) -> Option<u8> {
    match letter {
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'f' => Some(0x0C),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0B),
        b'\\' | b'\'' | b'"' | b'?' => Some(letter),
        _ => None,
    }
}

/// Reads the digits of an escape, and gives what follows them.
fn escaped_number(text: &[u8], radix: u32, max_digits: usize) -> Option<(u8, &[u8])> {
    let length = text
        .iter()
        .take(max_digits)
        .take_while(|&&digit| char::from(digit).is_digit(radix))
        .count();
    let (digits, after) = text.split_at(length);
    let digits = str::from_utf8(digits).ok()?;
    let byte = u8::from_str_radix(digits, radix).ok()?;
    Some((byte, after))
}

/// Whether a word is, or is part of, the name of an integer type.
pub fn is_integer_type(word: &str) -> bool {
    const TYPES: [&str; 20] = [
        "byte", "char", "dword", "int", "int32", "int32_t", "int8_t", "long", "sbyte", "signed",
        "std", "u32", "u8", "ubyte", "uint", "uint32", "uint32_t", "uint8", "uint8_t", "unsigned",
    ];
    TYPES.iter().any(|name| name.eq_ignore_ascii_case(word))
}
