//! What a command asks to write.

use std::path::PathBuf;

use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::pack;

/// What an output will hold.
#[derive(Clone, Copy)]
pub enum Product<'a> {
    Of(Kind),
    Header,
    /// A page that starts with this text.
    Report(&'static str),
    /// An archive's entry, whose kind is found out only if it has to be.
    Entry(pack::Entry<'a>),
}

pub struct Request<'a> {
    pub path: PathBuf,
    pub product: Product<'a>,
    /// The one source that it is made from, if there is only one.
    pub source: Option<&'a Source>,
}

impl<'a> Request<'a> {
    /// Its source, if that is all that its file holds.
    pub(super) fn source_file(&self) -> Option<&'a Source> {
        self.source.filter(|source| !source.is_embedded())
    }
}
