//! `spvmin pack`.

mod turn;
mod twins;
mod update;

use std::path::{Path, PathBuf};

use super::build_flags::BuildFlags;
use super::collector::{CONTAINERS, Collector};
use super::debug_out::DebugOut;
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, shown, size_change};
use crate::cli::input::archive;
use crate::cli::input::archive::{is_fossilize_part, name_of};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, no_input};
use crate::cli::input::sources::{Source, look_at};
use crate::cli::output::{
    Durability, Emit, Group, Output, Product, Request, depfile, plan, refuse_misleading_name,
};
use crate::formats::c_array::{Identifier, byte_header, entries_header};
use crate::hash::Map;
use crate::limits::MAX_BLOCK_BYTES;
use crate::pack::{Reader, Writer};
use crate::{Ids, Options};
use turn::Turn;
pub use twins::Twins;
use update::Update;

const EXAMPLES: &str = "Examples:
  spvmin pack shaders -o all.spvpack                        lossless
  spvmin pack shaders --shrink -o all.spvpack               smallest
  spvmin pack a.spvpack b.spvpack -o all.spvpack            merge
  spvmin pack blur.spv --update -o all.spvpack              replace one entry, quickly
  spvmin pack shaders --base v1.spvpack -o v2.spvpack       for a small download";

/// Pack modules into an archive with random access
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_group("shrinking", |group| group.requires("shrink")), mut_arg("folder", |flag| flag.requires("shrink")))]
pub struct Pack {
    /// Modules, C headers, .foz files, folders, or archives to merge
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
    /// How many bytes of modules share a block, such as 512K or 32M; less is larger, and quicker to read [default: 10M]
    #[arg(long, value_name = "BYTES", value_parser = block_size)]
    block_size: Option<usize>,
    /// Pack several times as fast, into a larger archive
    #[arg(long)]
    fast: bool,
    /// Store what `spvmin shrink --ids dense` would write, rather than the exact bytes
    #[arg(long)]
    shrink: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    /// Also write a C header with a constant for each entry's index, named after --symbol and the entry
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

fn block_size(text: &str) -> Result<usize, String> {
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let shift = match &*unit.to_ascii_lowercase() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        _ => None,
    };
    let size = number
        .parse::<usize>()
        .ok()
        .zip(shift)
        .and_then(|(number, shift)| number.checked_mul(1 << shift));
    size.filter(|size| (1..=MAX_BLOCK_BYTES / 2).contains(size))
        .ok_or_else(|| {
            format!(
                "expected a whole number of bytes, K or M, from 1 to {}M",
                MAX_BLOCK_BYTES >> 21
            )
        })
}

struct Outputs {
    archive: Output,
    entries_header: Option<Output>,
    depfile: Option<Output>,
    twins: Twins,
}

