//! Shrinking the modules in a Fossilize archive, and copying all else.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::{HEADER_BYTES, Tail, in_batches, shrink_module, warn_of_cold_caches};
use crate::Options;
use crate::cli::batch::{self, Progress, Workspace};
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Verdict};
use crate::formats::fossilize::Entry;

/// What shrinking has done to an archive.
pub struct Change {
    pub size_before: u64,
    pub size_after: u64,
    pub has_changed: bool,
}

/// Writes the shrunk archive to `target`, if there is one.
pub fn shrink(source: &Source, target: Option<&Output>, options: &Options) -> Outcome<Change> {
    let label = source.label();
    let mut rewriter = Rewriter {
        source,
        options,
        label: &label,
        target_label: target.map_or(label.as_path(), Output::label),
        is_in_place: target.is_none_or(Output::is_own_input),
        size_before: HEADER_BYTES,
        size_after: HEADER_BYTES,
        has_changed: false,
        damage: Vec::new(),
    };

    if let Some(target) = target {
        target.write_with(|output| rewriter.write_archive(output))?;
        if rewriter.has_changed {
            warn_of_cold_caches(&label);
        }
    } else {
        rewriter.write_archive(&mut io::sink())?;
    }

    Failure::all(rewriter.damage)?;
    Ok(Change {
        size_before: rewriter.size_before,
        size_after: rewriter.size_after,
        has_changed: rewriter.has_changed,
    })
}

struct Rewriter<'a> {
    source: &'a Source,
    options: &'a Options,
    label: &'a Path,
    target_label: &'a Path,
    is_in_place: bool,
    size_before: u64,
    size_after: u64,
    has_changed: bool,
    /// Damaged entries are copied as they are, and reported once the archive is written.
    damage: Vec<Failure>,
}

impl Rewriter<'_> {
    fn write_archive(&mut self, output: &mut dyn Write) -> Outcome<Verdict> {
        let mut output = BufWriter::new(output);
        let tail = if self.is_in_place {
            Tail::Kept
        } else {
            Tail::LeftOut
        };

        let mut needs_header = true;
        let tail_bytes = in_batches(self.source, tail, |header, entries| {
            if needs_header {
                output.write_all(header).about(self.target_label)?;
                needs_header = false;
            }
            self.write_batch(&entries, &mut output)
        })?;

        self.size_before += tail_bytes.len() as u64;
        if tail == Tail::Kept {
            self.size_after += tail_bytes.len() as u64;
            output.write_all(&tail_bytes).about(self.target_label)?;
        }
        output.flush().about(self.target_label)?;

        if self.is_in_place && !self.has_changed {
            return Ok(Verdict::Discard);
        }
        Ok(Verdict::Publish)
    }

    fn write_batch(&mut self, entries: &[Entry], output: &mut impl Write) -> Outcome {
        let outcomes = batch::map(entries, Progress::Hidden, |workspace, entry| {
            self.shrink_entry(workspace, entry)
        });

        for (old, outcome) in entries.iter().zip(outcomes) {
            let shrunk = match outcome {
                Ok(shrunk) => shrunk,
                Err(failure) => {
                    self.damage.push(failure);
                    None
                }
            };
            self.has_changed |= shrunk.is_some();

            let new = shrunk.as_ref().unwrap_or(old);
            self.size_before += old.size();
            self.size_after += new.size();
            new.write(output).about(self.target_label)?;
        }
        Ok(())
    }

    /// `None` if the entry stays as it is.
    fn shrink_entry(&self, workspace: &mut Workspace, entry: &Entry) -> Outcome<Option<Entry>> {
        let Some(payload) = entry.module().about(self.label)? else {
            return Ok(None);
        };
        let shrunk = shrink_module(workspace, self.label, entry, &payload, self.options);
        Ok(shrunk.map(|payload| entry.with_payload(payload.to_bytes())))
    }
}
