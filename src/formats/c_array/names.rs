//! Which name the declaration being read declares.

use super::literals::is_integer_type;
use super::tokens::Token;

#[derive(Default)]
pub struct Names<'a> {
    declared: &'a str,
    last_word: &'a str,
    /// Whether a `:` after the last word would give it a type, as in Rust, Zig, TypeScript and Python.
    may_take_a_type: bool,
    previous: Option<Token<'a>>,
    previous_line: usize,
    /// How many parentheses and braces are open, and how many square brackets.
    depth: usize,
    square_depth: usize,
    /// The depth of the declaration's `=`.
    assigned_at: Option<usize>,
}

impl<'a> Names<'a> {
    pub fn current(&self) -> &'a str {
        if self.declared.is_empty() {
            self.last_word
        } else {
            self.declared
        }
    }

    pub fn note(&mut self, token: Token<'a>, line: usize) {
        let follows_a_word = matches!(self.previous, Some(Token::Word(_)));
        match token {
            // Zig has this between the name and the `=`.
            Token::Word("align") if follows_a_word && self.may_take_a_type => {
                self.declared = self.current()
            }
            Token::Word(word) => self.word(word, line > self.previous_line),
            Token::Mark('=') => {
                self.declared = self.current();
                self.assigned_at.get_or_insert(self.depth);
            }
            Token::Mark(':') if follows_a_word && self.may_take_a_type => {
                self.declared = self.current()
            }
            // In Java and C#, the brackets follow the type.
            Token::Mark('[') if follows_a_word && !is_integer_type(self.last_word) => {
                self.declared = self.current()
            }
            // Rust has one in `[u32; 5]`.
            Token::Mark(';') if self.square_depth == 0 => self.end_declaration(),
            _ => {}
        }
        match token {
            Token::Mark('(' | '{') => self.depth += 1,
            Token::Mark(')' | '}') => self.depth = self.depth.saturating_sub(1),
            Token::Mark('[') => self.square_depth += 1,
            Token::Mark(']') => self.square_depth = self.square_depth.saturating_sub(1),
            _ => {}
        }
        (self.previous, self.previous_line) = (Some(token), line);
    }

    fn word(&mut self, word: &'a str, starts_a_line: bool) {
        // Without semicolons, a declaration ends with the line on which its value is complete.
        let is_complete =
            !matches!(self.previous, Some(Token::Mark(mark)) if !")]}".contains(mark));
        if starts_a_line
            && is_complete
            && self.square_depth == 0
            && self.assigned_at == Some(self.depth)
        {
            self.end_declaration();
        }
        self.may_take_a_type = matches!(
            self.previous,
            Some(Token::Word("const" | "static" | "mut" | "let" | "var"))
        ) || (starts_a_line && self.depth == 0);
        self.last_word = word;
    }

    fn end_declaration(&mut self) {
        (self.declared, self.last_word, self.assigned_at) = ("", "", None);
    }
}
