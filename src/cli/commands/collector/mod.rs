//! Gathering sources into an archive, for `pack` and for the sizes that `stats` predicts.

mod files;

use std::error::Error;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use files::{UnpackedFile, parent_folders};

use super::pack::Twins;
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Outcome};
use crate::cli::fossilize;
use crate::cli::input::archive::{self, entry_failure, name_of};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::specialization;
use crate::formats::bytes::has_magic;
use crate::pack::{self, Entry, Reader, Writer};
use crate::{Options, Shrinker, Shrunk, Warning};
use files::FileNames;

/// The containers that go into an archive whole.
pub const CONTAINERS: [Kind; 2] = [Kind::Fossilize, Kind::Archive];

/// Beyond this many bytes, the entries wait in a temporary file.
const HELD_IN_MEMORY: usize = 128 << 20;

pub struct Collector<'a> {
    state: Mutex<State>,
    options: Option<Options>,
    renames_clashes: bool,
    twins: Option<&'a Twins>,
}

/// What the threads add to.
struct State {
    writer: Writer,
    files: FileNames,
}

impl<'a> Collector<'a> {
    /// With `options`, modules are shrunk first.
    pub fn new(options: Option<Options>) -> Self {
        let writer = Writer::new()
            .with_threads(batch::threads())
            .with_scratch_file(HELD_IN_MEMORY, tempfile::tempfile);
        let state = State {
            writer,
            files: FileNames::default(),
        };
        Self {
            state: Mutex::new(state),
            options,
            renames_clashes: false,
            twins: None,
        }
    }

    /// Lets inputs from different folders share a name, which suits an estimate.
    pub fn renaming_clashes(self) -> Self {
        Self {
            renames_clashes: true,
            ..self
        }
    }

    pub fn with_fast(self, is_fast: bool) -> Self {
        let mut state = self.state();
        state.writer = std::mem::take(&mut state.writer).with_fast(is_fast);
        drop(state);
        self
    }

    pub fn with_twins(self, twins: &'a Twins) -> Self {
        Self {
            twins: Some(twins),
            ..self
        }
    }

    /// Returns the size of all that was added.
    pub fn add_all(&self, sources: &[Source], failures: &mut Failures) -> u64 {
        let (containers, modules): (Vec<&Source>, Vec<&Source>) =
            sources.iter().partition(|source| is_container(source));

        let mut size = self.add_modules(&modules, failures);
        for container in containers {
            let added = if container.kind == Kind::Fossilize {
                self.add_fossilize(container)
            } else {
                self.add_archive(container, failures)
            };
            size += failures.note(added).unwrap_or(0);
        }
        size
    }

    /// Whether a file of this name has been added.
    pub fn has_file(&self, name: &[u8]) -> bool {
        self.state().files.contains(name)
    }

    /// Tells `check_names` of a file that the archive gets from elsewhere.
    pub fn note_file(&self, file: UnpackedFile<'_>) {
        self.state().files.insert(file);
    }

    /// Refuses names that could not all be unpacked.
    pub fn check_names(&self, failures: &mut Failures) {
        self.state().files.check(failures);
    }