impl Pack {
    pub fn run(self) -> Outcome {
        let updates = self.update || !self.remove.is_empty();
        if self.inputs.iter().any(|path| is_stream(path)) {
            return Err(Failure::usage(
                "pack needs files or folders, since every entry has a name",
            ));
        } else if self.build.symbol.is_some()
            && self.emit == Emit::Binary
            && self.entries_header.is_none()
        {
            return Err(Failure::usage(
                "--symbol needs --emit c-header or --entries-header",
            ));
        }
        self.emit.check_suits(&self.output)?;
        let mut failures = Failures::default();
        // The search opens the output, which on Windows could keep another update from replacing it.
        let mut update = updates
            .then(|| Update::begin(&self.output, &self.remove))
            .transpose()?;
        let merges_into_itself =
            !updates && self.inputs.iter().any(|input| self.is_the_output(input));
        let _turn = merges_into_itself.then(|| Turn::wait_for(&self.output));
        let sources = self.sources(&mut failures)?;
        let options = Options {
            ids: Ids::Dense,
            debug_twin: self.debug_out.folder.is_some(),
            ..self.flags.options()?
        };
        let outputs = self.plan(&sources, updates || merges_into_itself)?;

        let collector = Collector::new(self.shrink.then_some(options))
            .with_twins(&outputs.twins)
            .with_fast(self.fast);
        let size = collector.add_all(&sources, &mut failures);
        let packed = match &mut update {
            Some(update) => update.apply(collector, &mut failures, |collector, failures| {
                self.writer(collector, failures)
            }),
            None => self.pack(self.writer(collector, &mut failures)?),
        }?;
        let reader = Reader::open(&packed).about(&self.output)?;
        if reader.is_empty() {
            return Err(if self.remove.is_empty() {
                no_input(&self.inputs)
            } else {
                Failure::of(&self.output, "no entry would be left")
            });
        }
        self.write(outputs, &reader, &packed, &sources)?;

        let (files, dead) = (count(reader.len(), "file"), reader.dead_bytes());
        let sizes = if updates {
            format!("{} bytes", grouped(packed.len() as u64))
        } else {
            size_change(size, packed.len() as u64)
        };
        let share = 100.0 * dead as f64 / packed.len() as f64;
        let dead = format!(
            "; about {} of them ({share:.1}%) are dead, left by replaced modules",
            grouped(dead)
        );
        console::summary(format_args!(
            "packed {files}: {sizes}{}",
            if updates || self.base.is_some() {
                &dead
            } else {
                ""
            }
        ));
        Ok(())
    }

    fn sources(&self, failures: &mut Failures) -> Outcome<Vec<Source>> {
        if self.inputs.is_empty() {
            return Ok(Vec::new());
        }
        let mut sources =
            self.search
                .sources(&self.inputs, self.earlier_output(), &CONTAINERS, failures)?;
        self.debug_out.drop_twins(&mut sources, &self.inputs);
        let is_output = |path: &Path| {
            [&self.entries_header, &self.build.depfile]
                .into_iter()
                .flatten()
                .any(|output| same_file::is_same_file(path, output).unwrap_or(false))
        };
        sources.retain(|source| {
            source.kind != Kind::Text || source.is_embedded() || !is_output(&source.input.path)
        });
        if let Some(root) = &self.relative_to {
            let whole_root = std::path::absolute(root).about(root)?;
            for Input { path, name } in sources
                .iter_mut()
                .filter(|source| source.kind != Kind::Archive)
                .map(|source| &mut source.input)
            {
                let outside = || Failure::of(path, format_args!("does not lie in {}", shown(root)));
                *name = std::path::absolute(&path)
                    .about(path)?
                    .strip_prefix(&whole_root)
                    .map_err(|_| outside())?
                    .into();
            }
        }
        Ok(self.build.rename(sources))
    }

    /// The output, unless it holds shaders: those the search has to find, so that they are refused as inputs.
    fn earlier_output(&self) -> Option<&Path> {
        let kind = self
            .output
            .is_file()
            .then(|| look_at(&Input::file(&self.output)).ok())??
            .kind;
        (kind == Kind::Archive || !kind.has_magic()).then_some(&self.output)
    }

    fn is_the_output(&self, path: &Path) -> bool {
        FileId::of(path).is_some_and(|id| FileId::of(&self.output) == Some(id))
    }

