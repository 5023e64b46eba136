//! `spvmin pack`.

mod budget;
mod inputs;
mod outputs;
mod turn;
mod twins;
mod update;

use std::path::{Path, PathBuf};

pub use twins::Twins;

use super::build_flags::BuildFlags;
use super::collector::Collector;
use super::debug_out::DebugOut;
use super::layout::has_stream;
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, shown, size_change};
use crate::cli::input::archive;
use crate::cli::input::identity::FileId;
use crate::cli::input::search::{Search, no_input};
use crate::cli::json::{self, Packing};
use crate::cli::output::Emit;
use crate::limits::MAX_BLOCK_BYTES;
use crate::pack::{Reader, Writer};
use crate::{Ids, Options};
use outputs::Outputs;
use turn::Turn;
use update::Update;

const EXAMPLES: &str = "Examples:
  spvmin pack shaders -o all.spvpack                        lossless
  spvmin pack shaders --shrink -o all.spvpack               smallest
  spvmin pack a.spvpack b.spvpack -o all.spvpack            merge
  spvmin pack blur.spv --update -o all.spvpack              replace one entry, quickly
  spvmin pack shaders --base v1.spvpack -o v2.spvpack       for a small download
  spvmin pack shaders --max-size 400kB -o all.spvpack       fail if it has grown too large";

const MIB: usize = 1 << 20;

/// The most that `--block-size` takes.
const MAX_BLOCK_SIZE: usize = MAX_BLOCK_BYTES / 2;

/// Pack modules into an archive with random access
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
#[command(mut_group("shrinking", |group| group.requires("shrink")))]
#[command(mut_arg("folder", |flag| flag.requires("shrink")))]
pub struct Pack {
    /// Modules, C headers, .foz files, folders, caches, or archives to merge
    #[arg(value_name = "INPUT", required_unless_present = "remove")]
    pub inputs: Vec<PathBuf>,
    /// The archive to write; - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Copy the blocks of this archive that are still in use, so that a diff against it is small
    #[arg(long, value_name = "OLD")]
    base: Option<PathBuf>,
    /// Add and replace entries in the output, and keep its others
    #[arg(long, conflicts_with_all = ["base", "emit"])]
    update: bool,
    /// Update the output without the entries that match
    #[arg(long, value_name = "GLOB", conflicts_with_all = ["base", "emit"])]
    remove: Vec<String>,
    /// Name each entry by its path within this folder
    #[arg(long, value_name = "DIR")]
    relative_to: Option<PathBuf>,
    /// How many bytes of modules share a block, such as 512K or 32M; less is larger, and quicker to
    /// read [default: 10M]
    #[arg(long, value_name = "BYTES", value_parser = parse_block_size)]
    block_size: Option<usize>,
    /// Fail, and write nothing, if the archive would be larger than this, such as 400kB (400,000
    /// bytes) or 1.5MiB
    #[arg(long, value_name = "SIZE", value_parser = budget::parse)]
    max_size: Option<u64>,
    /// Pack several times as fast, into a larger archive
    #[arg(long)]
    fast: bool,
    /// Store what `spvmin shrink --ids dense` would write, rather than the exact bytes
    #[arg(long)]
    shrink: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    /// Also write a C header with a constant for each entry's index, named after --symbol and the
    /// entry
    #[arg(long, value_name = "FILE")]
    entries_header: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// The numbering that --shrink uses; there is only one
    #[arg(long, hide = true, value_parser = ["dense"], requires = "shrink")]
    ids: Option<String>,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    flags: ShrinkFlags,
    #[command(flatten)]
    debug_out: DebugOut,
}

/// Here K and KB stand for KiB.
fn parse_block_size(text: &str) -> Result<usize, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    match size.map(usize::try_from) {
        Ok(Ok(size @ 1..=MAX_BLOCK_SIZE)) => Ok(size),
        _ => Err(format!(
            "expected a number of bytes, K or M, from 1 to {}M",
            MAX_BLOCK_SIZE / MIB
        )),
    }
}

/// What a run does with the archive that is at its output already.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Replace,
    /// The archive is one of the inputs.
    MergeIntoItself,
    /// `--update` or `--remove`.
    Update,
}

impl Mode {
    fn keeps_old_entries(self) -> bool {
        self != Self::Replace
    }
}

