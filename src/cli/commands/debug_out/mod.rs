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
    /// Also write each module's twin here: the same instructions and ids, with names, sources and
    /// lines
    #[arg(long = "debug-out", value_name = "FOLDER")]
    pub folder: Option<PathBuf>,
}

impl DebugOut {
    /// For the commands that do not have the flag.
    pub const NONE: Self = Self { folder: None };

    /// A request for each twin, given its source and its name within the folder. Without the flag
    /// there are no requests.
    pub fn requests<'a>(
        &self,
        twins: impl Iterator<Item = (&'a Source, PathBuf)>,
    ) -> Outcome<Vec<Request<'a>>> {
        let Some(folder) = &self.folder else {
            return Ok(Vec::new());
        };
        let mut requests = Vec::new();
        for (source, name) in twins {
            check_can_have_twin(source, folder)?;
            requests.push(Request {
                path: folder.join(name),
                product: Product::Of(Kind::Module),
                // Without a source, the plan does not let a twin replace an input.
                source: None,
            });
        }
        Ok(requests)
    }

    /// Leaves an earlier run's twins out of the modules that a search of `roots` has found.
    pub fn drop_twins(&self, sources: &mut Vec<Source>, roots: &[PathBuf]) {
        let Some(folder) = &self.folder else {
            return;
        };
        let Ok(folder) = folder.canonicalize() else {
            return;
        };
        let twins_are_asked_for = roots.iter().any(|root| lies_in(root, &folder));
        if !twins_are_asked_for {
            sources.retain(|source| !lies_in(&source.input.path, &folder));
        }
    }
}

fn check_can_have_twin(source: &Source, folder: &Path) -> Outcome {
    if source.is_whole(Kind::Fossilize) || source.is_whole(Kind::Archive) {
        return Err(Failure::Usage(format!(
            "--debug-out takes modules, and {} is an archive",
            shown(&source.label())
        )));
    }
    if is_stream(folder) || is_stream(&source.input.path) {
        return Err(Failure::usage(
            "--debug-out needs a folder, and modules that have names",
        ));
    }
    Ok(())
}

/// `folder` must be canonical.
fn lies_in(path: &Path, folder: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|path| path.starts_with(folder))
}

/// A twin's path within its folder. It is named after `output`, the file that gets the shrunk
/// module as `product`.
pub fn twin_name(source: &Source, output: &Path, product: Product<'_>) -> PathBuf {
    let name = source.name();
    if is_special_file(output) {
        return name;
    }
    if matches!(product, Product::Of(Kind::Module)) {
        return name.with_file_name(output.file_name().unwrap_or_default());
    }

    // The output is a header or a `.spvz` file, whose extension does not suit the twin.
    if output.file_stem() == name.file_stem() {
        return name;
    }
    let mut stem = output.file_stem().unwrap_or_default().to_owned();
    if !Kind::Module.suits_name(stem.as_ref()) {
        stem.push(".spv");
    }
    name.with_file_name(stem)
}

/// Whether `output` is a stream, a device or a pipe, whose name says nothing about the module.
fn is_special_file(output: &Path) -> bool {
    is_stream(output) || is_device(output) || (output.exists() && !output.is_file())
}
