//! Writing to files and to standard output. Only [`plan`] hands out an [`Output`], so nothing is
//! written unchecked.

mod atomic;
mod clashes;
pub mod depfile;
mod group;
pub mod interrupts;
mod nameless;
mod occupant;
mod places;
mod plan;
mod request;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use atomic::Replacement;
pub use atomic::{Durability, folder_of};
pub use group::Group;
use interrupts::Deferral;
pub use plan::{plan, plan_one};
pub use request::{Product, Request};

use crate::cli::console::{self, About, Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;

const NOT_TO_A_TERMINAL: &str =
    "refusing to write binary data to a terminal: redirect it, or use -o";

/// A file that may be written, or standard output.
pub struct Output {
    path: PathBuf,
    is_own_input: bool,
    durability: Durability,
    /// The file is not touched if it holds the same already.
    pub leaves_equal: bool,
}

/// What becomes of all that was written.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    Publish,
    Discard,
}

impl Output {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How messages refer to it.
    pub fn label(&self) -> &Path {
        if is_stream(&self.path) {
            Path::new("standard output")
        } else {
            &self.path
        }
    }

    /// Whether it is the very file that its contents are made from.
    pub fn is_own_input(&self) -> bool {
        self.is_own_input
    }

    /// Makes it at least this durable.
    pub fn require(&mut self, durability: Durability) {
        self.durability = self.durability.max(durability);
    }

    /// Whether it replaces a file that the run reads, or is as precious for another reason.
    pub fn is_synced(&self) -> bool {
        self.durability >= Durability::Whole
    }

    /// Replaces the file in one step, creating its folder if need be.
    pub fn write(&self, bytes: &[u8]) -> Outcome {
        let draft = self.draft(bytes)?;
        self.publish(draft)
    }

    /// Like `write`, but text may go to a terminal.
    pub fn write_text(&self, text: &str) -> Outcome {
        if is_stream(&self.path) {
            console::print(text)
        } else {
            self.write(text.as_bytes())
        }
    }

    /// Like `write`, for what is made as it goes. If `fill` fails, the old file stays.
    pub fn write_with(&self, fill: impl FnOnce(&mut dyn Write) -> Outcome<Verdict>) -> Outcome {
        if !self.leaves_equal {
            let draft = self.draft_with(fill)?;
            return self.publish(draft);
        }

        // The contents have to be compared before the file is touched.
        let mut bytes = Vec::new();
        match fill(&mut bytes)? {
            Verdict::Publish => self.write(&bytes),
            Verdict::Discard => Ok(()),
        }
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        if is_stream(&self.path) {
            return false;
        }
        let Ok(old) = self.path.metadata() else {
            return false;
        };
        if !old.is_file() || old.len() != bytes.len() as u64 {
            return false;
        }
        std::fs::read(&self.path).is_ok_and(|old| old == bytes)
    }

    /// `None` if nothing is left to do.
    fn draft(&self, bytes: &[u8]) -> Outcome<Option<Replacement>> {
        if self.leaves_equal && self.holds(bytes) {
            return Ok(None);
        }
        self.draft_with(|output| {
            output.write_all(bytes).about(self.label())?;
            Ok(Verdict::Publish)
        })
    }

    fn draft_with(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> Outcome<Verdict>,
    ) -> Outcome<Option<Replacement>> {
        if is_stream(&self.path) {
            refuse_terminal()?;
            fill(&mut console::Stdout)?;
            return Ok(None);
        }
        Replacement::prepare(&self.path, self.durability, fill)
    }

    fn publish(&self, draft: Option<Replacement>) -> Outcome {
        let Some(draft) = draft else { return Ok(()) };
        draft.publish(&mut Deferral::default()).about(&self.path)
    }
}

pub fn refuse_terminal() -> Outcome {
    if io::stdout().is_terminal() {
        return Err(Failure::usage(NOT_TO_A_TERMINAL));
    }
    Ok(())
}

/// Refuses to write `kind` under the extension of `other`, since loaders go by that.
pub fn refuse_misleading_name(path: &Path, kind: Kind, other: Kind) -> Outcome {
    if !other.suits_name(path) {
        return Ok(());
    }
    let better = path.with_extension(kind.extension().unwrap_or_default());
    Err(Failure::Usage(format!(
        "{} is named like {}, and would get {}: name it {}",
        shown(path),
        other.noun(),
        kind.noun(),
        shown(&better)
    )))
}

/// Whether a path can only mean a folder.
pub fn names_a_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator) || path.is_dir()
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    Binary,
    /// An array that compiles as C and as C++
    CHeader,
}

impl Emit {
    /// Refuses to put binary data where it cannot be meant to go: on a terminal, or in a file named
    /// like C source.
    pub fn check_suits(self, output: &Path) -> Outcome {
        if self != Self::Binary {
            return Ok(());
        }
        if is_stream(output) {
            return refuse_terminal();
        }
        if has_c_extension(output) && !names_a_folder(output) {
            return Err(Failure::Usage(format!(
                "{} is named like C source, and would get binary data: add --emit c-header",
                shown(output)
            )));
        }
        Ok(())
    }
}

fn has_c_extension(path: &Path) -> bool {
    const C_EXTENSIONS: [&str; 10] = [
        "h", "hh", "hpp", "hxx", "c", "cc", "cpp", "cxx", "inc", "inl",
    ];
    let extension = path.extension().unwrap_or_default();
    C_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
