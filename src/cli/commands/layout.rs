//! Where the outputs go, for the commands that write one file for each module.

use std::path::{Path, PathBuf};

use super::job::{Format, Target};
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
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
        check_stream_is_alone(inputs)?;
        Ok(Self::InPlace)
    }

    /// `choices` lists the command's ways to name an output.
    pub fn new(inputs: &[PathBuf], output: Option<&'a Path>, choices: &str) -> Outcome<Self> {
        check_stream_is_alone(inputs)?;
        let reads_stream = has_stream(inputs);
        let Some(output) = output else {
            if reads_stream {
                return Ok(Self::File(Path::new("-")));
            }
            return Err(Failure::Usage(format!(
                "say where the output goes: {choices}"
            )));
        };

        let reads_one_file = matches!(inputs, [only] if !only.is_dir());
        if reads_one_file && (reads_stream || !names_a_folder(output)) {
            Ok(Self::File(output))
        } else {
            Ok(Self::Folder(output))
        }
    }

    pub fn file(&self) -> Option<&'a Path> {
        match self {
            Self::File(file) => Some(file),
            Self::InPlace | Self::Folder(_) => None,
        }
    }

    /// Gives each source its output's path.
    pub fn targets(&self, sources: Vec<Source>, format: Format) -> Outcome<Vec<Target>> {
        match *self {
            Self::InPlace => Ok(targets_at(sources, Source::label)),
            Self::File(file) if sources.len() == 1 => Ok(targets_at(sources, |_| file.into())),
            Self::File(folder) | Self::Folder(folder) => {
                check_can_be_folder(folder)?;
                Ok(targets_at(sources, |source| {
                    folder.join(name_in_folder(source, format))
                }))
            }
        }
    }
}

pub fn has_stream(inputs: &[PathBuf]) -> bool {
    inputs.iter().any(|path| is_stream(path))
}

fn targets_at(sources: Vec<Source>, path_of: impl Fn(&Source) -> PathBuf) -> Vec<Target> {
    sources
        .into_iter()
        .map(|source| Target {
            path: path_of(&source),
            source,
        })
        .collect()
}

fn name_in_folder(source: &Source, format: Format) -> PathBuf {
    let name = source.name();
    match format {
        Format::Module | Format::AnyBinary => name,
        Format::Compressed => compressed_name(name),
        Format::Header { .. } => name.with_extension("h"),
    }
}

/// Any extension but `.spv` stays, so that different names stay different.
fn compressed_name(name: PathBuf) -> PathBuf {
    if Kind::Module.suits_name(&name) {
        return name.with_extension("spvz");
    }
    let mut name = name.into_os_string();
    name.push(".spvz");
    name.into()
}

fn check_stream_is_alone(inputs: &[PathBuf]) -> Outcome {
    if inputs.len() > 1 && has_stream(inputs) {
        return Err(Failure::usage(
            "standard input cannot be combined with other inputs",
        ));
    }
    Ok(())
}

fn check_can_be_folder(output: &Path) -> Outcome {
    if is_stream(output) || output.is_file() {
        let output = shown(output);
        return Err(Failure::Usage(format!(
            "several modules need a folder as their output, and {output} is not one"
        )));
    }
    Ok(())
}
