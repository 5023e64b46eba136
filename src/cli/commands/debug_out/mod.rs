//! `--debug-out`: where each module's debug twin goes.

mod succession;

use std::path::{Path, PathBuf};

pub use succession::Successor;

use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{Product, Request};
use crate::cli::windows::is_device;

#[derive(clap::Args)]
#[command(next_help_heading = "Shrinking")]
pub struct DebugOut {
    /// Also write each module's twin here: the same instructions and ids, with names, sources and lines
    #[arg(long = "debug-out", value_name = "FOLDER")]
    pub folder: Option<PathBuf>,
}

impl DebugOut {
    /// A request for each source's twin, under the name that it comes with, or none at all without the flag.
    pub fn requests<'a>(
        &self,
        twins: impl Iterator<Item = (&'a Source, PathBuf)>,
    ) -> Outcome<Vec<Request<'a>>> {
        let Some(folder) = &self.folder else {
            return Ok(Vec::new());
        };
        let request = |(source, name): (&Source, PathBuf)| {
            if source.is_whole(Kind::Fossilize) || source.is_whole(Kind::Archive) {
                Err(Failure::Usage(format!(
                    "--debug-out takes modules, and {} is an archive",
                    shown(&source.label())
                )))
            } else if is_stream(folder) || is_stream(&source.input.path) {
                Err(Failure::usage(
                    "--debug-out needs a folder, and modules that have names",
                ))
            } else {
                // Without a source, the plan does not let a twin replace an input.
                Ok(Request {
                    path: folder.join(name),
                    product: Product::Of(Kind::Module),
                    source: None,
                })
            }
        };
        twins.map(request).collect()
    }

    /// Leaves an earlier run's twins out of the modules that a search of `roots` has found.
    pub fn drop_twins(&self, sources: &mut Vec<Source>, roots: &[PathBuf]) {
        let Some(folder) = self
            .folder
            .as_deref()
            .and_then(|folder| folder.canonicalize().ok())
        else {
            return;
        };
        let is_inside = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|path| path.starts_with(&folder))
        };
        if !roots.iter().any(|root| is_inside(root)) {
            sources.retain(|source| !is_inside(&source.input.path));
        }
    }
}

/// The shipped module's path within its folder, where `output` is the file that gets it as `product`.
pub fn twin_name(source: &Source, output: &Path, product: Product<'_>) -> PathBuf {
    let name = source.name();
    let is_nameless =
        is_stream(output) || is_device(output) || (output.exists() && !output.is_file());
    if is_nameless {
        return name;
    }
    if matches!(product, Product::Of(Kind::Module)) {
        return name.with_file_name(output.file_name().unwrap_or_default());
    }
    // A header or a `.spvz` file holds the module, so the twin goes without their extension.
    if output.file_stem() == name.file_stem() {
        return name;
    }
    let mut stem = output.file_stem().unwrap_or_default().to_owned();
    if !Kind::Module.suits_name(stem.as_ref()) {
        stem.push(".spv");
    }
    name.with_file_name(stem)
}
