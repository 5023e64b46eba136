//! Which name the declaration being read declares.

use super::literals::is_integer_type;
use super::tokens::Token;

#[derive(Default)]
pub struct Names<'a> {
    /// The name, once it is known. Until then the last word stands in for it.
    declared: &'a str,
    last_word: &'a str,
    /// Whether a `:` after the last word would give it a type, as in Rust, Zig, TypeScript and
    /// Python.
    may_take_a_type: bool,
    previous: Option<Token<'a>>,
    previous_line: usize,
    /// How many parentheses and braces are open.
    depth: usize,
    /// How many square brackets are open.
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
        match token {
            _ if self.ends_the_name(token) => self.declared = self.current(),
            Token::Word(word) => self.note_word(word, line),
            Token::Mark('=') => {
                self.declared = self.current();
                self.assigned_at.get_or_insert(self.depth);
            }
            // Rust has a semicolon in `[u32; 5]`.
            Token::Mark(';') if self.square_depth == 0 => self.end_declaration(),
            _ => {}
        }

        self.note_nesting(token);
        self.previous = Some(token);
        self.previous_line = line;
    }

    /// Whether `token` shows that the word before it is the name, by starting a type or a size.
    fn ends_the_name(&self, token: Token<'_>) -> bool {
        if !matches!(self.previous, Some(Token::Word(_))) {
            return false;
        }
        match token {
            // Zig has `align` between the name and the `=`.
            Token::Mark(':') | Token::Word("align") => self.may_take_a_type,
            // In Java and C#, the brackets follow the type.
            Token::Mark('[') => !is_integer_type(self.last_word),
            _ => false,
        }
    }

    fn note_word(&mut self, word: &'a str, line: usize) {
        // Without semicolons, a declaration ends with the line on which its value is complete.
        let starts_a_line = line > self.previous_line;
        if starts_a_line && self.is_value_complete() {
            self.end_declaration();
        }

        let follows_a_keyword = matches!(
            self.previous,
            Some(Token::Word("const" | "static" | "mut" | "let" | "var"))
        );
        self.may_take_a_type = follows_a_keyword || (starts_a_line && self.depth == 0);
        self.last_word = word;
    }

    fn is_value_complete(&self) -> bool {
        let awaits_an_operand = match self.previous {
            Some(Token::Mark(mark)) => !matches!(mark, ')' | ']' | '}'),
            _ => false,
        };
        !awaits_an_operand && self.square_depth == 0 && self.assigned_at == Some(self.depth)
    }

    fn note_nesting(&mut self, token: Token<'_>) {
        match token {
            Token::Mark('(' | '{') => self.depth += 1,
            Token::Mark(')' | '}') => self.depth = self.depth.saturating_sub(1),
            Token::Mark('[') => self.square_depth += 1,
            Token::Mark(']') => self.square_depth = self.square_depth.saturating_sub(1),
            _ => {}
        }
    }

    fn end_declaration(&mut self) {
        self.declared = "";
        self.last_word = "";
        self.assigned_at = None;
    }
}
