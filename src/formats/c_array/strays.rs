//! Notices modules that are spelled in a way that we do not read, so that none is passed over in silence.

use super::literals::{number, unescaped, value};
use super::read::Malformed;
use super::tokens::Token;
use crate::formats::bytes::has_magic;

/// The magic number and the start of the version, as whole files are spelled in these encodings.
const BASE64: &str = "AwIjBwA";
const HEXADECIMAL: &str = "03022307000";

#[derive(Default)]
pub struct Strays {
    /// The last numbers outside modules, whatever stood between them, and their lines.
    values: [i64; 8],
    lines: [usize; 8],
    /// The bytes so far of a string, which adjacent ones continue, and its line.
    string: Vec<u8>,
    string_line: usize,
}

impl Strays {
    pub fn note(&mut self, token: Token<'_>, line: usize) -> Result<(), Malformed> {
        let refuse = |line, form| {
            Err(Malformed::new(
                line,
                format!("a module {form} is not read; give its .spv file instead"),
            ))
        };
        match token {
            Token::Text(text) | Token::Character(text) | Token::Word(text)
                if text.contains(BASE64) =>
            {
                return refuse(line, "in base64");
            }
            Token::Text(text) | Token::Character(text) | Token::Number(text)
                if text.starts_with(HEXADECIMAL) =>
            {
                return refuse(line, "in a run of hexadecimal digits");
            }
            Token::Text(text) | Token::Character(text) if self.continues_a_module(text, line) => {
                return refuse(self.string_line, "in a string literal");
            }
            Token::Text(_) | Token::Character(_) | Token::Word("b") | Token::Mark('+') => {}
            _ => self.string.clear(),
        }
        let value = match token {
            // Kotlin converts with a method: `0x03.toByte()`.
            Token::Number(text) => text.split('.').next().and_then(number),
            _ => value(token),
        };
        let Some(value) = value else { return Ok(()) };
        self.values.rotate_left(1);
        self.lines.rotate_left(1);
        (self.values[7], self.lines[7]) = (value, line);
        match header_start(self.values) {
            Some(start) => refuse(
                self.lines[start],
                "that is not a whole list of plain numbers in `{}` or `[]`",
            ),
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

    /// A string of the magic number alone is a constant.
    fn continues_a_module(&mut self, text: &str, line: usize) -> bool {
        if !matches!(self.string.first(), Some(3 | 7)) {
            self.string.clear();
            // `line` is the one on which the string ends.
            self.string_line = line - text.matches('\n').count();
        }
        let continued = text
            .strip_prefix('\\')
            .filter(|rest| rest.starts_with(['\r', '\n']));
        let text = continued.map_or(text, str::trim_start);
        // Unescaped, the magic number is a sign of a binary file and not of source text.
        if !self.string.is_empty() || text.starts_with('\\') {
            self.string.extend(
                unescaped(text)
                    .flatten()
                    .take(8usize.saturating_sub(self.string.len())),
            );
        }
        self.string.len() == 8 && has_magic(&self.string)
    }
}

/// Where a module's header starts, if the numbers end with one. The magic number alone is only a constant.
fn header_start(values: [i64; 8]) -> Option<usize> {
    let is_version = |word: i64| word & !0xFF00 == 0x1_0000;
    match values {
        // The third byte is 29 where a decimal `035` was taken for octal.
        [3, 2, 35 | 29, 7, 0, _, 1, 0] | [7, 35, 2, 3, 0, 1, _, 0] => Some(0),
        [.., 0x0723_0203, version, _, _, 0] if is_version(version) => Some(3),
        [.., 0x0302_2307, version, _, _, 0] if version & !0xFF_0000 == 0x100 => Some(3),
        // The magic number is a named constant, and the header is followed by `OpCapability`.
        [.., version, _, _, 0, 0x2_0011] if is_version(version) => Some(3),
        // Items of 16 and of 64 bits.
        [.., 0x0203, 0x0723, _, 1] => Some(4),
        [.., both] if both & 0xFFFF_FFFF == 0x0723_0203 && is_version(both >> 32) => Some(7),
        _ => None,
    }
}
