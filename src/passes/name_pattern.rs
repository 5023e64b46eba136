//! The patterns of `Options::keep_names_matching`, with `*`, `?`, `[...]` and `[!...]`.
//!
//! The library has its own, so that a build with only the archive reader needs no crate for them.

use std::ops::RangeInclusive;
use std::str::Chars;

pub struct NamePattern(Vec<Token>);

enum Token {
    /// Any number of characters.
    Star,
    /// One character of a class.
    One(Class),
}

/// The characters that lie in one of the ranges, or in none if it is negated.
struct Class {
    ranges: Vec<RangeInclusive<char>>,
    is_negated: bool,
}

impl Class {
    fn any() -> Self {
        Self {
            ranges: Vec::new(),
            is_negated: true,
        }
    }

    fn only(character: char) -> Self {
        Self {
            ranges: vec![character..=character],
            is_negated: false,
        }
    }

    /// Reads what follows a `[`. Returns the class, and the text after its `]`.
    fn parse(text: &[char]) -> Option<(Self, &[char])> {
        let is_negated = text.first() == Some(&'!');
        let text = if is_negated { &text[1..] } else { text };
        // The first character may be a `]`, which then stands for itself.
        let end = (1..text.len()).find(|&index| text[index] == ']')?;

        let mut ranges = Vec::new();
        let mut members = &text[..end];
        loop {
            match *members {
                [first, '-', last, ref rest @ ..] => {
                    ranges.push(first..=last);
                    members = rest;
                }
                [only, ref rest @ ..] => {
                    ranges.push(only..=only);
                    members = rest;
                }
                [] => break,
            }
        }
        Some((Self { ranges, is_negated }, &text[end + 1..]))
    }

    fn contains(&self, character: char) -> bool {
        let is_listed = self.ranges.iter().any(|range| range.contains(&character));
        is_listed != self.is_negated
    }
}

/// How far matching has got in the pattern and in the name.
#[derive(Clone)]
struct Cursor<'a> {
    token: usize,
    name: Chars<'a>,
}

impl NamePattern {
    /// Returns `None` if a `[` is never closed.
    pub fn parse(text: &str) -> Option<Self> {
        let characters: Vec<char> = text.chars().collect();
        let mut rest = &characters[..];
        let mut tokens = Vec::new();
        while let Some(&character) = rest.split_off_first() {
            let token = match character {
                '*' => Token::Star,
                '?' => Token::One(Class::any()),
                '[' => {
                    let (class, after_class) = Class::parse(rest)?;
                    rest = after_class;
                    Token::One(class)
                }
                _ => Token::One(Class::only(character)),
            };
            tokens.push(token);
        }
        Some(Self(tokens))
    }

    pub fn literal(text: &str) -> Self {
        Self(text.chars().map(Class::only).map(Token::One).collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        let mut cursor = Cursor {
            token: 0,
            name: name.chars(),
        };
        let mut after_last_star = None;
        loop {
            let token = self.0.get(cursor.token);
            cursor.token += 1;
            match token {
                Some(Token::Star) => {
                    after_last_star = Some(cursor.clone());
                    continue;
                }
                Some(Token::One(class)) => {
                    if cursor.name.next().is_some_and(|next| class.contains(next)) {
                        continue;
                    }
                }
                None => {
                    if cursor.name.as_str().is_empty() {
                        return true;
                    }
                }
            }

            // After a mismatch, only the last `*` so far has to take one more character.
            let Some(retry) = &mut after_last_star else {
                return false;
            };
            if retry.name.next().is_none() {
                return false;
            }
            cursor = retry.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::NamePattern;

    /// Every word of up to `max_length` letters, the empty one included.
    fn words(alphabet: &str, max_length: usize) -> Vec<String> {
        let mut words = vec![String::new()];
        let mut longest = 0..1;
        for _ in 0..max_length {
            for index in longest.clone() {
                for letter in alphabet.chars() {
                    words.push(format!("{}{letter}", words[index]));
                }
            }
            longest = longest.end..words.len();
        }
        words
    }

    #[test]
    fn it_agrees_with_the_glob_crate() {
        let names = words("aé]-", 3);
        for text in words("aé*?[]!-", 5) {
            // The glob crate takes this for any number of folders.
            if text.contains("**") {
                continue;
            }
            let ours = NamePattern::parse(&text);
            let theirs = glob::Pattern::new(&text).ok();
            assert_eq!(ours.is_some(), theirs.is_some(), "{text}");

            if let (Some(ours), Some(theirs)) = (ours, theirs) {
                for name in &names {
                    assert_eq!(ours.matches(name), theirs.matches(name), "{text} {name}");
                }
            }
        }
    }
}
