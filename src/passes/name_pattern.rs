//! The patterns of `Options::keep_names_matching`, with `*`, `?`, `[...]` and `[!...]`.
//!
//! The library has its own, so that a build with only the archive reader needs no crate for them.

pub struct NamePattern(Vec<Token>);

enum Token {
    AnyRun,
    /// One character that lies in one of the ranges, or in none if it is negated.
    Class {
        ranges: Vec<(char, char)>,
        is_negated: bool,
    },
}

impl Token {
    fn literal(character: char) -> Self {
        Self::Class {
            ranges: vec![(character, character)],
            is_negated: false,
        }
    }

    /// Reads what follows a `[`. The first character may be a `]`, which then stands for itself.
    fn class(rest: &mut &[char]) -> Option<Self> {
        let is_negated = rest.first() == Some(&'!');
        let start = usize::from(is_negated);
        let end = start
            + 1
            + rest
                .get(start + 1..)?
                .iter()
                .position(|&character| character == ']')?;
        let (mut members, mut ranges) = (&rest[start..end], Vec::new());
        while let &[first, ..] = members {
            let (last, length) = if let &[_, '-', last, ..] = members {
                (last, 3)
            } else {
                (first, 1)
            };
            ranges.push((first, last));
            members = &members[length..];
        }
        *rest = &rest[end + 1..];
        Some(Self::Class { ranges, is_negated })
    }
}

impl NamePattern {
    /// Returns `None` if a `[` is never closed.
    pub fn parse(text: &str) -> Option<Self> {
        let (characters, mut tokens) = (Vec::from_iter(text.chars()), Vec::new());
        let mut rest = &characters[..];
        while let Some(&character) = rest.split_off_first() {
            tokens.push(match character {
                '*' => Token::AnyRun,
                '?' => Token::Class {
                    ranges: Vec::new(),
                    is_negated: true,
                },
                '[' => Token::class(&mut rest)?,
                _ => Token::literal(character),
            });
        }
        Some(Self(tokens))
    }

    pub fn literal(text: &str) -> Self {
        Self(text.chars().map(Token::literal).collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        // After a mismatch, only the last `*` so far has to take one more character.
        let (mut token, mut rest, mut last_run) = (0, name.chars(), None);
        loop {
            let mut after = rest.clone();
            match (self.0.get(token), after.next()) {
                (None, None) => return true,
                (Some(Token::AnyRun), _) => {
                    (token, last_run) = (token + 1, Some((token + 1, rest.clone())))
                }
                (Some(Token::Class { ranges, is_negated }), Some(next))
                    if ranges
                        .iter()
                        .any(|&(first, last)| (first..=last).contains(&next))
                        != *is_negated =>
                {
                    (token, rest) = (token + 1, after);
                }
                _ => {
                    let Some((resumed, taken)) = &mut last_run else {
                        return false;
                    };
                    if taken.next().is_none() {
                        return false;
                    }
                    (token, rest) = (*resumed, taken.clone());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::NamePattern;

    fn words(alphabet: &str, longest: u32) -> impl Iterator<Item = String> {
        let letters = Vec::from_iter(alphabet.chars());
        (0..=longest).flat_map(move |length| {
            let letters = letters.clone();
            (0..letters.len().pow(length)).map(move |code| {
                (0..length)
                    .map(|at| letters[code / letters.len().pow(at) % letters.len()])
                    .collect()
            })
        })
    }

    #[test]
    fn it_agrees_with_the_glob_crate() {
        let names = Vec::from_iter(words("aé]-", 3));
        for text in words("aé*?[]!-", 5).filter(|text| !text.contains("**")) {
            let (ours, theirs) = (NamePattern::parse(&text), glob::Pattern::new(&text).ok());
            assert_eq!(ours.is_some(), theirs.is_some(), "{text}");
            if let (Some(ours), Some(theirs)) = (ours, theirs) {
                names.iter().for_each(|name| {
                    assert_eq!(ours.matches(name), theirs.matches(name), "{text} {name}")
                });
            }
        }
    }
}
