//! Notices modules that are spelled in a way that we do not read, so that none is passed over in
//! silence.

use super::literals::{number, unescaped, value};
use super::malformed::Malformed;
use super::tokens::Token;
use crate::formats::bytes::has_magic;
use crate::spirv::MAGIC;

/// The magic number and the start of the version, as whole files are spelled in these encodings.
const BASE64: &str = "AwIjBwA";
const HEXADECIMAL: &str = "03022307000";

/// The size of the magic number and the version. The magic number alone is only a constant.
const TELLING_BYTES: usize = 8;

const MAGIC_WORD: i64 = MAGIC as i64;
const SWAPPED_MAGIC_WORD: i64 = MAGIC.swap_bytes() as i64;
/// The first word of an `OpCapability`, with which every module's instructions begin.
const OP_CAPABILITY_WORD: i64 = 0x0002_0011;

/// Version 1.0, and the bits in which later versions differ from it.
const FIRST_VERSION: u32 = 0x0001_0000;
const MINOR_VERSION_BITS: u32 = 0x0000_FF00;

#[derive(Default)]
pub struct Strays {
    /// The last numbers outside modules, whatever stood between them, and their lines.
    values: [i64; TELLING_BYTES],
    lines: [usize; TELLING_BYTES],
    /// The bytes so far of a string, which adjacent ones continue, and its line.
    string: Vec<u8>,
    string_line: usize,
}

impl Strays {
    /// Takes in a token that is outside any module, and fails if it gives one away.
    pub fn note(&mut self, token: Token<'_>, line: usize) -> Result<(), Malformed> {
        if let Some(form) = encoded_form(token) {
            return Err(refusal(line, form));
        }

        match token {
            Token::Text(text) | Token::Character(text) => self.note_string(text, line)?,
            // These may stand between the pieces of one string.
            Token::Word("b") | Token::Mark('+') => {}
            _ => self.string.clear(),
        }

        match stray_value(token) {
            Some(value) => self.note_value(value, line),
            None => Ok(()),
        }
    }

    /// Takes back the last number, which was a subscript.
    pub fn forget_one(&mut self) {
        self.values.rotate_right(1);
        self.lines.rotate_right(1);
    }

    /// Takes back every number, since they were the start of a module that is read.
    pub fn forget_all(&mut self) {
        self.values.fill(0);
    }

    fn note_string(&mut self, text: &str, last_line: usize) -> Result<(), Malformed> {
        if !may_start_with_magic(&self.string) {
            self.string.clear();
            self.string_line = last_line - text.matches('\n').count();
        }

        let text = without_line_continuation(text);
        // Unescaped, the magic number is a sign of a binary file and not of source text.
        if !self.string.is_empty() || text.starts_with('\\') {
            let missing = TELLING_BYTES.saturating_sub(self.string.len());
            self.string.extend(unescaped(text).flatten().take(missing));
        }

        if self.string.len() == TELLING_BYTES && has_magic(&self.string) {
            return Err(refusal(self.string_line, "in a string literal"));
        }
        Ok(())
    }

    fn note_value(&mut self, value: i64, line: usize) -> Result<(), Malformed> {
        let newest = self.values.len() - 1;
        self.values.rotate_left(1);
        self.lines.rotate_left(1);
        self.values[newest] = value;
        self.lines[newest] = line;

        let Some(length) = header_length(self.values) else {
            return Ok(());
        };
        let first_line = self.lines[self.lines.len() - length];
        let form = "that is not a whole list of plain numbers in `{}` or `[]`";
        Err(refusal(first_line, form))
    }
}

fn refusal(line: usize, form: &str) -> Malformed {
    let problem = format!("a module {form} is not read; give its .spv file instead");
    Malformed::new(line, problem)
}

/// How a token spells a module, if it does so on its own.
fn encoded_form(token: Token<'_>) -> Option<&'static str> {
    match token {
        Token::Text(text) | Token::Character(text) | Token::Word(text) if text.contains(BASE64) => {
            Some("in base64")
        }
        Token::Text(text) | Token::Character(text) | Token::Number(text)
            if text.starts_with(HEXADECIMAL) =>
        {
            Some("in a run of hexadecimal digits")
        }
        _ => None,
    }
}

fn stray_value(token: Token<'_>) -> Option<i64> {
    match token {
        // Kotlin converts with a method: `0x03.toByte()`.
        Token::Number(text) => text.split('.').next().and_then(number),
        _ => value(token),
    }
}

/// Whether the first byte is the magic number's, in either byte order.
fn may_start_with_magic(bytes: &[u8]) -> bool {
    matches!(bytes.first(), Some(0x03 | 0x07))
}

fn without_line_continuation(text: &str) -> &str {
    match text.strip_prefix('\\') {
        Some(rest) if rest.starts_with(['\r', '\n']) => rest.trim_start(),
        _ => text,
    }
}

/// How many of the last numbers spell the start of a module, if they end with one.
fn header_length(values: [i64; TELLING_BYTES]) -> Option<usize> {
    match values {
        // Bytes. The third is 29 where a decimal `035` was taken for octal.
        [3, 2, 35 | 29, 7, 0, _, 1, 0] | [7, 35, 2, 3, 0, 1, _, 0] => Some(8),
        // Words.
        [.., MAGIC_WORD, version, _, _, 0] if is_version(version) => Some(5),
        [.., SWAPPED_MAGIC_WORD, version, _, _, 0] if is_swapped_version(version) => Some(5),
        // Words, where the magic number is a named constant.
        [.., version, _, _, 0, OP_CAPABILITY_WORD] if is_version(version) => Some(5),
        // Items of 16 bits, and of 64.
        [.., 0x0203, 0x0723, _, 1] => Some(4),
        [.., item] if is_magic_and_version(item) => Some(1),
        _ => None,
    }
}

fn is_version(value: i64) -> bool {
    u32::try_from(value).is_ok_and(|word| word & !MINOR_VERSION_BITS == FIRST_VERSION)
}

fn is_swapped_version(value: i64) -> bool {
    u32::try_from(value).is_ok_and(|word| is_version(word.swap_bytes().into()))
}

fn is_magic_and_version(item: i64) -> bool {
    let low_word = item as u32;
    let high_word = item >> u32::BITS;
    low_word == MAGIC && is_version(high_word)
}
