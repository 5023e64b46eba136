//! `spvmin compress`.

use std::borrow::Cow;
use std::path::PathBuf;

use super::{OUTPUT_CHOICES, refuse_misleading_names, run_jobs};
use crate::cli::batch::{Failures, Workspace};
use crate::cli::commands::build_flags::{BuildFlags, write_depfile};
use crate::cli::commands::debug_out::DebugOut;
use crate::cli::commands::job::{Encoding, Format, Job, Plan, Report};
use crate::cli::commands::layout::Layout;
use crate::cli::commands::shrink_flags::ShrinkFlags;
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::Source;
use crate::cli::output::Emit;
use crate::cli::specialization;
use crate::formats::c_array::byte_header;
use crate::{Ids, Options};

const EXAMPLES: &str = "Examples:
  spvmin compress shaders -o out              a.spv becomes a.spvz, without loss
  spvmin compress shaders --shrink -o out     smallest
  spvmin compress <a.spv >a.spvz";

/// Compress each module into a .spvz file of its own
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
#[command(mut_group("shrinking", |group| group.requires("shrink")))]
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

impl Compress {
    pub fn run(self) -> Outcome {
        let layout = Layout::new(&self.inputs, self.output.as_deref(), OUTPUT_CHOICES)?;
        if let Some(file) = layout.file() {
            self.emit.check_suits(file)?;
        }
        let mut failures = Failures::default();
        let sources = self.sources(&mut failures)?;
        let plan = self.plan(&layout, sources)?;

        let options = Options {
            ids: Ids::Dense,
            ..self.flags.options()?
        };
        let shrink_options = self.shrink.then_some(&options);
        run_jobs("compressed", &plan.jobs, failures, |workspace, job| {
            compress(workspace, job, shrink_options)
        })?;
        write_depfile(&plan, &self.inputs)
    }

    fn sources(&self, failures: &mut Failures) -> Outcome<Vec<Source>> {
        // Archives are not split into their modules, so that each is refused once.
        let taken_whole = [Kind::Fossilize, Kind::Archive];
        let mut sources =
            self.search
                .sources(&self.inputs, self.output.as_deref(), &taken_whole, failures)?;
        sources.retain(|source| failures.note(refuse_archive(source)).is_some());
        self.build.apply_name_by_array(&mut sources);
        require_some(sources, &self.inputs, failures)
    }

    fn plan(&self, layout: &Layout<'_>, sources: Vec<Source>) -> Outcome<Plan> {
        let format = match self.emit {
            Emit::Binary => Format::Compressed,
            Emit::CHeader => Format::Header { suffix: "spvz" },
        };
        let targets = layout.targets(sources, format)?;
        let plan = self
            .build
            .plan(&self.inputs, targets, format, &DebugOut::NONE)?;
        if self.emit == Emit::Binary {
            refuse_misleading_names(&plan.jobs, Kind::Compressed, Kind::Module)?;
        }
        Ok(plan)
    }
}

fn refuse_archive(source: &Source) -> Outcome {
    let refusal = match source.kind {
        Kind::Archive => "an archive has to be unpacked first",
        Kind::Fossilize => "a Fossilize archive is compressed with `spvmin pack`",
        _ => return Ok(()),
    };
    Err(Failure::of(&source.label(), refusal))
}

/// With `options`, the module is shrunk first.
fn compress(workspace: &mut Workspace, job: &Job, options: Option<&Options>) -> Outcome<Report> {
    job.source.read(&mut workspace.bytes)?;
    let input = workspace.bytes.as_slice();

    let mut module = Cow::Borrowed(input);
    let mut warnings = Vec::new();
    if let Some(options) = options {
        let shrunk = workspace
            .shrinker
            .shrink_bytes(input, options)
            .about(&job.source.label())?;
        specialization::mark_ids_seen(shrunk);
        module = shrunk.bytes();
        warnings.clone_from(&shrunk.warnings);
    }

    let compressed = job.compress(&module)?;
    write_compressed(job, &compressed)?;

    Ok(Report {
        size_before: input.len() as u64,
        size_after: compressed.len() as u64,
        has_changed: true,
        warnings,
    })
}

/// Writes a `.spvz` file as it is, or as the array of a C header.
fn write_compressed(job: &Job, compressed: &[u8]) -> Outcome {
    if let Some(output) = &job.output
        && let Encoding::Header(array) = &job.encoding
    {
        return output.write_text(&byte_header(array, compressed));
    }
    job.write(compressed)
}