    pub fn into_writer(self) -> Writer {
        self.state
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .writer
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add_modules(&self, modules: &[&Source], failures: &mut Failures) -> u64 {
        let outcomes = batch::map(modules, Progress::OnATerminal, |workspace, source| {
            self.add_module(workspace, source)
        });

        let mut size = 0;
        for (source, outcome) in modules.iter().zip(outcomes) {
            if let Some(added) = failures.note(outcome) {
                added.print_warnings(&source.label());
                size += added.size;
            }
        }
        size
    }

    fn add_module(&self, workspace: &mut Workspace, source: &Source) -> Outcome<Added> {
        source.read(&mut workspace.bytes)?;
        let input = &workspace.bytes;
        let name = name_of(&source.name());
        let shrunk = self
            .shrink_and_store(&mut workspace.shrinker, &name, input)
            .about(&source.label())?;

        if let Some(twins) = self.twins
            && let Some(options) = &self.options
            && let Some(shrunk) = shrunk
        {
            twins.hold(&name, input, shrunk, options)?;
        }
        Ok(Added::new(input, shrunk))
    }

    fn add_fossilize(&self, source: &Source) -> Outcome<u64> {
        let owner = name_of(&source.name());
        fossilize::pack(source, &owner, self.options.as_ref(), |name, bytes| {
            self.store(name, UnpackedFile::Fossilize(&owner), bytes)
                .about(&source.label())
        })
    }

    fn add_archive(&self, source: &Source, failures: &mut Failures) -> Outcome<u64> {
        let bytes = source.load()?;
        let path = source.input.label();
        let reader = Reader::open(&bytes).about(path)?;
        failures.note(bytes.check_whole(path));
        let is_cache = matches!(bytes, archive::Loaded::Cache(_));

        let entries = reader.entries_as_stored();
        let outcomes = batch::map(&entries, Progress::OnATerminal, |workspace, entry| {
            self.add_entry(&mut workspace.shrinker, &reader, entry, is_cache)
                .map_err(|cause| entry_failure(path, entry.name(), cause))
        });

        let mut size = 0;
        for (entry, outcome) in entries.iter().zip(outcomes) {
            if let Some(added) = failures.note(outcome) {
                added.print_warnings(&path.join(archive::shown_name(entry)));
                size += added.size;
            }
        }
        Ok(size)
    }

    fn add_entry(
        &self,
        shrinker: &mut Shrinker,
        reader: &Reader<'_>,
        entry: &Entry<'_>,
        is_from_cache: bool,
    ) -> Result<Added, Box<dyn Error>> {
        let bytes = entry.to_vec()?;
        let file = UnpackedFile::of(reader, entry.name());
        match file {
            // A cache is meant to hold other things too, which stay as they are.
            UnpackedFile::Plain(name) if is_from_cache && !has_magic(&bytes) => {
                self.store(name, file, &bytes)?;
                Ok(Added::new(&bytes, None))
            }
            UnpackedFile::Plain(name) => {
                let shrunk = self.shrink_and_store(shrinker, name, &bytes)?;
                Ok(Added::new(&bytes, shrunk))
            }
            UnpackedFile::Fossilize(owner) if self.options.is_some() => {
                let owner = String::from_utf8_lossy(owner);
                Err(format!("unpack {} before shrinking it", owner.escape_debug()).into())
            }
            UnpackedFile::Fossilize(_) => {
                self.store(entry.name(), file, &bytes)?;
                Ok(Added::new(&bytes, None))
            }
        }
    }

    /// Stores a module. If there are options it is shrunk first, and the result is returned.
    fn shrink_and_store<'s>(
        &self,
        shrinker: &'s mut Shrinker,
        name: &[u8],
        bytes: &[u8],
    ) -> Result<Option<&'s Shrunk>, Box<dyn Error>> {
        let file = UnpackedFile::Plain(name);
        let Some(options) = &self.options else {
            self.store(name, file, bytes)?;
            return Ok(None);
        };
        let shrunk = shrinker.shrink_bytes(bytes, options)?;
        self.store(name, file, &shrunk.bytes())?;
        specialization::mark_ids_seen(shrunk);
        Ok(Some(shrunk))
    }

    /// Stores the entry `name`, which is unpacked into `file`.
    fn store(&self, name: &[u8], file: UnpackedFile<'_>, bytes: &[u8]) -> pack::Result<()> {
        // Preparing takes long, so it is done without the lock.
        let prepare = self.state().writer.preparer();
        let content = prepare(bytes)?;

        let mut state = self.state();
        if self.renames_clashes && state.writer.contains(name) {
            let number = state.writer.len().to_string();
            return state.writer.add_beside_any_name(number, content);
        }
        state.files.insert(file);
        // A file in the place of a folder is left for `check_names` to find, so that the message
        // does not depend on the order of the threads.
        state.writer.add_beside_any_name(name, content)
    }
}

/// Whether a source is a whole container. A file that is only named like an archive counts too, so
/// that it is refused as a damaged one.
fn is_container(source: &Source) -> bool {
    if source.part().is_some() {
        return false;
    }
    CONTAINERS.contains(&source.kind) || Kind::Archive.suits_name(&source.input.path)
}

/// An input that has been stored.
struct Added {
    /// Before shrinking.
    size: u64,
    warnings: Vec<Warning>,
}

impl Added {
    fn new(input: &[u8], shrunk: Option<&Shrunk>) -> Self {
        let warnings = match shrunk {
            Some(shrunk) => shrunk.warnings.clone(),
            None => Vec::new(),
        };
        Self {
            size: input.len() as u64,
            warnings,
        }
    }

    fn print_warnings(&self, label: &Path) {
        console::warn_about(label, &self.warnings);
    }
}
