//! Outputs that belong together, such as an archive and its twins. None is replaced until all are
//! written.

use std::path::PathBuf;

use super::Output;
use super::atomic::Replacement;
use super::interrupts::Deferral;
use crate::cli::console::{self, About, Outcome};
use crate::cli::input::file::is_stream;

/// Enough for a module, its twin and the twin before that. Further drafts are closed, since there
/// may be more of them than a process can have open.
const MAX_OPEN_DRAFTS: usize = 3;

/// If it is dropped unpublished, every old file stays. What goes to a stream or a device is written
/// at once.
#[derive(Default)]
pub struct Group {
    pending: Vec<Pending>,
    /// Declared last, so that it outlasts the drafts' temporary names.
    deferral: Deferral,
}

struct Pending {
    /// The output's path, for messages.
    path: PathBuf,
    draft: Replacement,
}

impl Group {
    pub fn add(&mut self, output: &Output, bytes: &[u8]) -> Outcome {
        let Some(mut draft) = output.draft(bytes)? else {
            return Ok(());
        };
        if self.pending.len() >= MAX_OPEN_DRAFTS {
            draft = draft.close(&mut self.deferral).about(output.path())?;
        }
        let path = output.path().into();
        self.pending.push(Pending { path, draft });
        Ok(())
    }

    /// Like `add`, but text may go to a terminal.
    pub fn add_text(&mut self, output: &Output, text: &str) -> Outcome {
        if is_stream(output.path()) {
            console::print(text)
        } else {
            self.add(output, text.as_bytes())
        }
    }

    /// The files take their names from the last to the first. So a file that is added after another
    /// is in place before that other replaces anything.
    pub fn publish(mut self) -> Outcome {
        if self.pending.len() > 1 {
            self.deferral.begin();
        }
        while let Some(Pending { path, draft }) = self.pending.pop() {
            draft.publish(&mut self.deferral).about(&path)?;
        }
        Ok(())
    }
}
