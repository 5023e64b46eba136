//! A rule that tells Make or Ninja what some outputs were made from.

mod names;
mod recognise;
mod rule;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Output, Product, Request};
use crate::cache::is_cache;
use crate::cli::console::{About, Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::Kind;
use crate::hash::Set;

/// Refuses a foreign file at `path`, and any name that `write` would refuse. After the outputs are
/// written it would be too late: the next build would find them up to date, and know nothing of
/// their inputs.
pub fn request(
    path: &Path,
    targets: &[&Path],
    roots: &[PathBuf],
    files: &[&Path],
) -> Outcome<Request<'static>> {
    refuse_foreign_file(path)?;
    let prerequisites = prerequisites(path, targets, roots, files);
    rule::text(targets, &prerequisites)?;
    Ok(Request {
        path: path.into(),
        product: Product::Of(Kind::Text),
        source: None,
    })
}

/// `roots` are the inputs as they were named, and `files` all that was read.
pub fn write(depfile: &Output, targets: &[&Path], roots: &[PathBuf], files: &[&Path]) -> Outcome {
    let prerequisites = prerequisites(depfile.path(), targets, roots, files);
    let text = rule::text(targets, &prerequisites)?;
    depfile.write(&text)
}

fn refuse_foreign_file(path: &Path) -> Outcome {
    if is_stream(path) || !path.is_file() {
        return Ok(());
    }
    let old = std::fs::read(path).about(path)?;
    if old.is_empty() || recognise::is_our_depfile(&old) {
        return Ok(());
    }
    Err(Failure::Usage(format!(
        "{} is not a depfile that spvmin wrote, so it is not replaced",
        shown(path)
    )))
}

fn prerequisites(
    depfile: &Path,
    targets: &[&Path],
    roots: &[PathBuf],
    files: &[&Path],
) -> BTreeSet<PathBuf> {
    let mut outputs = targets.to_vec();
    outputs.push(depfile);
    let output_ids: Set<FileId> = outputs.iter().filter_map(|path| FileId::of(path)).collect();
    let is_output = |file: &Path| FileId::of(file).is_some_and(|id| output_ids.contains(&id));

    let read = files.iter().map(PathBuf::from).chain(argument_lists());
    read.chain(files_of_caches(roots))
        .filter(|file| !is_stream(file) && !is_output(file))
        .chain(searched_folders(roots, &outputs))
        .collect()
}

/// A cache grows within its files, which leaves its folder's time as it is.
fn files_of_caches(roots: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for cache in roots.iter().filter(|root| is_cache(root)) {
        let entries = WalkDir::new(cache).min_depth(1).max_depth(1);
        files.extend(entries.into_iter().flatten().map(DirEntry::into_path));
    }
    files
}

/// The files that the command line names as `@file`.
fn argument_lists() -> Vec<PathBuf> {
    let mut lists = Vec::new();
    for argument in std::env::args_os() {
        if let Some(list) = argument.to_str().and_then(|text| text.strip_prefix('@'))
            && Path::new(list).is_file()
        {
            lists.push(PathBuf::from(list));
        }
    }
    lists
}

/// A folder's time changes when a file is added to it. Those that we write into would always look
/// newer, so they are left out.
fn searched_folders(roots: &[PathBuf], outputs: &[&Path]) -> Vec<PathBuf> {
    let parents: BTreeSet<&Path> = outputs.iter().filter_map(|path| path.parent()).collect();
    let written: Set<FileId> = parents
        .into_iter()
        .filter_map(|parent| FileId::of(&Path::new(".").join(parent)))
        .collect();

    let mut folders = Vec::new();
    for root in roots {
        let walk = WalkDir::new(root)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| entry.file_type().is_dir());
        for folder in walk.flatten() {
            if FileId::of(folder.path()).is_some_and(|id| !written.contains(&id)) {
                folders.push(folder.into_path());
            }
        }
    }
    folders
}
