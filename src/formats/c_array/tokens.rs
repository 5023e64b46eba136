//! Just enough of the lexical rules of C and its relatives to find lists of numbers. Comments and `#if 0` blocks are
//! skipped. The language is not known, so an opening quote or `/*` that is never closed hides nothing.

use super::quotes::{inside_length, long_quotes};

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

pub struct Tokens<'a> {
    rest: &'a str,
    /// The line of the token last given, from 1.
    pub line: usize,
    at_line_start: bool,
    /// The open `#if`s, and how many of them are in a branch that is left out.
    conditions: Vec<Condition>,
    skipping: usize,
    /// Whether the last token was `&` or `<`, which a Rust lifetime can follow.
    expects_a_lifetime: bool,
    /// A search for a closing mark that failed is not made again, which keeps the time linear. This is the last line
    /// with an unclosed quote, and the others say whether a long string and a comment can still be closed.
    unclosed_line: usize,
    closes_strings: bool,
    closes_comments: bool,
}

#[derive(Clone, Copy)]
struct Condition {
    is_skipped: bool,
    /// An earlier branch was certainly taken.
    is_settled: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            line: 1,
            at_line_start: true,
            conditions: Vec::new(),
            skipping: 0,
            expects_a_lifetime: false,
            unclosed_line: 0,
            closes_strings: true,
            closes_comments: true,
        }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()))
    }

    fn rest_of_line(&mut self) -> &'a str {
        self.take_while(|c| c != '\n' && c != '\r')
    }

    /// Only a condition of 0 or 1 is evaluated. Every other branch is read.
    fn directive(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
        let name = self.take_while(|c| c.is_ascii_alphabetic());
        if name == "define" {
            return;
        } else if !DIRECTIVES.contains(&name) {
            // A comment in Python.
            self.rest_of_line();
            return;
        }
        let condition = self
            .rest
            .split(['\n', '\r', '/'])
            .next()
            .unwrap_or_default();
        let value = self
            .advance(condition.len())
            .trim_matches(|c: char| c.is_whitespace() || c == '(' || c == ')');
        let closed = if matches!(name, "elif" | "else" | "endif") {
            self.conditions.pop()
        } else {
            None
        };
        self.skipping -= usize::from(closed.is_some_and(|closed| closed.is_skipped));
        if matches!(name, "if" | "ifdef" | "ifndef" | "elif" | "else") {
            let was_settled = closed.is_some_and(|closed| closed.is_settled);
            let opened = Condition {
                is_skipped: was_settled || value == "0",
                is_settled: was_settled || value == "1",
            };
            self.skipping += usize::from(opened.is_skipped);
            self.conditions.push(opened);
        }
    }

    /// Takes `length` bytes, which may span lines, and the closing mark after them.
    fn enclosed(&mut self, length: usize, closing: usize) -> &'a str {
        let inside = self.advance(length);
        self.advance(closing);
        self.line += inside.matches('\n').count();
        inside
    }

    fn comment(&mut self) {
        match self.rest[1..].find("*/") {
            Some(length) => _ = self.enclosed(length + 1, 2),
            None => self.closes_comments = false,
        }
    }

    /// A string that can span lines, if one starts here: raw, verbatim, in backticks or in triple quotes.
    fn long_string(&mut self) -> Option<Token<'a>> {
        let (opening, closing) = long_quotes(self.rest).filter(|_| self.closes_strings)?;
        let inside = &self.rest[opening..];
        let length = inside_length(self.rest, inside, &closing);
        self.closes_strings = length.is_some();
        let length = length?;
        self.advance(opening);
        Some(Token::Text(self.enclosed(length, closing.len())))
    }

    /// The rest of a string that ends on its line, unless a backslash continues it.
    fn string(&mut self, quote: char) -> Option<&'a str> {
        if self.line <= self.unclosed_line {
            return None;
        }
        let mut is_escaped = false;
        let end = self.rest.find(|c| {
            let was_escaped = is_escaped;
            is_escaped = if was_escaped { c == '\r' } else { c == '\\' };
            !was_escaped && (c == quote || c == '\n')
        });
        let end = end.unwrap_or(self.rest.len());
        if self.rest[end..].starts_with(quote) {
            return Some(self.enclosed(end, 1));
        }
        self.unclosed_line = self.line + self.rest[..end].matches('\n').count();
        None
    }

    /// Whether the `'` just taken starts a lifetime, as in `&'static` and `<'a, 'b>`.
    fn is_lifetime(&self) -> bool {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
        after.len() < self.rest.len()
            && !after.starts_with('\'')
            && (self.expects_a_lifetime || after.starts_with('>'))
    }

    fn token(&mut self) -> Option<Token<'a>> {
        loop {
            let first = self.rest.chars().next()?;
            let was_at_line_start = std::mem::take(&mut self.at_line_start);
            let is_live = self.skipping == 0;
            if is_live && let Some(text) = self.long_string() {
                return Some(text);
            } else if first.is_ascii_alphanumeric() || first == '_' {
                let is_number = first.is_ascii_digit();
                let text = self.take_while(|c| {
                    c.is_ascii_alphanumeric() || c == '_' || (is_number && matches!(c, '\'' | '.'))
                });
                if is_live {
                    return Some(if is_number {
                        Token::Number(text)
                    } else {
                        Token::Word(text)
                    });
                }
                continue;
            }
            self.advance(first.len_utf8());
            match first {
                '\n' | '\r' => {
                    self.line += usize::from(first == '\n' || !self.rest.starts_with('\n'));
                    self.at_line_start = true;
                }
                // A line of a string in Zig.
                '\\' if was_at_line_start && self.rest.starts_with('\\') => _ = self.rest_of_line(),
                // A byte order mark can turn up anywhere in files that were joined.
                _ if first.is_whitespace() || matches!(first, '\\' | '\u{FEFF}') => {
                    self.at_line_start = was_at_line_start
                }
                '#' if was_at_line_start && !self.rest.starts_with('[') => self.directive(),
                '#' if self.rest.starts_with('#') => _ = self.advance(1),
                '#' if self.rest.starts_with(' ') => _ = self.rest_of_line(),
                '/' if self.rest.starts_with('/') => _ = self.rest_of_line(),
                '/' if self.rest.starts_with('*') && self.closes_comments => {
                    self.comment();
                    self.at_line_start = was_at_line_start;
                }
                _ if !is_live => {}
                ':' if self.rest.starts_with(':') => _ = self.advance(1),
                '"' => return Some(self.string(first).map_or(Token::Mark(first), Token::Text)),
                '\'' if !self.is_lifetime() => {
                    return Some(
                        self.string(first)
                            .map_or(Token::Mark(first), Token::Character),
                    );
                }
                _ => return Some(Token::Mark(first)),
            }
        }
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
