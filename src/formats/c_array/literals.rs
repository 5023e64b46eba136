//! The values of numbers, characters and strings.

use super::tokens::Token;

/// The value of a number or a character.
pub fn value(token: Token<'_>) -> Option<i64> {
    match token {
        Token::Number(text) => number(text),
        Token::Character(text) => {
            let mut bytes = unescaped(text);
            bytes
                .next()
                .flatten()
                .filter(|_| bytes.next().is_none())
                .map(i64::from)
        }
        _ => None,
    }
}

pub fn number(text: &str) -> Option<i64> {
    let sized = ["u8", "i8", "u32", "i32"]
        .iter()
        .find_map(|suffix| text.strip_suffix(suffix));
    let text = sized.unwrap_or_else(|| text.trim_end_matches(['u', 'U', 'l', 'L']));
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o' | b'O', ..] => (&text[2..], 8),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    i64::from_str_radix(digits, radix)
        .or_else(|_| i64::from_str_radix(&digits.replace(['\'', '_'], ""), radix))
        .ok()
}

/// The bytes that the inside of a string stands for. An escape that is not a byte gives `None`, and ends them.
pub fn unescaped(text: &str) -> impl Iterator<Item = Option<u8>> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        let next = match rest {
            [b'\\', b'x', digits @ ..] => escaped_number(digits, 16, 2),
            [b'\\', b'u', digits @ ..] => escaped_number(digits, 16, 4),
            [b'\\', b'0'..=b'7', ..] => escaped_number(&rest[1..], 8, 3),
            [b'\\', letter, after @ ..] => {
                let index = b"abfnrtv\\'\"?".iter().position(|known| known == letter);
                index.map(|index| (b"\x07\x08\x0C\n\r\t\x0B\\'\"?"[index], after))
            }
            [byte, after @ ..] => Some((*byte, after)),
            [] => return None,
        };
        rest = next.map_or(&[][..], |(_, after)| after);
        Some(next.map(|(byte, _)| byte))
    })
}

/// Reads the digits of an escape, and gives what follows them.
fn escaped_number(text: &[u8], radix: u32, most: usize) -> Option<(u8, &[u8])> {
    let length = text
        .iter()
        .take(most)
        .take_while(|&&digit| char::from(digit).is_digit(radix))
        .count();
    let (digits, after) = text.split_at(length);
    Some((
        u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?,
        after,
    ))
}

/// Whether a word is, or is part of, the name of an integer type.
pub fn is_integer_type(word: &str) -> bool {
    const TYPES: [&str; 20] = [
        "byte", "char", "dword", "int", "int32", "int32_t", "int8_t", "long", "sbyte", "signed",
        "std", "u32", "u8", "ubyte", "uint", "uint32", "uint32_t", "uint8", "uint8_t", "unsigned",
    ];
    TYPES.iter().any(|name| name.eq_ignore_ascii_case(word))
}
