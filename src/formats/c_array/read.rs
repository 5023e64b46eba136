//! Finds the lists of numbers, words or bytes, that start with SPIR-V's magic number.

use super::tokens::{Token, Tokens};
use crate::formats::bytes::has_magic;
use crate::spirv::MAGIC;

pub struct Array {
    /// Empty for a bare list.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Malformed {
    line: usize,
    problem: String,
}

/// Once a list is known to be a module, anything in it but numbers and commas is an error, so none is ever misread.
pub fn read_arrays(text: &str) -> Result<Vec<Array>, Malformed> {
    let (mut tokens, mut arrays) = (Tokens::new(text), Vec::new());
    let (mut last_word, mut name, mut previous) = ("", "", None);
    let mut current = tokens.next();
    while let Some(token) = current {
        let opens_a_list = previous.is_none_or(|previous| previous == Token::Mark('{'));
        previous = Some(token);
        match token {
            Token::Word(word) => last_word = word,
            Token::Mark('[' | '=') if name.is_empty() => name = last_word,
            Token::Mark(';') => (last_word, name) = ("", ""),
            Token::Number(_) | Token::Mark('-') if opens_a_list => {
                let (bytes, next) = read_list(&mut tokens, token)?;
                if !bytes.is_empty() && next.is_none() && !name.is_empty() {
                    return Err(Malformed { line: tokens.line, problem: format!("the file ends inside `{name}`") });
                }
                let name = if name.is_empty() { last_word } else { name };
                arrays.extend((!bytes.is_empty()).then(|| Array { name: name.into(), bytes }));
                current = next;
                continue;
            }
            _ => {}
        }
        current = tokens.next();
    }
    Ok(arrays)
}

/// Gives the module's bytes, or none if the list is something else, and the token after it.
fn read_list<'a>(tokens: &mut Tokens<'a>, first: Token<'a>) -> Result<(Vec<u8>, Option<Token<'a>>), Malformed> {
    let (mut bytes, mut current, mut holds_words) = (Vec::new(), Some(first), false);
    let mut expects_a_number = true;
    loop {
        let is_module = has_magic(&bytes);
        let is_negative = expects_a_number && current == Some(Token::Mark('-'));
        if is_negative {
            current = tokens.next();
        }
        let problem = match current {
            None | Some(Token::Mark('}')) if !is_negative => {
                return Ok((if is_module { bytes } else { Vec::new() }, current));
            }
            Some(Token::Mark(',')) if !expects_a_number => None,
            Some(Token::Number(text)) if expects_a_number => {
                let value = number(text).map(|value| if is_negative { -value } else { value });
                holds_words |= bytes.is_empty()
                    && value.is_some_and(|value| [MAGIC, MAGIC.swap_bytes()].map(i64::from).contains(&value));
                match value {
                    Some(value @ -0x8000_0000..=0xFFFF_FFFF) if holds_words => {
                        bytes.extend((value as u32).to_le_bytes())
                    }
                    Some(value @ -128..=255) => bytes.push(value as u8),
                    _ if is_module => {
                        let problem = format!("`{text}` is not a {}", if holds_words { "32-bit word" } else { "byte" });
                        return Err(Malformed { line: tokens.line, problem });
                    }
                    _ => return Ok((Vec::new(), current)),
                }
                None
            }
            _ => Some(if expects_a_number { "expected a number" } else { "expected a comma or a closing brace" }),
        };
        match problem {
            Some(problem) if is_module => return Err(Malformed { line: tokens.line, problem: problem.into() }),
            None if bytes.len() < 4 || has_magic(&bytes) => {
                (current, expects_a_number) = (tokens.next(), !expects_a_number)
            }
            _ => return Ok((Vec::new(), current)),
        }
    }
}

fn number(text: &str) -> Option<i64> {
    let text = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    i64::from_str_radix(digits, radix).or_else(|_| i64::from_str_radix(&digits.replace('\'', ""), radix)).ok()
}
