//! Errors and warnings. Both are data: the library never prints.

use std::fmt;

use crate::limits::{MAX_KEY_ROUNDS, MAX_MODULE_BYTES, MAX_NESTING};

/// The advice for a file that is not what a command reads.
pub(crate) const TRY_EXTRACT: &str = "`spvmin extract` finds the modules inside other files";

/// The result of reading or shrinking a module.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a module was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    offset: Option<usize>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind) -> Self {
        Self { kind, offset: None }
    }

    #[cold]
    pub(crate) fn at(offset: usize, kind: ErrorKind) -> Self {
        Self {
            kind,
            offset: Some(offset),
        }
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The offset of the fault in 32-bit words, unless it concerns the whole input.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "{} (at word {offset})", self.kind),
            None => self.kind.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// What is wrong with a module. Each variant's message describes it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    #[error("the input is empty")]
    Empty,
    #[error("the module is larger than the limit of {} MiB", MAX_MODULE_BYTES >> 20)]
    TooLarge,
    #[error("not a SPIR-V module: wrong magic number {0:#010x}; {TRY_EXTRACT}")]
    WrongMagic(u32),
    #[error("not a SPIR-V module: it looks like {0}")]
    OtherFormat(&'static str),
    #[error(
        "the size, {0} bytes, is not a multiple of 4: the file was probably damaged by \
         line-ending conversion (mark *.spv as binary in .gitattributes) or truncated"
    )]
    UnevenSize(usize),
    #[error("unsupported SPIR-V version word {0:#010x}")]
    Version(u32),
    #[error("truncated: the module ends inside {0}")]
    Truncated(&'static str),
    #[error("truncated or incomplete: the module has no {0}")]
    Missing(&'static str),
    #[error("an instruction has a word count of zero")]
    ZeroWordCount,
    #[error("{0} has too few operands")]
    TooFewOperands(&'static str),
    #[error("{what} stands {place}")]
    Misplaced {
        what: &'static str,
        place: &'static str,
    },
    #[error("id %{0} is undefined; the module may be truncated")]
    UndefinedId(u32),
    #[error("id %{0} is used before its definition")]
    UsedBeforeDefinition(u32),
    #[error("duplicate id: %{0} is defined twice")]
    DuplicateId(u32),
    #[error("id %{id} is zero or not below the header's bound of {bound}")]
    IdOutOfBound { id: u32, bound: u32 },
    #[error("id %{id} is not the kind of operand that {user} needs")]
    WrongKindOfId { id: u32, user: &'static str },
    #[error("the nesting of {0} is deeper than the limit of {MAX_NESTING}")]
    NestedTooDeeply(&'static str),
    #[error("{0}: no key can be given, because a newer grammar might change it")]
    Unknown(Unknown),
    #[error(
        "declarations that no code uses form a chain longer than the key's limit of \
         {MAX_KEY_ROUNDS}"
    )]
    UnusedChainTooLong,
    #[error("cannot specialize: {0}")]
    Specialization(String),
    #[error("no entry point is called {wanted:?}; the module has {found:?}")]
    NoSuchEntryPoint { wanted: String, found: Vec<String> },
    #[error("{0}: the module can be neither specialized nor cut down to one entry point")]
    Uneditable(Unknown),
    #[error("id %{0} is used outside the function that defines it")]
    ForeignLocal(u32),
}

/// The module holds something that the grammar tables lack, so its ids cannot all be located. At
/// most its debug info was removed; everything else was kept word for word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The offset, in words, of the first instruction that holds it.
    pub offset: usize,
    /// What was not recognised.
    pub unknown: Unknown,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (at word {}): all but debug info is kept as it is",
            self.unknown, self.offset
        )
    }
}

/// Something that the grammar tables lack. Each variant's message describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Unknown {
    #[error("unknown opcode {0}")]
    Opcode(u16),
    #[error("unknown {kind} value {value} ({value:#x})")]
    Enumerant { kind: &'static str, value: u32 },
    #[error("instruction {instruction} of the unknown extended set %{import}")]
    ExtendedSet { import: u32, instruction: u32 },
    #[error("unknown operands of opcode {0}")]
    ExtraOperands(u16),
    #[error("unknown SPIR-V version {}.{}", .0 >> 16, (.0 >> 8) & 0xFF)]
    Version(u32),
}

/// Why some text is not a [`Pass`](crate::Pass), a fingerprint or a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    pub(crate) fn new(text: &str, expected: &'static str) -> Self {
        Self {
            text: text.into(),
            expected,
        }
    }
}
