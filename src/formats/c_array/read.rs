//! Finds the lists of numbers, words or bytes, that hold a module.

use super::contents::{may_hold_a_module, module_in};
use super::literals::{is_integer_type, value};
use super::names::Names;
use super::strays::Strays;
use super::tokens::{Token, Tokens};
use crate::spirv::MAGIC;

/// An array that holds a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    /// Its identifier, which is empty for a bare list.
    pub name: String,
    /// The contents of the `.spv` file that it stands for.
    pub bytes: Vec<u8>,
}

/// Why a module in the text cannot be read, and on which line.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Malformed {
    line: usize,
    problem: String,
}

impl Malformed {
    pub(super) fn new(line: usize, problem: impl Into<String>) -> Self {
        Self {
            line,
            problem: problem.into(),
        }
    }
}

/// Finds every array that holds a module, and passes over the rest of the text.
///
/// Once a list is known to be a module, anything in it but numbers and commas is an error, so none is ever misread.
pub fn read_arrays(text: &str) -> Result<Vec<Array>, Malformed> {
    let mut tokens = Tokens::new(text);
    let current = tokens.next();
    let mut reader = Reader {
        tokens,
        current,
        names: Names::default(),
        strays: Strays::default(),
        is_in_module: false,
    };
    let mut arrays = Vec::from_iter(reader.list(None)?);
    while let Some(token) = reader.current {
        reader.advance()?;
        match token {
            Token::Mark('{') => arrays.extend(reader.list(Some('}'))?),
            Token::Mark('[') => arrays.extend(reader.list(Some(']'))?),
            _ => {}
        }
    }
    Ok(arrays)
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    current: Option<Token<'a>>,
    names: Names<'a>,
    strays: Strays,
    is_in_module: bool,
}

impl Reader<'_> {
    fn advance(&mut self) -> Result<(), Malformed> {
        if let Some(token) = self.current
            && !self.is_in_module
        {
            self.names.note(token, self.tokens.line);
            self.strays.note(token, self.tokens.line)?;
        }
        self.current = self.tokens.next();
        Ok(())
    }

    fn take(&mut self, mark: char) -> Result<bool, Malformed> {
        let is_there = self.current == Some(Token::Mark(mark));
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    /// Reads up to the list's closing mark, or until it turns out to be something else. A bare list has no such mark.
    fn list(&mut self, closing: Option<char>) -> Result<Option<Array>, Malformed> {
        let (name, line, mut bytes) = (self.names.current(), self.tokens.line, Vec::new());
        let problem = self.items(closing.unwrap_or('}'), &mut bytes)?;
        if !std::mem::take(&mut self.is_in_module) {
            return Ok(None);
        } else if self.current.is_none() && closing.is_some() {
            let list = if name.is_empty() {
                "a list".into()
            } else {
                format!("`{name}`")
            };
            return Err(Malformed::new(
                self.tokens.line,
                format!("the file ends inside {list}"),
            ));
        } else if let Some(problem) = problem {
            return Err(Malformed::new(self.tokens.line, problem));
        }
        let module = module_in(bytes).map_err(|problem| Malformed::new(line, problem))?;
        Ok(module.map(|bytes| Array {
            name: name.into(),
            bytes,
        }))
    }

    /// Gives what ended the items early, which is a problem only if they are a module.
    fn items(&mut self, closing: char, bytes: &mut Vec<u8>) -> Result<Option<String>, Malformed> {
        let is_end =
            |token: Option<Token<'_>>| token.is_none_or(|token| token == Token::Mark(closing));
        let mut holds_words = false;
        while !is_end(self.current) && (self.is_in_module || bytes.len() < 4) {
            let is_cast_whole = self.cast()?;
            let sign = if self.take('-')? { -1 } else { 1 };
            let Some(token @ (Token::Number(text) | Token::Character(text))) =
                self.current.filter(|_| is_cast_whole)
            else {
                return Ok(self.is_in_module.then(|| "expected a number".into()));
            };
            let (value, is_first) = (value(token).map(|value| sign * value), bytes.is_empty());
            holds_words |= is_first
                && [MAGIC, MAGIC.swap_bytes()]
                    .map(|magic| Some(i64::from(magic)))
                    .contains(&value);
            let is_known = self.is_in_module;
            match value {
                Some(value @ -0x8000_0000..=0xFFFF_FFFF) if holds_words => {
                    bytes.extend((value as u32).to_le_bytes())
                }
                Some(value @ -128..=255) => bytes.push(value as u8),
                _ if is_known => {
                    return Ok(Some(format!(
                        "`{text}` is not a {}",
                        if holds_words { "32-bit word" } else { "byte" }
                    )));
                }
                _ => return Ok(None),
            }
            if !is_known && may_hold_a_module(bytes) {
                self.is_in_module = true;
                self.strays.forget_all();
            }
            self.advance()?;
            if is_first && !self.is_in_module && self.current == Some(Token::Mark(']')) {
                self.strays.forget_one();
            }
            if !self.take(',')? && !is_end(self.current) {
                return Ok(self
                    .is_in_module
                    .then(|| format!("expected a comma or `{closing}`")));
            }
        }
        Ok(None)
    }

    /// Passes over a cast to an integer type, and says whether there was nothing else in the parentheses.
    fn cast(&mut self) -> Result<bool, Malformed> {
        if !self.take('(')? {
            return Ok(true);
        }
        while matches!(self.current, Some(Token::Word(word)) if is_integer_type(word)) {
            self.advance()?;
        }
        self.take(')')
    }
}
