//! Just enough of the lexical rules of C and its relatives to find lists of numbers. Comments and
//! `#if 0` blocks are skipped. The language is not known, so an opening quote or `/*` that is never
//! closed hides nothing.

use super::conditions::Conditions;
use super::quotes::LongQuotes;

const BYTE_ORDER_MARK: char = '\u{FEFF}';

const DIRECTIVES: [&str; 9] = [
    "if", "ifdef", "ifndef", "elif", "else", "endif", "include", "pragma", "undef",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(&'a str),
    /// What is between single quotes.
    Character(&'a str),
    /// What is between any other quotes.
    Text(&'a str),
    Mark(char),
}

/// A search for a closing mark that has failed is not made again, which keeps the time linear.
pub struct Tokens<'a> {
    rest: &'a str,
    /// The line of the token last given, from 1.
    pub line: usize,
    at_line_start: bool,
    conditions: Conditions,
    /// Whether the last token was `&` or `<`, which a Rust lifetime can follow.
    expects_a_lifetime: bool,
    /// The last line on which a quote was found to be unclosed.
    unclosed_line: usize,
    has_unclosed_long_string: bool,
    has_unclosed_comment: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            line: 1,
            at_line_start: true,
            conditions: Conditions::default(),
            expects_a_lifetime: false,
            unclosed_line: 0,
            has_unclosed_long_string: false,
            has_unclosed_comment: false,
        }
    }

    fn token(&mut self) -> Option<Token<'a>> {
        loop {
            let first = self.rest.chars().next()?;
            let was_at_line_start = std::mem::take(&mut self.at_line_start);
            let is_live = self.conditions.is_live();

            if is_live && let Some(text) = self.long_string() {
                return Some(Token::Text(text));
            }
            if is_in_word(first) {
                let token = self.word_or_number(first);
                if is_live {
                    return Some(token);
                }
                continue;
            }

            self.skip(first.len_utf8());
            let is_trivia = self.skip_trivia(first, was_at_line_start);
            if is_live && !is_trivia {
                return Some(self.string_or_mark(first));
            }
        }
    }

    fn word_or_number(&mut self, first: char) -> Token<'a> {
        if first.is_ascii_digit() {
            Token::Number(self.take_while(|c| is_in_word(c) || c == '\'' || c == '.'))
        } else {
            Token::Word(self.take_while(is_in_word))
        }
    }

    /// Skips the rest of the blank space, comment or directive that `first` starts. Returns false
    /// if it starts a token instead.
    fn skip_trivia(&mut self, first: char, was_at_line_start: bool) -> bool {
        match first {
            '\n' | '\r' => {
                let starts_crlf = first == '\r' && self.rest.starts_with('\n');
                if !starts_crlf {
                    self.line += 1;
                }
                self.at_line_start = true;
            }
            // A line of a string in Zig.
            '\\' if was_at_line_start && self.rest.starts_with('\\') => self.skip_line(),
            // A byte order mark can turn up anywhere in files that were joined.
            '\\' | BYTE_ORDER_MARK => self.at_line_start = was_at_line_start,
            _ if first.is_whitespace() => self.at_line_start = was_at_line_start,
            '#' if was_at_line_start && !self.rest.starts_with('[') => self.directive(),
            '#' if self.rest.starts_with('#') => self.skip(1),
            '#' if self.rest.starts_with(' ') => self.skip_line(),
            '/' if self.rest.starts_with('/') => self.skip_line(),
            '/' if self.rest.starts_with('*') && !self.has_unclosed_comment => {
                self.block_comment();
                self.at_line_start = was_at_line_start;
            }
            ':' if self.rest.starts_with(':') => self.skip(1),
            _ => return false,
        }
        true
    }

    /// Reads what follows a `#` at the start of a line.
    fn directive(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
        let name = self.take_while(|c| c.is_ascii_alphabetic());
        if name == "define" {
            // A macro's body is read like any other text.
            return;
        }
        if !DIRECTIVES.contains(&name) {
            // A comment in Python.
            self.skip_line();
            return;
        }

        let condition = self.take_while(|c| !matches!(c, '\n' | '\r' | '/'));
        self.conditions.note(name, condition);
    }

    /// Skips the rest of a comment whose `/` has been taken.
    fn block_comment(&mut self) {
        let after_star = &self.rest[1..];
        let Some(length) = after_star.find("*/") else {
            self.has_unclosed_comment = true;
            return;
        };
        self.skip(1);
        self.take_enclosed(length, "*/".len());
    }

    /// A string that can span lines, if one starts here.
    fn long_string(&mut self) -> Option<&'a str> {
        if self.has_unclosed_long_string {
            return None;
        }
        let quotes = LongQuotes::at_start_of(self.rest)?;
        let Some(length) = quotes.inside_length(self.rest) else {
            self.has_unclosed_long_string = true;
            return None;
        };
        self.skip(quotes.opening_length);
        Some(self.take_enclosed(length, quotes.closing.len()))
    }

    /// The token that starts with `first`, which has been taken.
    fn string_or_mark(&mut self, first: char) -> Token<'a> {
        let string = match first {
            '"' => self.string(first).map(Token::Text),
            '\'' if !self.is_lifetime() => self.string(first).map(Token::Character),
            _ => None,
        };
        string.unwrap_or(Token::Mark(first))
    }

    /// The rest of a string that ends on its line, unless a backslash continues it.
    fn string(&mut self, quote: char) -> Option<&'a str> {
        if self.line <= self.unclosed_line {
            return None;
        }
        let end = end_of_string_or_line(self.rest, quote);
        if !self.rest[end..].starts_with(quote) {
            self.unclosed_line = self.line + self.rest[..end].matches('\n').count();
            return None;
        }
        Some(self.take_enclosed(end, quote.len_utf8()))
    }

    /// Whether the `'` just taken starts a lifetime, as in `&'static` and `<'a, 'b>`.
    fn is_lifetime(&self) -> bool {
        let is_in_name = |c: char| c.is_ascii_alphabetic() || c == '_';
        let after_name = self.rest.trim_start_matches(is_in_name);
        let has_name = after_name.len() < self.rest.len();
        if !has_name || after_name.starts_with('\'') {
            return false;
        }
        self.expects_a_lifetime || after_name.starts_with('>')
    }

    fn skip(&mut self, length: usize) {
        self.rest = &self.rest[length..];
    }

    /// Stops before the line's end.
    fn skip_line(&mut self) {
        self.take_while(|c| c != '\n' && c != '\r');
    }

    fn take_bytes(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len());
        self.take_bytes(length)
    }

    /// Takes `length` bytes, which may span lines, and skips the closing mark after them.
    fn take_enclosed(&mut self, length: usize, closing_length: usize) -> &'a str {
        let inside = self.take_bytes(length);
        self.skip(closing_length);
        self.line += inside.matches('\n').count();
        inside
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let token = self.token();
        self.expects_a_lifetime = matches!(token, Some(Token::Mark('&' | '<')));
        token
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The position of the first quote or line feed that is not escaped, or else the end of `text`.
fn end_of_string_or_line(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        if is_escaped {
            // A backslash escapes both halves of a CRLF.
            is_escaped = c == '\r';
        } else if c == quote || c == '\n' {
            return at;
        } else {
            is_escaped = c == '\\';
        }
    }
    text.len()
}
