//! Gathering sources into an archive, for `pack` and for the sizes that `stats` predicts.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::pack::Twins;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, About, Failure, Outcome};
use crate::cli::fossilize;
use crate::cli::input::archive::is_fossilize_part;
use crate::cli::input::archive::{self, entry_failure, name_of};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::specialization;
use crate::pack::{self, Prepared, Reader, Writer};
use crate::{Options, Shrinker, Shrunk, Warning};

/// The containers that go into an archive whole.
pub const CONTAINERS: [Kind; 2] = [Kind::Fossilize, Kind::Archive];

const HELD_IN_MEMORY: usize = 128 << 20;

pub struct Collector<'a> {
    state: Mutex<State>,
    options: Option<Options>,
    renames_clashes: bool,
    is_fast: bool,
    twins: Option<&'a Twins>,
}

#[derive(Default)]
struct State {
    writer: Writer,
    /// The names that `unpack` would write as they are.
    files: BTreeSet<Vec<u8>>,
    /// And those that it would put together from pieces.
    fossils: BTreeSet<Vec<u8>>,
}

/// An input's size, and what shrinking it warned of.
type Added = (u64, Vec<Warning>);

impl<'a> Collector<'a> {
    /// With `options`, modules are shrunk first.
    pub fn new(options: Option<Options>) -> Self {
        let writer = Writer::new()
            .with_threads(batch::threads())
            .with_scratch_file(HELD_IN_MEMORY, tempfile::tempfile);
        let state = State {
            writer,
            ..State::default()
        };
        Self {
            state: Mutex::new(state),
            options,
            renames_clashes: false,
            is_fast: false,
            twins: None,
        }
    }

    /// For an estimate, inputs from different folders may share a name.
    pub fn renaming_clashes(self) -> Self {
        Self {
            renames_clashes: true,
            ..self
        }
    }

    pub fn with_fast(self, is_fast: bool) -> Self {
        Self { is_fast, ..self }
    }

    pub fn with_twins(self, twins: &'a Twins) -> Self {
        Self {
            twins: Some(twins),
            ..self
        }
    }

    /// Gives the size of all that was added.
    pub fn add_all(&self, sources: &[Source], failures: &mut Failures) -> u64 {
        let is_container = |source: &&Source| {
            let is_in_one = source.part().is_some();
            !is_in_one
                && (CONTAINERS.contains(&source.kind)
                    || Kind::Archive.suits_name(&source.input.path))
        };
        let (containers, modules): (Vec<&Source>, Vec<&Source>) =
            sources.iter().partition(is_container);
        let mut size = self.add_modules(&modules, failures);
        for container in containers {
            let added = if container.kind == Kind::Fossilize {
                self.add_fossil(container)
            } else {
                self.add_archive(container, failures)
            };
            size += failures.note(added).unwrap_or(0);
        }
        size
    }

    /// Whether a file of this name has been added.
    pub fn has_file(&self, name: &[u8]) -> bool {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.files.contains(name) || state.fossils.contains(name)
    }

