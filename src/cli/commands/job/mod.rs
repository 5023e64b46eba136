//! Turning one input into one output, for every command that does so.

mod plan;
mod report;

pub use plan::{Format, Plan, Target, plan_build, plan_jobs};
pub use report::{Finished, Report};

use super::debug_out::Successor;
use crate::cli::batch::Workspace;
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::fossilize;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{Group, Output};
use crate::cli::specialization;
use crate::formats::c_array::{Identifier, word_header};
use crate::{Options, Shrunk, spvz};

pub struct Job {
    pub source: Source,
    /// `None` for a run that only checks.
    pub output: Option<Output>,
    pub encoding: Encoding,
    /// Where the module's debug twin goes.
    pub twin: Option<Output>,
}

/// How an output holds its module.
pub enum Encoding {
    Binary,
    /// As a `.spvz` file.
    Compressed,
    /// As a C header that declares an array of this name.
    Header(Identifier),
}

impl Job {
    /// A job whose output, if it has one, is a plain module.
    pub fn new(source: Source, output: Option<Output>) -> Self {
        Self {
            source,
            output,
            encoding: Encoding::Binary,
            twin: None,
        }
    }

    /// Shrinks one module, or one whole Fossilize archive.
    pub fn shrink(&self, workspace: &mut Workspace, options: &Options) -> Outcome<Report> {
        if self.source.is_whole(Kind::Fossilize) {
            return self.shrink_fossilize(options);
        }

        self.source.read(&mut workspace.bytes)?;
        let input = &workspace.bytes;
        let shrunk = workspace
            .repeats
            .shrink(&mut workspace.shrinker, input, options)
            .map_err(|cause| Failure::of(&self.source.label(), cause))?;
        specialization::mark_ids_seen(shrunk);
        let bytes = shrunk.bytes();
        let has_changed = *bytes != *input;

        let mut group = Group::default();
        if let Some(output) = &self.output
            && (has_changed || needs_unchanged_copy(output))
        {
            self.add_module(&mut group, output, shrunk, &bytes)?;
        }
        if let Some(output) = &self.twin
            && let Some(twin) = Successor::choose(output.path(), input, shrunk, options)?
        {
            twin.add_to(&mut group, output)?;
        }
        group.publish()?;

        Ok(Report {
            size_before: input.len() as u64,
            size_after: bytes.len() as u64,
            has_changed,
            warnings: shrunk.warnings.clone(),
        })
    }

    fn shrink_fossilize(&self, options: &Options) -> Outcome<Report> {
        let change = fossilize::shrink(&self.source, self.output.as_ref(), options)?;
        Ok(Report {
            size_before: change.size_before,
            size_after: change.size_after,
            has_changed: change.has_changed,
            warnings: Vec::new(),
        })
    }

    /// `bytes` are those of `shrunk`.
    fn add_module(
        &self,
        group: &mut Group,
        output: &Output,
        shrunk: &Shrunk,
        bytes: &[u8],
    ) -> Outcome {
        match &self.encoding {
            Encoding::Binary => group.add(output, bytes),
            Encoding::Compressed => group.add(output, &self.compress(bytes)?),
            Encoding::Header(array) => group.add_text(output, &word_header(array, &shrunk.words)),
        }
    }

    /// Encodes `module` as a `.spvz` file, and checks that the file decodes to it again.
    pub fn compress(&self, module: &[u8]) -> Outcome<Vec<u8>> {
        let compressed = spvz::encode(module).about(&self.source.label())?;
        let round_trips = spvz::to_vec(&compressed).is_ok_and(|decoded| decoded == module);
        if !round_trips {
            return Err(Failure::of(
                &self.source.label(),
                "a bug in spvmin: the compressed module does not decode to itself",
            ));
        }
        Ok(compressed)
    }

    pub fn write(&self, bytes: &[u8]) -> Outcome {
        match &self.output {
            Some(output) => output.write(bytes),
            None => Ok(()),
        }
    }

    /// Like `write`, for the very bytes that were read.
    pub fn write_unchanged(&self, bytes: &[u8]) -> Outcome {
        match &self.output {
            Some(output) if needs_unchanged_copy(output) => output.write(bytes),
            _ => Ok(()),
        }
    }
}

/// An input is not replaced by a copy of itself, so that its time and its hard links stay.
fn needs_unchanged_copy(output: &Output) -> bool {
    !output.is_own_input()
}
