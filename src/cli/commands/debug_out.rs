//! `--debug-out`: where each module's debug twin goes.

use std::path::{Path, PathBuf};

use crate::Shrunk;
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Product, Request};
use crate::formats::bytes;

#[derive(clap::Args)]
#[command(next_help_heading = "Shrinking")]
pub struct DebugOut {
    /// Also write each module's twin here: the same instructions and ids, with names, sources and lines
    #[arg(long = "debug-out", value_name = "FOLDER")]
    pub folder: Option<PathBuf>,
}

impl DebugOut {
    /// A request for each source's twin, or none at all without the flag.
    pub fn requests<'a>(&self, sources: impl Iterator<Item = &'a Source>) -> Outcome<Vec<Request<'a>>> {
        let Some(folder) = &self.folder else { return Ok(Vec::new()) };
        let request = |source: &Source| {
            let name = source.name();
            if source.is_whole(Kind::Fossilize) || source.is_whole(Kind::Archive) {
                Err(Failure::Usage(format!("--debug-out takes modules, and {} is an archive", shown(&source.label()))))
            } else if is_stream(folder) || is_stream(&source.input.path) {
                Err(Failure::usage("--debug-out needs a folder, and modules that have names"))
            } else {
                // Without a source, the plan does not let a twin replace an input.
                Ok(Request { path: folder.join(name), product: Product::Of(Kind::Module), source: None })
            }
        };
        sources.map(request).collect()
    }

    /// Leaves an earlier run's twins out of the modules that a search of `roots` has found.
    pub fn drop_twins(&self, sources: &mut Vec<Source>, roots: &[PathBuf]) {
        let Some(folder) = self.folder.as_deref().and_then(|folder| folder.canonicalize().ok()) else { return };
        let is_inside = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&folder));
        if !roots.iter().any(|root| is_inside(root)) {
            sources.retain(|source| !is_inside(&source.input.path));
        }
    }
}

pub fn write_twin(output: Option<&Output>, shrunk: &Shrunk) -> Outcome {
    output.zip(shrunk.debug_twin.as_ref()).map_or(Ok(()), |(output, twin)| output.write(&bytes::little_endian(twin)))
}
