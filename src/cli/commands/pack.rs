//! `spvmin pack`.

use std::path::{Path, PathBuf};

use super::collector::{CONTAINERS, Collector};
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, shown, size_change};
use crate::cli::input::archive;
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, no_input};
use crate::cli::input::sources::look_at;
use crate::cli::output::{Emit, Product, plan_one};
use crate::formats::c_array::{Identifier, byte_header};
use crate::pack::Reader;
use crate::{Ids, Options};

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

impl Pack {
    pub fn run(self) -> Outcome {
        if self.inputs.iter().any(|path| is_stream(path)) {
            return Err(Failure::usage("pack needs files or folders, since every entry has a name"));
        }
        self.emit.check_suits(&self.output)?;
        let base_bytes = self.base.as_deref().map(|path| archive::load(path).map(|bytes| (path, bytes))).transpose()?;
        let base = base_bytes.as_ref().map(|(path, bytes)| Reader::open(bytes).about(path)).transpose()?;

        let mut failures = Failures::default();
        let sources = self.search.sources(&self.inputs, self.earlier_output(), &CONTAINERS, &mut failures)?;
        // An archive may be merged into itself, since nothing of it is lost.
        let others = sources.iter().filter(|source| source.kind != Kind::Archive);
        let inputs: Vec<&Path> = others.map(|source| &*source.input.path).collect();
        let product = if self.emit == Emit::CHeader { Product::Header } else { Product::Of(Kind::Archive) };
        let output = plan_one(&inputs, &self.output, product)?;

        let collector = Collector::new(self.shrink.then(|| Options { ids: Ids::Dense, ..self.flags.options() }));
        let size = collector.add_all(&sources, &mut failures);
        collector.check_names(&mut failures);
        // An archive with entries missing would pass for a whole one.
        failures
            .outcome()
            .map_err(|_| Failure::Work(format!("{} was not written{}", shown(&self.output), failures.suffix())))?;

        let writer = collector.into_writer();
        let entries = writer.len();
        if entries == 0 {
            return Err(no_input(&self.inputs));
        }
        let packed = match base.as_ref().zip(self.base.as_ref()) {
            Some((base, path)) => writer.finish_with_base(base).about(path),
            None => writer.finish().about(&self.output),
        }?;
        // Windows cannot replace a file that is still mapped.
        drop(base);
        drop(base_bytes);
        let stem = self.output.file_stem().unwrap_or_default().to_string_lossy();
        match self.emit {
            Emit::Binary => output.write(&packed)?,
            Emit::CHeader => output.write_text(&byte_header(&Identifier::new(&stem, "spvpack"), &packed))?,
        }
        let dead = if self.base.is_some() { dead_share(&packed).about(&self.output)? } else { String::new() };
        console::summary(format_args!(
            "packed {}: {}{dead}",
            count(entries, "file"),
            size_change(size, packed.len() as u64)
        ));
        Ok(())
    }

    /// The output, unless it holds shaders: those the search has to find, so that they are refused as inputs.
    fn earlier_output(&self) -> Option<&Path> {
        let kind = self.output.is_file().then(|| look_at(&Input::file(&self.output)).ok())??.kind;
        (kind == Kind::Archive || !kind.has_magic()).then_some(&self.output)
    }
}

/// What to add to the summary of a run with a base.
fn dead_share(archive: &[u8]) -> crate::pack::Result<String> {
    let dead = Reader::open(archive)?.dead_bytes();
    let share = 100.0 * dead as f64 / archive.len() as f64;
    Ok(format!("; about {} of them ({share:.1}%) are dead, left by replaced modules", grouped(dead)))
}
