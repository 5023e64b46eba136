//! Just enough of C's lexical rules to find lists of numbers: comments, strings and `#if 0` blocks are skipped.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(&'a str),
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
}

#[derive(Clone, Copy)]
struct Condition {
    is_skipped: bool,
    /// An earlier branch was certainly taken.
    is_settled: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, at_line_start: true, conditions: Vec::new(), skipping: 0 }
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
        }
        let condition = self.rest.split(['\n', '\r', '/']).next().unwrap_or_default();
        let value = self.advance(condition.len()).trim_matches(|c: char| c.is_whitespace() || c == '(' || c == ')');
        let closed = if matches!(name, "elif" | "else" | "endif") { self.conditions.pop() } else { None };
        self.skipping -= usize::from(closed.is_some_and(|closed| closed.is_skipped));
        if matches!(name, "if" | "ifdef" | "ifndef" | "elif" | "else") {
            let was_settled = closed.is_some_and(|closed| closed.is_settled);
            let opened = Condition { is_skipped: was_settled || value == "0", is_settled: was_settled || value == "1" };
            self.skipping += usize::from(opened.is_skipped);
            self.conditions.push(opened);
        }
    }

    fn skip_string(&mut self, quote: char) {
        let mut is_escaped = false;
        let end = self.rest.find(|c| {
            let was_escaped = std::mem::take(&mut is_escaped);
            is_escaped = c == '\\' && !was_escaped;
            c == '\n' || (c == quote && !was_escaped)
        });
        self.advance(end.map_or(self.rest.len(), |end| end + usize::from(self.rest[end..].starts_with(quote))));
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let first = self.rest.chars().next()?;
            let was_at_line_start = std::mem::take(&mut self.at_line_start);
            if first.is_ascii_alphanumeric() || first == '_' {
                let is_number = first.is_ascii_digit();
                let text = self
                    .take_while(|c| c.is_ascii_alphanumeric() || c == '_' || (is_number && matches!(c, '\'' | '.')));
                if self.skipping == 0 {
                    return Some(if is_number { Token::Number(text) } else { Token::Word(text) });
                }
                continue;
            }
            self.advance(first.len_utf8());
            match first {
                '\n' | '\r' => {
                    self.line += usize::from(first == '\n' || !self.rest.starts_with('\n'));
                    self.at_line_start = true;
                }
                // A byte order mark can turn up anywhere in files that were joined.
                _ if first.is_whitespace() || matches!(first, '\\' | '\u{FEFF}') => {
                    self.at_line_start = was_at_line_start
                }
                '#' if was_at_line_start => self.directive(),
                '/' if self.rest.starts_with('/') => _ = self.rest_of_line(),
                '/' if self.rest.starts_with('*') => {
                    let comment = self.advance(self.rest[1..].find("*/").map_or(self.rest.len(), |end| end + 3));
                    self.line += comment.matches('\n').count();
                    self.at_line_start = was_at_line_start;
                }
                _ if self.skipping > 0 => {}
                _ => {
                    if first == '"' || first == '\'' {
                        self.skip_string(first);
                    }
                    return Some(Token::Mark(first));
                }
            }
        }
    }
}
