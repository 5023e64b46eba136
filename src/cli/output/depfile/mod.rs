//! A rule that tells Make or Ninja what some outputs were made from.

mod names;
mod recognise;
mod rule;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Output, Product, Request};
use crate::cli::console::{About, Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::Kind;
use crate::hash::Set;

/// Refuses a foreign file at `path`, and any name that `write` would refuse. After the outputs are written it would be
/// too late: the next build would find them up to date, and know nothing of their inputs.
pub fn request(
    path: &Path,
    targets: &[&Path],
    roots: &[PathBuf],
    files: &[&Path],
) -> Outcome<Request<'static>> {
    if !is_stream(path) && path.is_file() {
        let old = std::fs::read(path).about(path)?;
        if !old.is_empty() && !recognise::is_our_depfile(&old) {
            let path = shown(path);
            return Err(Failure::Usage(format!(
                "{path} is not a depfile that spvmin wrote, so it is not replaced"
            )));
        }
    }
    rule::text(targets, &prerequisites(path, targets, roots, files))?;
    Ok(Request {
        path: path.into(),
        product: Product::Of(Kind::Text),
        source: None,
    })
}

/// `roots` are the inputs as they were named, and `files` all that was read.
pub fn write(depfile: &Output, targets: &[&Path], roots: &[PathBuf], files: &[&Path]) -> Outcome {
    depfile.write(&rule::text(
        targets,
        &prerequisites(depfile.path(), targets, roots, files),
    )?)
}

fn prerequisites(
    depfile: &Path,
    targets: &[&Path],
    roots: &[PathBuf],
    files: &[&Path],
) -> BTreeSet<PathBuf> {
    let written = || targets.iter().copied().chain([depfile]);
    let outputs: Set<FileId> = written().filter_map(FileId::of).collect();
    let lists = std::env::args_os()
        .filter_map(|argument| Some(PathBuf::from(argument.to_str()?.strip_prefix('@')?)));
    let files = files
        .iter()
        .map(PathBuf::from)
        .chain(lists.filter(|list| list.is_file()));
    let files = files.filter(|file| {
        !is_stream(file) && FileId::of(file).is_none_or(|id| !outputs.contains(&id))
    });
    files.chain(searched_folders(roots, written())).collect()
}

/// A folder's time changes when a file is added to it. Those that we write into would always look newer, so they are
/// left out.
fn searched_folders<'a>(
    roots: &[PathBuf],
    outputs: impl Iterator<Item = &'a Path>,
) -> Vec<PathBuf> {
    let parents: BTreeSet<&Path> = outputs.filter_map(Path::parent).collect();
    let written: Set<FileId> = parents
        .into_iter()
        .filter_map(|parent| FileId::of(&Path::new(".").join(parent)))
        .collect();
    let walk = |root| {
        WalkDir::new(root)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| entry.file_type().is_dir())
    };
    let folders = roots
        .iter()
        .flat_map(walk)
        .flatten()
        .map(walkdir::DirEntry::into_path);
    folders
        .filter(|folder| FileId::of(folder).is_some_and(|id| !written.contains(&id)))
        .collect()
}
