//! `spvmin compress` and `spvmin decompress`.

use std::path::PathBuf;

use super::build_flags::{BuildFlags, write_depfile};
use super::debug_out::DebugOut;
use super::job::{Job, Report, plan_jobs};
use super::layout::Layout;
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Failure, Outcome, count, size_change};
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use crate::cli::output::{Emit, Product, refuse_misleading_name};
use crate::cli::specialization;
use crate::formats::bytes::{SMOL_V, is_smol_v};
use crate::formats::c_array::byte_header;
use crate::{Ids, Options};

const OUTPUT_CHOICES: &str = "-o FOLDER, -o FILE or -o -";

const COMPRESS_EXAMPLES: &str = "Examples:
  spvmin compress shaders -o out              a.spv becomes a.spvz, without loss
  spvmin compress shaders --shrink -o out     smallest
  spvmin compress <a.spv >a.spvz";

/// Compress each module into a .spvz file of its own
#[derive(clap::Args)]
#[command(after_help = COMPRESS_EXAMPLES, mut_group("shrinking", |group| group.requires("shrink")))]
pub struct Compress {
    /// Modules, C headers or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to, or the file for a single module; - for standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Store what `spvmin shrink --ids dense` would write, rather than the exact bytes
    #[arg(long)]
    shrink: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    flags: ShrinkFlags,
}

/// Turn .spvz files back into modules
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spvmin decompress small -o shaders\n  spvmin decompress <a.spvz | spirv-dis"
)]
#[command(mut_arg("include", |include| include.help("Which files a folder search takes [default: *.spvz]")))]
pub struct Decompress {
    /// .spvz files or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to, or the file for a single module; - for standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
}

impl Compress {
    pub fn run(self) -> Outcome {
        let (layout, mut failures) = (
            Layout::new(&self.inputs, self.output.as_deref(), OUTPUT_CHOICES)?,
            Failures::default(),
        );
        layout
            .file()
            .into_iter()
            .try_for_each(|file| self.emit.check_suits(file))?;
        let containers = [Kind::Fossilize, Kind::Archive];
        let found = self.search.sources(
            &self.inputs,
            self.output.as_deref(),
            &containers,
            &mut failures,
        )?;
        let accept = |source: Source| match source.kind {
            Kind::Archive => Err(Failure::of(
                &source.label(),
                "an archive has to be unpacked first",
            )),
            Kind::Fossilize => Err(Failure::of(
                &source.label(),
                "a Fossilize archive is compressed with `spvmin pack`",
            )),
            _ => Ok(source),
        };
        let found = found
            .into_iter()
            .filter_map(|source| failures.note(accept(source)))
            .collect();
        let found = self
            .build
            .rename(require_some(found, &self.inputs, &failures)?);
        let (wanted, product) = match self.emit {
            Emit::Binary => (
                layout.pair(found, compressed_name)?,
                Product::Of(Kind::Compressed),
            ),
            Emit::CHeader => (
                layout.pair(found, |source| source.name().with_extension("h"))?,
                Product::Header,
            ),
        };
        let (jobs, depfile) = self.build.plan(
            &self.inputs,
            wanted,
            "spvz",
            |_, _| product,
            &DebugOut { folder: None },
        )?;
        if self.emit == Emit::Binary {
            refuse_misleading_names(&jobs, Kind::Compressed, Kind::Module)?;
        }
        let options = self.shrink.then_some(Options {
            ids: Ids::Dense,
            ..self.flags.options()?
        });
        run_all("compressed", &jobs, failures, |workspace, job| {
            compress(workspace, job, options.as_ref())
        })?;
        write_depfile(depfile.as_ref(), &self.inputs, &jobs)
    }
}

fn refuse_misleading_names(jobs: &[Job], kind: Kind, other: Kind) -> Outcome {
    jobs.iter()
        .flat_map(|job| &job.output)
        .try_for_each(|output| refuse_misleading_name(output.path(), kind, other))
}

