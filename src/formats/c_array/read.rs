//! Finds the lists of numbers, words or bytes, that hold a module.

use super::contents::{may_hold_a_module, module_in};
use super::literals::{is_integer_type, value};
use super::malformed::Malformed;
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

/// Finds every array that holds a module, and passes over the rest of the text.
///
/// Once a list is known to be a module, anything in it but numbers and commas is an error, so none
/// is ever misread.
pub fn read_arrays(text: &str) -> Result<Vec<Array>, Malformed> {
    let mut reader = Reader::new(text);
    let mut arrays = Vec::new();

    // The text may be a bare list, made to be included between braces.
    if let Some(array) = reader.list(None)? {
        arrays.push(array);
    }

    while let Some(token) = reader.current {
        reader.advance()?;
        let closing = match token {
            Token::Mark('{') => '}',
            Token::Mark('[') => ']',
            _ => continue,
        };
        if let Some(array) = reader.list(Some(closing))? {
            arrays.push(array);
        }
    }
    Ok(arrays)
}

/// The items of a list so far.
#[derive(Default)]
struct Items {
    bytes: Vec<u8>,
    /// The first item was the magic number, so each is a word and not a byte.
    are_words: bool,
}

impl Items {
    /// Returns false if the value does not fit an item, whether signed or unsigned.
    fn push(&mut self, value: i64) -> bool {
        let is_magic = value == i64::from(MAGIC) || value == i64::from(MAGIC.swap_bytes());
        if self.bytes.is_empty() && is_magic {
            self.are_words = true;
        }

        let fits_a_word = u32::try_from(value).is_ok() || i32::try_from(value).is_ok();
        let fits_a_byte = u8::try_from(value).is_ok() || i8::try_from(value).is_ok();
        if self.are_words && fits_a_word {
            self.bytes.extend((value as u32).to_le_bytes());
        } else if fits_a_byte {
            self.bytes.push(value as u8);
        } else {
            return false;
        }
        true
    }

    /// Whether they are too few to tell a module from any other list.
    fn are_shorter_than_magic(&self) -> bool {
        self.bytes.len() < size_of_val(&MAGIC)
    }
}

/// What ended a list's items early. It is an error only if the list is a module.
enum Flaw<'a> {
    NoNumber,
    NoComma { closing: char },
    DoesNotFit { text: &'a str },
}

impl Flaw<'_> {
    fn describe(&self, items: &Items) -> String {
        match self {
            Self::NoNumber => "expected a number".into(),
            Self::NoComma { closing } => format!("expected a comma or `{closing}`"),
            Self::DoesNotFit { text } if items.are_words => {
                format!("`{text}` is not a 32-bit word")
            }
            Self::DoesNotFit { text } => format!("`{text}` is not a byte"),
        }
    }
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    current: Option<Token<'a>>,
    names: Names<'a>,
    strays: Strays,
    is_in_module: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        let mut tokens = Tokens::new(text);
        let current = tokens.next();
        Self {
            tokens,
            current,
            names: Names::default(),
            strays: Strays::default(),
            is_in_module: false,
        }
    }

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

    fn is_at(&self, mark: char) -> bool {
        self.current == Some(Token::Mark(mark))
    }

    fn is_at_end_of_list(&self, closing: char) -> bool {
        self.current.is_none() || self.is_at(closing)
    }

    /// Passes over `mark`, and says whether it was there.
    fn take(&mut self, mark: char) -> Result<bool, Malformed> {
        if !self.is_at(mark) {
            return Ok(false);
        }
        self.advance()?;
        Ok(true)
    }

    /// Reads up to the list's closing mark, or until it turns out to be something else. A bare list
    /// has no such mark.
    fn list(&mut self, closing: Option<char>) -> Result<Option<Array>, Malformed> {
        let name = self.names.current();
        let first_line = self.tokens.line;
        let mut items = Items::default();
        let flaw = self.items(closing.unwrap_or('}'), &mut items)?;
        if !self.is_in_module {
            return Ok(None);
        }
        self.is_in_module = false;

        if self.current.is_none() && closing.is_some() {
            return Err(Malformed::new(self.tokens.line, unclosed(name)));
        }
        if let Some(flaw) = flaw {
            return Err(Malformed::new(self.tokens.line, flaw.describe(&items)));
        }

        let module =
            module_in(items.bytes).map_err(|problem| Malformed::new(first_line, problem))?;
        Ok(module.map(|bytes| Array {
            name: name.into(),
            bytes,
        }))
    }

    fn items(&mut self, closing: char, items: &mut Items) -> Result<Option<Flaw<'a>>, Malformed> {
        while !self.is_at_end_of_list(closing) {
            if !self.is_in_module && !items.are_shorter_than_magic() {
                break;
            }
            if let Some(flaw) = self.item(items)? {
                return Ok(Some(flaw));
            }
            let has_comma = self.take(',')?;
            if !has_comma && !self.is_at_end_of_list(closing) {
                return Ok(Some(Flaw::NoComma { closing }));
            }
        }
        Ok(None)
    }

    /// Reads a number or a character, which may have a cast and a sign.
    fn item(&mut self, items: &mut Items) -> Result<Option<Flaw<'a>>, Malformed> {
        let is_cast_sound = self.skip_cast()?;
        let sign = if self.take('-')? { -1 } else { 1 };
        if !is_cast_sound {
            return Ok(Some(Flaw::NoNumber));
        }
        let Some(token @ (Token::Number(text) | Token::Character(text))) = self.current else {
            return Ok(Some(Flaw::NoNumber));
        };
        let Some(magnitude) = value(token) else {
            return Ok(Some(Flaw::DoesNotFit { text }));
        };

        let is_first = items.bytes.is_empty();
        if !items.push(sign * magnitude) {
            return Ok(Some(Flaw::DoesNotFit { text }));
        }
        if !self.is_in_module && may_hold_a_module(&items.bytes) {
            self.is_in_module = true;
            self.strays.forget_all();
        }
        self.advance()?;

        let is_subscript = is_first && !self.is_in_module && self.is_at(']');
        if is_subscript {
            self.strays.forget_one();
        }
        Ok(None)
    }

    /// Passes over a cast to an integer type, if there is one. Returns false if the parentheses
    /// hold anything else.
    fn skip_cast(&mut self) -> Result<bool, Malformed> {
        if !self.take('(')? {
            return Ok(true);
        }
        while matches!(self.current, Some(Token::Word(word)) if is_integer_type(word)) {
            self.advance()?;
        }
        self.take(')')
    }
}

fn unclosed(name: &str) -> String {
    if name.is_empty() {
        "the file ends inside a list".into()
    } else {
        format!("the file ends inside `{name}`")
    }
}
