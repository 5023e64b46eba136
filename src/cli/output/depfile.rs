//! A rule that tells Make or Ninja what some outputs were made from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Output, Product, Request};
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::{Kind, first_bytes};
use crate::hash::Set;

/// The plan step keeps it from replacing what is not text. This keeps it from replacing source code.
pub fn request(path: &Path) -> Outcome<Request<'static>> {
    let old = path.is_file().then(|| first_bytes(path, 1 << 16).ok()).flatten().unwrap_or_default();
    let first_line = old.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if !old.is_empty() && !first_line.contains(&b':') && !first_line.ends_with(b" \\") {
        return Err(Failure::Usage(format!("{} is not a depfile, so it is not replaced", shown(path))));
    }
    Ok(Request { path: path.into(), product: Product::Of(Kind::Text), source: None })
}

/// `roots` are the inputs as they were named, and `files` all that was read.
pub fn write(depfile: &Output, targets: &[&Path], roots: &[PathBuf], files: &[&Path]) -> Outcome {
    let written = || targets.iter().copied().chain([depfile.path()]);
    let outputs: Set<FileId> = written().filter_map(FileId::of).collect();
    let lists = std::env::args_os().filter_map(|argument| Some(PathBuf::from(argument.to_str()?.strip_prefix('@')?)));
    let files = files.iter().map(PathBuf::from).chain(lists.filter(|list| list.is_file()));
    let files = files.filter(|file| !is_stream(file) && FileId::of(file).is_none_or(|id| !outputs.contains(&id)));
    let needs: BTreeSet<PathBuf> = files.chain(searched_folders(roots, written())).collect();

    let all_escaped = |paths: &mut dyn Iterator<Item = &Path>| paths.map(escaped).collect::<Outcome<Vec<Vec<u8>>>>();
    let (targets, needs) =
        (all_escaped(&mut targets.iter().copied())?, all_escaped(&mut needs.iter().map(|need| &**need))?);
    let mut text = [targets.join(&b" \\\n"[..]), b":".into()].concat();
    needs.iter().for_each(|need| text.extend(b" \\\n  ".iter().chain(need)));
    text.push(b'\n');
    // An empty rule for each input lets Make go on when that is deleted. With these signs, it would mean something else.
    for need in needs.iter().filter(|need| !need.iter().any(|byte| b"%=;".contains(byte))) {
        text.extend(need.iter().chain(b":\n"));
    }
    depfile.write(&text)
}

/// A folder's time changes when a file is added to it. Those that we write into would always look newer, so they are
/// left out.
fn searched_folders<'a>(roots: &[PathBuf], outputs: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let parents: BTreeSet<&Path> = outputs.filter_map(Path::parent).collect();
    let written: Set<FileId> =
        parents.into_iter().filter_map(|parent| FileId::of(&Path::new(".").join(parent))).collect();
    let walk =
        |root| WalkDir::new(root).follow_links(true).into_iter().filter_entry(|entry| entry.file_type().is_dir());
    let folders = roots.iter().flat_map(walk).flatten().map(walkdir::DirEntry::into_path);
    folders.filter(|folder| FileId::of(folder).is_some_and(|id| !written.contains(&id))).collect()
}

/// As GCC writes a name, which is what both programs read.
fn escaped(path: &Path) -> Outcome<Vec<u8>> {
    let (name, mut text) = (path.as_os_str().as_encoded_bytes(), Vec::new());
    for (at, &byte) in name.iter().enumerate() {
        match byte {
            b'\n' | b'\r' | b'\t' => return Err(Failure::of(path, "a depfile cannot hold this name")),
            b'\\' if cfg!(windows) => text.push(b'/'),
            b':' if cfg!(windows) => text.push(b':'),
            b' ' => {
                let backslashes = name[..at].iter().rev().take_while(|&&before| before == b'\\' && !cfg!(windows));
                text.extend(backslashes.chain(b"\\ "));
            }
            b'#' | b':' => text.extend([b'\\', byte]),
            b'$' => text.extend(b"$$"),
            _ => text.push(byte),
        }
    }
    Ok(text)
}
