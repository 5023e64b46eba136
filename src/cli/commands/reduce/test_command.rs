//! Running the user's command on one candidate.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::cli::console::{About, Outcome};
use crate::cli::trial::Trials;
use crate::formats::bytes;

/// Stands for the candidate's path in an argument.
const PLACEHOLDER: &str = "{}";

pub struct TestCommand<'a> {
    program: &'a Path,
    arguments: &'a [OsString],
    trials: Trials,
}

impl<'a> TestCommand<'a> {
    /// `command_line` is the program, followed by any arguments.
    pub fn new(command_line: &'a [OsString], timeout: Duration) -> Outcome<Self> {
        Ok(Self {
            program: Path::new(&command_line[0]),
            arguments: &command_line[1..],
            trials: Trials::new(timeout)?,
        })
    }

    pub fn is_interrupted(&self) -> bool {
        self.trials.is_interrupted()
    }

    /// Whether the command exits with 0 on `candidate`, before the timeout or an interrupt.
    pub fn succeeds_on(&self, candidate: &[u32]) -> Outcome<bool> {
        let folder = tempfile::tempdir().about(&std::env::temp_dir())?;
        let path = folder.path().join("candidate.spv");
        std::fs::write(&path, bytes::little_endian(candidate)).about(&path)?;

        let mut command = Command::new(self.program);
        command.args(self.arguments_for(&path));
        self.trials.succeeds(command)
    }

    /// The arguments with the candidate's path in place of each placeholder, or else at the end.
    fn arguments_for(&self, candidate: &Path) -> Vec<OsString> {
        let mut arguments = Vec::new();
        let mut has_placeholder = false;
        for argument in self.arguments {
            match argument.to_str() {
                Some(text) if text.contains(PLACEHOLDER) => {
                    let pieces: Vec<OsString> = text.split(PLACEHOLDER).map(Into::into).collect();
                    arguments.push(pieces.join(candidate.as_os_str()));
                    has_placeholder = true;
                }
                _ => arguments.push(argument.clone()),
            }
        }
        if !has_placeholder {
            arguments.push(candidate.into());
        }
        arguments
    }
}