impl Pack {
    pub fn run(self) -> Outcome {
        self.check_arguments()?;
        let mode = self.mode();

        // The turn begins before the search. That opens the output, which on Windows could keep
        // another update from replacing it.
        let mut update = match mode {
            Mode::Update => Some(Update::begin(&self.output, &self.remove)?),
            Mode::Replace | Mode::MergeIntoItself => None,
        };
        let _turn = match mode {
            Mode::MergeIntoItself => Some(Turn::wait_for(&self.output)),
            Mode::Replace | Mode::Update => None,
        };

        let mut failures = Failures::default();
        let sources = inputs::find(&self, &mut failures)?;
        let options = self.options()?;
        let outputs = Outputs::plan(&self, mode, &sources)?;

        let collector = Collector::new(self.shrink.then_some(options))
            .with_twins(outputs.twins())
            .with_fast(self.fast);
        let input_size = collector.add_all(&sources, &mut failures);
        let packed = match &mut update {
            Some(update) => update.apply(collector, &mut failures, |collector, failures| {
                self.checked_writer(collector, failures)
            })?,
            None => self.finish(self.checked_writer(collector, &mut failures)?)?,
        };

        let reader = Reader::open(&packed).about(&self.output)?;
        self.check_has_entries(&reader)?;
        let mut results = Packing {
            output: None,
            entries: reader.len(),
            size_before: input_size,
            size_after: packed.len() as u64,
            dead_bytes: reader.dead_bytes(),
            max_size: self.max_size,
            costliest: Vec::new(),
        };
        budget::check(&self.output, &reader, &mut results)?;

        outputs.write(&self, &reader, &packed, &sources)?;
        results.output = Some(self.output.to_string_lossy().into());
        json::set_results(&results);
        self.print_summary(mode, &results);
        Ok(())
    }

    fn check_arguments(&self) -> Outcome {
        if has_stream(&self.inputs) {
            return Err(Failure::usage(
                "pack needs files or folders, since every entry has a name",
            ));
        }
        let writes_header = self.emit == Emit::CHeader || self.entries_header.is_some();
        if self.build.symbol.is_some() && !writes_header {
            return Err(Failure::usage(
                "--symbol needs --emit c-header or --entries-header",
            ));
        }
        self.emit.check_suits(&self.output)
    }

    fn mode(&self) -> Mode {
        if self.update || !self.remove.is_empty() {
            Mode::Update
        } else if self.inputs.iter().any(|input| self.is_the_output(input)) {
            Mode::MergeIntoItself
        } else {
            Mode::Replace
        }
    }

    fn is_the_output(&self, path: &Path) -> bool {
        FileId::of(path).is_some_and(|id| FileId::of(&self.output) == Some(id))
    }

    fn options(&self) -> Outcome<Options> {
        Ok(Options {
            ids: Ids::Dense,
            debug_twin: self.debug_out.folder.is_some(),
            ..self.flags.options()?
        })
    }

    /// The collector's writer, unless an input has failed or the names clash.
    fn checked_writer(&self, collector: Collector<'_>, failures: &mut Failures) -> Outcome<Writer> {
        collector.check_names(failures);
        // An archive with entries missing would pass for a whole one.
        if failures.count() > 0 {
            let output = shown(&self.output);
            let suffix = failures.suffix();
            console::note(format_args!("error: {output} was not written{suffix}"));
            return Err(Failure::Reported);
        }

        let mut writer = collector.into_writer();
        if let Some(size) = self.block_size {
            writer = writer.with_block_size(size);
        }
        Ok(writer)
    }

    /// Makes the archive's bytes. The base is closed again on return, since Windows cannot replace
    /// a file that is still mapped.
    fn finish(&self, writer: Writer) -> Outcome<Vec<u8>> {
        let Some(path) = &self.base else {
            return writer.finish().about(&self.output);
        };
        let bytes = archive::load(path)?;
        let base = Reader::open(&bytes).about(path)?;
        writer.finish_with_base(&base).about(path)
    }

    fn check_has_entries(&self, reader: &Reader<'_>) -> Outcome {
        if !reader.is_empty() {
            Ok(())
        } else if self.remove.is_empty() {
            Err(no_input(&self.inputs))
        } else {
            Err(Failure::of(&self.output, "no entry would be left"))
        }
    }

    fn print_summary(&self, mode: Mode, results: &Packing) {
        let packed_size = results.size_after;
        let files = count(results.entries, "file");
        let sizes = if mode == Mode::Update {
            format!("{} bytes", grouped(packed_size))
        } else {
            size_change(results.size_before, packed_size)
        };
        let mut summary = format!("packed {files}: {sizes}");

        let reuses_blocks = mode == Mode::Update || self.base.is_some();
        if reuses_blocks {
            let dead_bytes = results.dead_bytes;
            let percent = 100.0 * dead_bytes as f64 / packed_size as f64;
            summary += &format!(
                "; about {} of them ({percent:.1}%) are dead, left by replaced modules",
                grouped(dead_bytes)
            );
        }
        console::summary(summary);
    }
}