    /// `keeps_entries` says that the old archive's entries go into the new one.
    fn plan(&self, sources: &[Source], keeps_entries: bool) -> Outcome<Outputs> {
        // An archive may be merged into itself, since nothing of it is lost.
        let others = sources.iter().filter(|source| source.kind != Kind::Archive);
        let inputs: Vec<&Path> = others.map(|source| &*source.input.path).collect();
        let request = |path: &PathBuf, product| Request {
            path: path.clone(),
            product,
            source: None,
        };
        let product = if self.emit == Emit::CHeader {
            Product::Header
        } else {
            Product::Of(Kind::Archive)
        };
        let header = self
            .entries_header
            .as_ref()
            .map(|path| request(path, Product::Header));
        let mut requests: Vec<Request<'_>> = [request(&self.output, product)]
            .into_iter()
            .chain(header)
            .collect();
        let read = sources
            .iter()
            .map(|source| &*source.input.path)
            .chain(self.base.as_deref());
        requests.extend(self.build.depfile_request(
            requests.iter().map(|request| &*request.path),
            &self.inputs,
            read,
        )?);
        let own_count = requests.len();
        requests.extend(
            self.debug_out
                .requests(sources.iter().map(|source| (source, source.name())))?,
        );
        let mut outputs = plan(&inputs, &requests)?;
        if self.emit == Emit::Binary && !(keeps_entries && self.output.exists()) {
            refuse_misleading_name(&self.output, Kind::Archive, Kind::Module)?;
        }
        let names = sources.iter().map(|source| name_of(&source.name()));
        let mut twins: Map<_, _> = names
            .zip(outputs.split_off(own_count))
            .filter_map(|(name, twin)| Some((name, twin?)))
            .collect();
        let mut outputs = outputs.into_iter().flatten();
        let mut archive = outputs.next().ok_or(Failure::Reported)?;
        let mut entries_header = self.entries_header.as_ref().and_then(|_| outputs.next());
        let is_only_copy = keeps_entries
            || self
                .base
                .as_deref()
                .is_some_and(|base| self.is_the_output(base));
        for output in entries_header
            .iter_mut()
            .chain([&mut archive])
            .chain(twins.values_mut())
        {
            self.build.adjust(output);
            if is_only_copy {
                output.require(Durability::Whole);
            }
        }
        Ok(Outputs {
            archive,
            entries_header,
            depfile: outputs.next(),
            twins: Twins::new(twins),
        })
    }

    fn writer(&self, collector: Collector<'_>, failures: &mut Failures) -> Outcome<Writer> {
        collector.check_names(failures);
        // An archive with entries missing would pass for a whole one.
        failures.outcome().map_err(|_| {
            Failure::Work(format!(
                "{} was not written{}",
                shown(&self.output),
                failures.suffix()
            ))
        })?;
        Ok(self.block_size.into_iter().fold(
            collector.into_writer().with_fast(self.fast),
            Writer::with_block_size,
        ))
    }

    /// The base is closed again by the end, since Windows cannot replace a file that is still mapped.
    fn pack(&self, writer: Writer) -> Outcome<Vec<u8>> {
        let Some(base) = &self.base else {
            return writer.finish().about(&self.output);
        };
        Reader::open(&archive::load(base)?)
            .and_then(|reader| writer.finish_with_base(&reader))
            .about(base)
    }

    fn write(
        &self,
        outputs: Outputs,
        reader: &Reader<'_>,
        packed: &[u8],
        sources: &[Source],
    ) -> Outcome {
        let stem = self
            .output
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let symbol = self
            .build
            .symbol
            .clone()
            .unwrap_or_else(|| Identifier::new(&stem, "spvpack"));
        let names = reader.entries().map(|entry| {
            (!is_fossilize_part(entry.name())).then(|| String::from_utf8_lossy(entry.name()))
        });
        let constants = match &outputs.entries_header {
            Some(output) => Some((
                output,
                entries_header(&symbol, names).about(output.label())?,
            )),
            None => None,
        };
        let mut group = Group::default();
        match self.emit {
            Emit::Binary => group.add(&outputs.archive, packed)?,
            Emit::CHeader => group.add_text(&outputs.archive, &byte_header(&symbol, packed))?,
        }
        if let Some((output, text)) = constants {
            group.add_text(output, &text)?;
        }
        outputs.twins.add_to(&mut group)?;
        group.publish()?;

        let Some(file) = &outputs.depfile else {
            return Ok(());
        };
        let targets: Vec<&Path> = [&outputs.archive]
            .into_iter()
            .chain(&outputs.entries_header)
            .map(Output::path)
            .collect();
        let read: Vec<&Path> = sources
            .iter()
            .map(|source| &*source.input.path)
            .chain(self.base.as_deref())
            .collect();
        depfile::write(file, &targets, &self.inputs, &read)
    }
}
