//! From sources and the paths of their outputs to jobs, once all the outputs have been checked.

use std::path::{Path, PathBuf};

use super::{Encoding, Job};
use crate::cli::commands::debug_out::{DebugOut, twin_name};
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{self, Durability, Output, Product, Request};
use crate::formats::c_array::Identifier;
use crate::hash::Map;

/// A source, and where its output is to go.
pub struct Target {
    pub source: Source,
    pub path: PathBuf,
}

/// What a command writes for each source.
#[derive(Clone, Copy)]
pub enum Format {
    Module,
    /// A `.spvz` file.
    Compressed,
    /// Whichever binary suits the source and the output's name.
    AnyBinary,
    /// A C header, whose array is named after the source and this suffix.
    Header {
        suffix: &'static str,
    },
}

/// The checked outputs of a run.
pub struct Plan {
    pub jobs: Vec<Job>,
    pub depfile: Option<Output>,
}

/// Makes a job of each target, and drops the targets that are listed twice.
pub fn plan_jobs(targets: Vec<Target>, format: Format) -> Outcome<Vec<Job>> {
    let plan = plan_build(targets, format, &DebugOut::NONE, None)?;
    Ok(plan.jobs)
}

/// Like [`plan_jobs`], with debug twins and a depfile.
pub fn plan_build(
    targets: Vec<Target>,
    format: Format,
    debug_out: &DebugOut,
    depfile: Option<Request<'static>>,
) -> Outcome<Plan> {
    let twin_names = targets.iter().map(|target| {
        let name = twin_name(&target.source, &target.path, target.product(format));
        (&target.source, name)
    });
    let twin_requests = debug_out.requests(twin_names)?;

    // All outputs are checked together, so that none can replace another.
    let mut requests: Vec<Request<'_>> = targets
        .iter()
        .map(|target| target.request(format))
        .collect();
    let twins_start = requests.len();
    requests.extend(twin_requests);
    let depfile_start = requests.len();
    if let Some(depfile) = depfile {
        requests.push(depfile);
    }
    let inputs: Vec<&Path> = targets.iter().map(Target::input).collect();
    let mut outputs = output::plan(&inputs, &requests)?;
    let depfile = outputs.split_off(depfile_start).pop().flatten();
    let mut twins = outputs.split_off(twins_start).into_iter();

    let mut jobs = Vec::new();
    for (target, output) in targets.into_iter().zip(outputs) {
        let twin = twins.next().flatten();
        if let Some(output) = output {
            jobs.push(target.into_job(format, output, twin));
        }
    }
    check_array_names(&jobs)?;
    Ok(Plan { jobs, depfile })
}

impl Target {
    /// The file that the source is read from.
    pub fn input(&self) -> &Path {
        &self.source.input.path
    }

    fn request(&self, format: Format) -> Request<'_> {
        Request {
            path: self.path.clone(),
            product: self.product(format),
            source: Some(&self.source),
        }
    }

    fn product(&self, format: Format) -> Product<'static> {
        match format {
            Format::Module => Product::Of(Kind::Module),
            Format::Compressed => Product::Of(Kind::Compressed),
            Format::AnyBinary => Product::Of(self.suitable_binary()),
            Format::Header { .. } => Product::Header,
        }
    }

    /// A Fossilize archive stays one, and so does a `.spvz` file that is replaced.
    fn suitable_binary(&self) -> Kind {
        if self.source.is_whole(Kind::Fossilize) {
            return Kind::Fossilize;
        }
        let replaces_compressed = self.source.kind == Kind::Compressed
            && self.path == self.input()
            && !is_stream(&self.path);
        if replaces_compressed || Kind::Compressed.suits_name(&self.path) {
            Kind::Compressed
        } else {
            Kind::Module
        }
    }

    fn encoding(&self, format: Format) -> Encoding {
        if let Format::Header { suffix } = format {
            let stem = self.source.name().with_extension("");
            return Encoding::Header(Identifier::new(&stem.to_string_lossy(), suffix));
        }
        match self.product(format) {
            Product::Of(Kind::Compressed) => Encoding::Compressed,
            _ => Encoding::Binary,
        }
    }

    fn into_job(self, format: Format, output: Output, mut twin: Option<Output>) -> Job {
        // Once the input is replaced, the twin has the only copy of its debug info.
        if let Some(twin) = &mut twin
            && output.is_synced()
        {
            twin.require(Durability::Lasting);
        }
        Job {
            encoding: self.encoding(format),
            source: self.source,
            output: Some(output),
            twin,
        }
    }
}

/// Refuses two arrays of one name. Numbering them instead would let one shader's name pass to
/// another when a file is added.
fn check_array_names(jobs: &[Job]) -> Outcome {
    let mut owners: Map<&str, &Source> = Map::default();
    for job in jobs {
        let Encoding::Header(array) = &job.encoding else {
            continue;
        };
        let array = array.as_str();
        if let Some(earlier) = owners.insert(array, &job.source) {
            let first = shown(&earlier.label());
            let second = shown(&job.source.label());
            return Err(Failure::Usage(format!(
                "{first} and {second} would both declare {array}: rename one"
            )));
        }
    }
    Ok(())
}
