//! Where the outputs go, for the commands that write one file for each module.

use std::path::{Path, PathBuf};

use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::sources::Source;
use crate::cli::output::names_a_folder;

pub enum Layout<'a> {
    InPlace,
    /// A file or standard output, unless the one input turns out to hold several modules.
    File(&'a Path),
    Folder(&'a Path),
}

impl<'a> Layout<'a> {
    pub fn in_place(inputs: &[PathBuf]) -> Outcome<Self> {
        reads_stream(inputs).map(|_| Self::InPlace)
    }

    /// `choices` lists the command's ways to name an output.
    pub fn new(inputs: &[PathBuf], output: Option<&'a Path>, choices: &str) -> Outcome<Self> {
        let (reads_stream, is_one_file) = (
            reads_stream(inputs)?,
            matches!(inputs, [only] if !only.is_dir()),
        );
        match output {
            None if reads_stream => Ok(Self::File(Path::new("-"))),
            None => Err(Failure::Usage(format!(
                "say where the output goes: {choices}"
            ))),
            Some(output) if is_one_file && (reads_stream || !names_a_folder(output)) => {
                Ok(Self::File(output))
            }
            Some(output) => Ok(Self::Folder(output)),
        }
    }

    pub fn file(&self) -> Option<&'a Path> {
        if let Self::File(file) = self {
            Some(file)
        } else {
            None
        }
    }

    /// Gives each source its output's path. `name` is a source's path within a folder.
    pub fn pair(
        &self,
        sources: Vec<Source>,
        name: impl Fn(&Source) -> PathBuf,
    ) -> Outcome<Vec<(Source, PathBuf)>> {
        let paths: Vec<PathBuf> = match *self {
            Self::InPlace => sources.iter().map(Source::label).collect(),
            Self::File(file) if sources.len() == 1 => vec![file.into()],
            Self::File(output) | Self::Folder(output) if is_stream(output) || output.is_file() => {
                let output = shown(output);
                return Err(Failure::Usage(format!(
                    "several modules need a folder as their output, and {output} is not one"
                )));
            }
            Self::File(folder) | Self::Folder(folder) => sources
                .iter()
                .map(|source| folder.join(name(source)))
                .collect(),
        };
        Ok(sources.into_iter().zip(paths).collect())
    }
}

fn reads_stream(inputs: &[PathBuf]) -> Outcome<bool> {
    match inputs.iter().any(|path| is_stream(path)) {
        true if inputs.len() > 1 => Err(Failure::usage(
            "standard input cannot be combined with other inputs",
        )),
        reads_stream => Ok(reads_stream),
    }
}
