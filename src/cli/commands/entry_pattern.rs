//! Choosing an archive's entries by a name or a glob from the command line.

/// Matches the name as it was typed, and whatever it matches as a glob.
pub struct EntryPattern<'a> {
    name: &'a [u8],
    glob: Option<glob::Pattern>,
}

impl<'a> EntryPattern<'a> {
    /// A `glob` that does not parse matches nothing, since it may have been meant as a name.
    pub fn new(name: &'a [u8], glob: &str) -> Self {
        Self {
            name,
            glob: glob::Pattern::new(glob).ok(),
        }
    }

    pub fn exact(name: &'a [u8]) -> Self {
        Self { name, glob: None }
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        if name == self.name {
            return true;
        }
        match &self.glob {
            Some(glob) => glob.matches(&String::from_utf8_lossy(name)),
            None => false,
        }
    }
}
