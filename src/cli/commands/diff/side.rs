//! One side of a comparison.
//!
//! Its entries are always read in the order in which they are stored. In the order of the other
//! side, each of them could decompress a block of its own.

use std::path::Path;

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Outcome, shown};
use crate::cli::input::archive::name_of;
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, no_input};
use crate::cli::input::sources::{self, Source};
use crate::formats::bytes;
use crate::reflection::Reflection;
use crate::spirv::Module;

/// Where the header holds the generator.
const GENERATOR_WORD: usize = 2;

pub struct Side {
    pub path: String,
    sources: Vec<Source>,
    /// Whether the path is a folder that was searched.
    is_folder: bool,
    /// The size of the archive or cache that the side is.
    pub stored_size: Option<u64>,
}

/// An entry that has been read.
pub struct Entry {
    /// Its place in its side.
    pub position: usize,
    /// What pairs it with an entry of the other side.
    pub name: Vec<u8>,
    pub size: u64,
    pub hash: blake3::Hash,
    /// Archives and caches may hold other data too.
    pub is_module: bool,
}

/// What is needed of a module that has changed.
pub struct Analysis {
    /// Like the fingerprint, without the generator, which every upgrade of a compiler changes.
    pub code_hash: blake3::Hash,
    /// Whether shrinking finds nothing to remove.
    pub is_shrunk: bool,
    pub reflection: Reflection,
}

impl Side {
    /// `None` if failures have left nothing to compare.
    pub fn find(path: &Path, search: &Search, failures: &mut Failures) -> Option<Self> {
        let failures_before = failures.count();
        let files = search.files(&[path.into()], None, failures);
        let is_folder = path.is_dir() && !crate::cache::is_cache(path);

        let mut sources = Vec::new();
        for source in sources::expand(&files, &[Kind::Archive], failures) {
            if source.kind != Kind::Archive {
                sources.push(source);
                continue;
            }
            let entries = source.entries().into_iter();
            sources.extend(entries.filter_map(|entry| failures.note(entry)));
        }
        if sources.is_empty() {
            if failures.count() > failures_before {
                return None;
            }
            if path.is_file() {
                failures.report(&no_input(&[path.into()]));
                return None;
            }
            console::warn(format_args!("{}: holds no modules", shown(path)));
        }

        let container = sources.first().filter(|_| !is_folder);
        Some(Self {
            path: Input::file(path).path.to_string_lossy().into(),
            stored_size: container.and_then(Source::container_size),
            sources,
            is_folder,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub fn has_fossilize_file(&self) -> bool {
        self.sources
            .iter()
            .any(|source| source.kind == Kind::Fossilize)
    }

    pub fn drop_fossilize_parts(&mut self) {
        self.sources.retain(|source| !source.is_fossilize_part());
    }

    pub fn is_single_module(&self) -> bool {
        !self.is_folder && matches!(&self.sources[..], [only] if only.part().is_none())
    }

    /// Whether the side is one file of modules that are named after it, as a `.foz` file's are.
    pub fn names_parts_after_file(&self) -> bool {
        let is_such_part =
            |source: &Source| source.kind != Kind::Archive && source.part().is_some();
        !self.is_folder && self.sources.iter().all(is_such_part)
    }

    /// The name that `pack` would give the entry, or with `by_part` its name within its file.
    pub fn name(&self, position: usize, by_part: bool) -> Vec<u8> {
        let source = &self.sources[position];
        match source.part() {
            Some(part) if by_part => part.into(),
            Some(_) if source.kind == Kind::Archive && self.is_folder => {
                name_of(&source.within(&source.input.name))
            }
            Some(part) if source.kind == Kind::Archive => part.into(),
            Some(key) if source.kind == Kind::Fossilize => {
                name_of(&source.input.name.join(format!("{key}.spv")))
            }
            _ => name_of(&source.name()),
        }
    }

    /// Reads and hashes every entry.
    pub fn read(&self, by_part: bool) -> Vec<Outcome<Entry>> {
        let positions: Vec<usize> = (0..self.sources.len()).collect();
        batch::map(&positions, Progress::OnATerminal, |workspace, &position| {
            let source = &self.sources[position];
            source.read(&mut workspace.bytes)?;
            let content = &workspace.bytes;
            let is_module = source.kind != Kind::Archive || bytes::has_magic(content);
            if is_module {
                check(content).about(&source.label())?;
            }
            Ok(Entry {
                position,
                name: self.name(position, by_part),
                size: content.len() as u64,
                hash: blake3::hash(content),
                is_module,
            })
        })
    }

    /// Analyses the modules among `entries`. The result is indexed by position, and has `None` for
    /// the others and for those that fail.
    pub fn analyse(
        &self,
        mut entries: Vec<&Entry>,
        failures: &mut Failures,
    ) -> Vec<Option<Analysis>> {
        entries.retain(|entry| entry.is_module);
        entries.sort_by_key(|entry| entry.position);
        let outcomes = batch::map(&entries, Progress::OnATerminal, |workspace, entry| {
            analyse(workspace, &self.sources[entry.position])
        });

        let mut analyses = Vec::new();
        analyses.resize_with(self.sources.len(), || None);
        for (entry, outcome) in entries.iter().zip(outcomes) {
            analyses[entry.position] = failures.note(outcome);
        }
        analyses
    }

    /// Each entry's share of the archive that the side is, by position. `None` for any other side,
    /// and for an archive whose damage has been reported.
    pub fn packed_sizes(&self) -> Option<Vec<u64>> {
        if self.is_folder {
            return None;
        }
        let (reader, _) = self.sources.first()?.archive_entry()?;
        let costs = reader.entry_costs().ok()?;
        let cost_of = |source: &Source| {
            let (_, index) = source.archive_entry()?;
            Some(costs[index].round() as u64)
        };
        self.sources.iter().map(cost_of).collect()
    }
}

fn check(content: &[u8]) -> crate::Result<()> {
    Module::default().read_as_is(&bytes::words(content)?)
}

fn analyse(workspace: &mut Workspace, source: &Source) -> Outcome<Analysis> {
    let label = source.label();
    source.read(&mut workspace.bytes)?;
    let module = &workspace.bytes;
    let (_, shrunk) = workspace.shrinker.fingerprint_bytes(module).about(&label)?;
    let mut words = shrunk.words.clone();
    words[GENERATOR_WORD] = 0;
    Ok(Analysis {
        code_hash: blake3::hash(bytemuck::cast_slice(&words)),
        is_shrunk: size_of_val(&words[..]) == module.len(),
        reflection: Reflection::of(module).about(&label)?,
    })
}