/// Any extension but `.spv` stays, so that different names stay different.
fn compressed_name(source: &Source) -> PathBuf {
    let name = source.name();
    if Kind::Module.suits_name(&name) {
        return name.with_extension("spvz");
    }
    let mut name = name.into_os_string();
    name.push(".spvz");
    name.into()
}

fn compress(workspace: &mut Workspace, job: &Job, options: Option<&Options>) -> Outcome<Report> {
    let Workspace {
        bytes, shrinker, ..
    } = workspace;
    job.source.read(bytes)?;
    let shrunk = options
        .map(|options| shrinker.shrink_bytes(bytes, options))
        .transpose()
        .about(&job.source.label())?;
    shrunk.inspect(|shrunk| specialization::note(shrunk));
    let small = job.compressed(&shrunk.map_or(bytes[..].into(), |shrunk| shrunk.bytes()))?;
    match (&job.output, &job.identifier) {
        (Some(output), Some(identifier)) => output.write_text(&byte_header(identifier, &small))?,
        _ => job.write(&small, true)?,
    }
    let warnings = shrunk
        .map(|shrunk| shrunk.warnings.clone())
        .unwrap_or_default();
    Ok(Report {
        size_before: bytes.len() as u64,
        size_after: small.len() as u64,
        has_changed: true,
        warnings,
    })
}

impl Decompress {
    pub fn run(self) -> Outcome {
        let (layout, mut failures) = (
            Layout::new(&self.inputs, self.output.as_deref(), OUTPUT_CHOICES)?,
            Failures::default(),
        );
        let files = self.search.files_of(
            Kind::Compressed,
            &self.inputs,
            self.output.as_deref(),
            &mut failures,
        );
        let accept = |source: Source| match source.kind {
            Kind::Compressed => Ok(source),
            _ => Err(not_compressed(&source)),
        };
        let found = files
            .iter()
            .filter_map(|file| failures.note(sources::look_at(file).and_then(accept)))
            .collect();
        let found = require_some(found, &self.inputs, &failures)?;
        let jobs = plan_jobs(layout.pair(found, Source::name)?, "", |_, _| {
            Product::Of(Kind::Module)
        })?;
        refuse_misleading_names(&jobs, Kind::Module, Kind::Compressed)?;
        run_all("decompressed", &jobs, failures, |workspace, job| {
            let size_before = job.source.read_compressed(&mut workspace.bytes)?;
            job.write(&workspace.bytes, true)?;
            Ok(Report {
                size_before,
                size_after: workspace.bytes.len() as u64,
                ..Report::default()
            })
        })
    }
}

fn not_compressed(source: &Source) -> Failure {
    let cause = match source.start() {
        Err(failure) => return failure,
        Ok(start) if start.is_empty() => "it is empty".into(),
        Ok(start) if is_smol_v(&start) => format!("it looks like {SMOL_V}"),
        Ok(_) => format!("it holds {}", source.kind.noun()),
    };
    Failure::of(&source.label(), format_args!("not a .spvz file: {cause}"))
}

fn run_all(
    verb: &str,
    jobs: &[Job],
    mut failures: Failures,
    work: impl Fn(&mut Workspace, &Job) -> Outcome<Report> + Sync,
) -> Outcome {
    let (mut done, mut before, mut after) = (0, 0, 0);
    for (job, report) in jobs
        .iter()
        .zip(batch::map(jobs, Progress::OnATerminal, work))
    {
        let Some(report) = failures.note(report) else {
            continue;
        };
        report.warn(job);
        (done, before, after) = (
            done + 1,
            before + report.size_before,
            after + report.size_after,
        );
    }
    console::summary(format_args!(
        "{verb} {}: {}{}",
        count(done, "module"),
        size_change(before, after),
        failures.suffix()
    ));
    failures.outcome()
}
