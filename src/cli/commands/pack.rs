//! `spvmin pack`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::commands::shrink_flags::ShrinkFlags;
use crate::cli::console::{self, About, Failure, Outcome, count, shown, size_change};
use crate::cli::fossilize;
use crate::cli::input::archive::{self, entry_failure, name_of};
use crate::cli::input::file::is_stream;
use crate::cli::input::search::Search;
use crate::cli::input::sources::{self, Kind, Source, has_archive_name};
use crate::cli::output::collisions::protect_inputs;
use crate::cli::output::{self, Emit};
use crate::formats::c_array::{Identifiers, byte_header};
use crate::pack::{Prepared, Reader, Writer};
use crate::{Ids, Options, Shrinker, Warning};

const EXAMPLES: &str = "Examples:
  spvmin pack shaders -o all.spvpack                        lossless
  spvmin pack shaders --shrink -o all.spvpack               smallest
  spvmin pack a.spvpack b.spvpack -o all.spvpack            merge
  spvmin pack shaders --base v1.spvpack -o v2.spvpack       for a small update";

/// Pack modules into an archive with random access
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_group("shrinking", |group| group.requires("shrink")))]
pub struct Pack {
    /// Modules, C headers, .foz files, folders, or archives to merge
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The archive to write; - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Copy the blocks of this archive that are still in use, so that a diff against it is small
    #[arg(long, value_name = "OLD")]
    base: Option<PathBuf>,
    /// Store what `spvmin shrink --ids dense` would write, rather than the exact bytes
    #[arg(long)]
    shrink: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    #[command(flatten)]
    search: Search,
    /// The numbering that --shrink uses; there is only one
    #[arg(long, hide = true, value_parser = ["dense"], requires = "shrink")]
    ids: Option<String>,
    #[command(flatten)]
    flags: ShrinkFlags,
}

struct Collector {
    writer: Mutex<Writer>,
    options: Option<Options>,
}

/// An input's size, and what shrinking it warned of.
type Added = (u64, Vec<Warning>);

impl Collector {
    fn add(&self, shrinker: &mut Shrinker, name: &[u8], bytes: &[u8]) -> Result<Added, Box<dyn std::error::Error>> {
        let shrunk = self.options.as_ref().map(|options| shrinker.shrink_bytes(bytes, options)).transpose()?;
        self.store(name, &shrunk.map_or(bytes.into(), |shrunk| shrunk.bytes()))?;
        Ok((bytes.len() as u64, shrunk.map(|shrunk| shrunk.warnings.clone()).unwrap_or_default()))
    }

    fn add_modules(&self, modules: &[Source], failures: &mut Failures) -> u64 {
        let outcomes = batch::map(modules, Progress::OnATerminal, |workspace, source| {
            source.read(&mut workspace.bytes)?;
            self.add(&mut workspace.shrinker, &name_of(&source.name()), &workspace.bytes).about(&source.label())
        });
        tally(modules.iter().map(Source::label).zip(outcomes), failures)
    }

    fn add_container(&self, source: &Source, failures: &mut Failures) -> Outcome<u64> {
        if source.kind != Kind::Fossilize {
            return self.add_archive(&source.input.path, failures);
        }
        fossilize::pack(source, &name_of(&source.name()), self.options.as_ref(), |name, bytes| {
            self.store(name, bytes).about(&source.label())
        })
    }

    fn store(&self, name: &[u8], bytes: &[u8]) -> crate::pack::Result<()> {
        let content = Prepared::new(bytes)?;
        self.writer.lock().unwrap_or_else(PoisonError::into_inner).add_prepared(name, content)
    }

    fn add_archive(&self, path: &Path, failures: &mut Failures) -> Outcome<u64> {
        let bytes = archive::load(path)?;
        let reader = Reader::open(&bytes).about(path)?;
        let entries = reader.entries_as_stored();
        let outcomes = batch::map(&entries, Progress::OnATerminal, |workspace, entry| {
            if let Some(owner) = fossilize::owner(&reader, entry.name()).filter(|_| self.options.is_some()) {
                return Err(entry_failure(
                    path,
                    entry.name(),
                    format_args!("unpack {} before shrinking it", String::from_utf8_lossy(owner).escape_debug()),
                ));
            }
            let added = entry
                .to_vec()
                .map_err(Box::from)
                .and_then(|bytes| self.add(&mut workspace.shrinker, entry.name(), &bytes));
            added.map_err(|cause| entry_failure(path, entry.name(), cause))
        });
        Ok(tally(entries.iter().map(|entry| path.join(archive::shown_name(entry))).zip(outcomes), failures))
    }
}

fn tally(outcomes: impl Iterator<Item = (PathBuf, Outcome<Added>)>, failures: &mut Failures) -> u64 {
    let added = outcomes.filter_map(|(label, outcome)| Some((label, failures.note(outcome)?)));
    added.inspect(|(label, (_, warnings))| console::warn_about(label, warnings)).map(|(_, (size, _))| size).sum()
}

impl Pack {
    pub fn run(self) -> Outcome {
        if self.inputs.iter().any(|path| is_stream(path)) {
            return Err(Failure::usage("pack needs files or folders, since every entry has a name"));
        } else if is_stream(&self.output) && self.emit == Emit::Binary {
            output::refuse_terminal()?;
        }
        let base_bytes = self.base.as_deref().map(|path| archive::load(path).map(|bytes| (path, bytes))).transpose()?;
        let base = base_bytes.as_ref().map(|(path, bytes)| Reader::open(bytes).about(path)).transpose()?;

        let mut failures = Failures::default();
        let found = self.search.find(&self.inputs, None, &mut failures);
        let is_container = |source: &Source| {
            matches!(source.kind, Kind::Fossilize | Kind::Archive) || has_archive_name(&source.input.path)
        };
        let (containers, modules): (Vec<Source>, Vec<Source>) =
            sources::expand(&found, &[Kind::Fossilize, Kind::Archive], &mut failures)
                .into_iter()
                .partition(is_container);
        // An archive may be merged into itself, since nothing of it is lost.
        let others = modules.iter().chain(&containers).filter(|source| source.kind != Kind::Archive);
        protect_inputs(others.map(|source| &source.input), [&self.output])?;
        let options = self.shrink.then(|| Options { ids: Ids::Dense, ..self.flags.options() });
        let collector = Collector { writer: Mutex::new(Writer::new().with_threads(batch::threads())), options };
        let mut size = collector.add_modules(&modules, &mut failures);
        for container in &containers {
            let added = collector.add_container(container, &mut failures);
            size += failures.note(added).unwrap_or(0);
        }
        // An archive with entries missing would pass for a whole one.
        failures
            .outcome()
            .map_err(|_| Failure::Work(format!("{} was not written{}", shown(&self.output), failures.suffix())))?;

        let writer = collector.writer.into_inner().unwrap_or_else(PoisonError::into_inner);
        let entries = writer.len();
        let packed = match base.as_ref().zip(self.base.as_ref()) {
            Some((base, path)) => writer.finish_with_base(base).about(path),
            None => writer.finish().about(&self.output),
        }?;
        // Windows cannot replace a file that is still mapped.
        drop(base);
        drop(base_bytes);
        let stem = self.output.file_stem().unwrap_or_default().to_string_lossy();
        match self.emit {
            Emit::Binary => output::write(&self.output, &packed)?,
            Emit::CHeader => {
                output::write_text(&self.output, &byte_header(&Identifiers::default().make(&stem, "spvpack"), &packed))?
            }
        }
        console::summary(format_args!("packed {}: {}", count(entries, "file"), size_change(size, packed.len() as u64)));
        Ok(())
    }
}