    /// Tells `check_names` of a file that the archive gets from elsewhere.
    pub fn note_file(&self, name: &[u8], is_fossil: bool) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if is_fossil {
            &mut state.fossils
        } else {
            &mut state.files
        }
        .insert(name.into());
    }

    /// Refuses names that could not all be unpacked.
    pub fn check_names(&self, failures: &mut Failures) {
        let State { files, fossils, .. } =
            &*self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let text = |name: &[u8]| console::printable(&String::from_utf8_lossy(name));
        for name in files.iter().chain(fossils) {
            let mut folders = name
                .iter()
                .enumerate()
                .filter(|(_, byte)| **byte == b'/')
                .map(|(end, _)| &name[..end]);
            let complaint = match folders
                .find(|&folder| files.contains(folder) || fossils.contains(folder))
            {
                Some(file) => format!("it could not be unpacked beside the file {}", text(file)),
                None if is_fossilize_part(name) => {
                    "such names are kept for the parts of a Fossilize archive".into()
                }
                None if files.contains(name) && fossils.contains(name) => {
                    "two different files have this name".into()
                }
                None => continue,
            };
            failures.note::<()>(Err(Failure::Work(format!("{}: {complaint}", text(name)))));
        }
    }

    pub fn into_writer(self) -> Writer {
        self.state
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .writer
    }

    fn add<'s>(
        &self,
        shrinker: &'s mut Shrinker,
        name: &[u8],
        bytes: &[u8],
    ) -> Result<(Added, Option<&'s Shrunk>), Box<dyn std::error::Error>> {
        let shrunk = self
            .options
            .as_ref()
            .map(|options| shrinker.shrink_bytes(bytes, options))
            .transpose()?;
        self.store(
            name,
            None,
            &shrunk.map_or(bytes.into(), |shrunk| shrunk.bytes()),
        )?;
        shrunk.into_iter().for_each(specialization::note);
        Ok((
            (
                bytes.len() as u64,
                shrunk
                    .map(|shrunk| shrunk.warnings.clone())
                    .unwrap_or_default(),
            ),
            shrunk,
        ))
    }

    /// `fossil` names the Fossilize archive that the entry is a piece of.
    fn store(&self, name: &[u8], fossil: Option<&[u8]>, bytes: &[u8]) -> pack::Result<()> {
        let content = if self.is_fast {
            Prepared::fast(bytes)
        } else {
            Prepared::new(bytes)
        }?;
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if self.renames_clashes && state.writer.contains(name) {
            return state
                .writer
                .add_beside_any_name(state.writer.len().to_string(), content);
        }
        match fossil {
            Some(fossil) => state.fossils.insert(fossil.into()),
            None => state.files.insert(name.into()),
        };
        // `check_names` finds a file in the place of a folder, with the same message whatever the threads' order.
        state.writer.add_beside_any_name(name, content)
    }

    fn add_modules(&self, modules: &[&Source], failures: &mut Failures) -> u64 {
        let outcomes = batch::map(modules, Progress::OnATerminal, |workspace, source| {
            source.read(&mut workspace.bytes)?;
            let name = name_of(&source.name());
            let (added, shrunk) = self
                .add(&mut workspace.shrinker, &name, &workspace.bytes)
                .about(&source.label())?;
            if let (Some(twins), Some(shrunk), Some(options)) = (self.twins, shrunk, &self.options)
            {
                twins.hold(&name, &workspace.bytes, shrunk, options)?;
            }
            Ok(added)
        });
        tally(
            modules.iter().map(|source| source.label()).zip(outcomes),
            failures,
        )
    }

    fn add_fossil(&self, source: &Source) -> Outcome<u64> {
        let fossil = name_of(&source.name());
        fossilize::pack(source, &fossil, self.options.as_ref(), |name, bytes| {
            self.store(name, Some(&fossil), bytes)
                .about(&source.label())
        })
    }

    fn add_archive(&self, source: &Source, failures: &mut Failures) -> Outcome<u64> {
        let (bytes, path) = (source.load()?, source.input.label());
        let reader = Reader::open(&bytes).about(path)?;
        let entries = reader.entries_as_stored();
        let outcomes = batch::map(&entries, Progress::OnATerminal, |workspace, entry| {
            let name = entry.name();
            let added = entry
                .to_vec()
                .map_err(Box::from)
                .and_then(|bytes| match fossilize::owner(&reader, name) {
                    Some(owner) if self.options.is_some() => Err(format!(
                        "unpack {} before shrinking it",
                        String::from_utf8_lossy(owner).escape_debug()
                    )
                    .into()),
                    Some(owner) => Ok(self
                        .store(name, Some(owner), &bytes)
                        .map(|()| (bytes.len() as u64, Vec::new()))?),
                    None => self
                        .add(&mut workspace.shrinker, name, &bytes)
                        .map(|(added, _)| added),
                });
            added.map_err(|cause| entry_failure(path, name, cause))
        });
        Ok(tally(
            entries
                .iter()
                .map(|entry| path.join(archive::shown_name(entry)))
                .zip(outcomes),
            failures,
        ))
    }
}

fn tally(
    outcomes: impl Iterator<Item = (PathBuf, Outcome<Added>)>,
    failures: &mut Failures,
) -> u64 {
    let added = outcomes.filter_map(|(label, outcome)| Some((label, failures.note(outcome)?)));
    added
        .inspect(|(label, (_, warnings))| console::warn_about(label, warnings))
        .map(|(_, (size, _))| size)
        .sum()
}
