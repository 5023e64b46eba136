//! Finding and reading the files that a command works on.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::batch::Failures;
use super::console::{About, Failure, Outcome, shown, warn};

/// Enough to tell a file's kind.
pub const START_BYTES: usize = 16;
pub const CHANGED: &str = "the file changed while it was being read";

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// Its path within the folder where it was found, or else its file name.
    pub name: PathBuf,
}

/// `-` stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl Input {
    pub fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), name: path.file_name().map_or(path, Path::new).to_owned() }
    }

    /// How messages refer to it.
    pub fn label(&self) -> &Path {
        if is_stream(&self.path) { Path::new("standard input") } else { &self.path }
    }

    /// Replaces `bytes` with the contents, unless there are more than `most`.
    pub fn read(&self, bytes: &mut Vec<u8>, most: usize) -> Outcome {
        self.read_by_start(bytes, |_| most)
    }

    /// Like `read`. For a pipe, the first `START_BYTES` decide the limit, and for a file none do.
    pub fn read_by_start(&self, bytes: &mut Vec<u8>, most: impl Fn(&[u8]) -> usize) -> Outcome {
        if !is_stream(&self.path) {
            File::open(&self.path).and_then(|file| read_file(file, bytes, most)).about(self.label())
        } else if io::stdin().is_terminal() {
            Err(Failure::usage("no input: name files or folders, or pipe a module in"))
        } else {
            read_stream(io::stdin().lock(), bytes, most).about(self.label())
        }
    }
}

fn within_limit(size: u64, most: usize) -> io::Result<usize> {
    let fitting = usize::try_from(size).ok().filter(|&size| size <= most);
    fitting.ok_or_else(|| io::Error::other(format!("larger than the limit of {} MiB", most >> 20)))
}

fn read_file(mut file: File, bytes: &mut Vec<u8>, most: impl Fn(&[u8]) -> usize) -> io::Result<()> {
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return read_stream(file, bytes, most);
    }
    // One read, where `read_to_end` would feel its way with several.
    let size = within_limit(metadata.len(), most(&[]))?;
    bytes.try_reserve(size.saturating_sub(bytes.len()))?;
    bytes.resize(size, 0);
    file.read_exact(bytes).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other(CHANGED),
        _ => cause,
    })
}

fn read_stream(mut stream: impl Read, bytes: &mut Vec<u8>, most: impl Fn(&[u8]) -> usize) -> io::Result<()> {
    bytes.clear();
    stream.by_ref().take(START_BYTES as u64).read_to_end(bytes)?;
    let most = most(bytes);
    let mut piece = [0; 1 << 16];
    // Not `read_to_end`, which would double the buffer once more for the byte that is too many.
    loop {
        let size = match stream.read(&mut piece) {
            Ok(0) => return Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            read => read?,
        };
        let total = within_limit((bytes.len() + size) as u64, most)?;
        bytes.try_reserve_exact(total.next_power_of_two().min(most) - bytes.len())?;
        bytes.extend_from_slice(&piece[..size]);
    }
}

#[derive(clap::Args)]
pub struct Search {
    /// Which files a folder search takes, by name or by path within the folder [default: *.spv]
    #[arg(long, value_name = "GLOB")]
    include: Vec<glob::Pattern>,
}

impl Search {
    /// The files named in `paths`, and the included files below the folders there, in name order. A folder `skip` within
    /// one of those is left out, so that a second run does not take the first one's output for input.
    pub fn find(&self, paths: &[PathBuf], skip: Option<&Path>, failures: &mut Failures) -> Vec<Input> {
        let skip = skip.and_then(|folder| folder.canonicalize().ok());
        let mut inputs = Vec::new();
        for root in paths {
            if !root.is_dir() {
                inputs.push(Input::file(root));
                continue;
            }
            let found_before = inputs.len();
            let is_skipped = |entry: &walkdir::DirEntry| {
                skip.is_some()
                    && entry.depth() > 0
                    && entry.file_type().is_dir()
                    && entry.path().canonicalize().ok() == skip
            };
            for entry in
                WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|e| !is_skipped(e))
            {
                match entry {
                    Ok(entry) if !entry.file_type().is_dir() && self.takes(root, entry.path()) => {
                        let name = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
                        inputs.push(Input { path: entry.into_path(), name });
                    }
                    Ok(_) => {}
                    Err(cause) => _ = failures.note::<()>(self.walk_failure(root, &cause).map_or(Ok(()), Err)),
                }
            }
            if inputs.len() == found_before {
                warn(format_args!("{}: holds no files that the search includes", shown(root)));
            }
        }
        inputs
    }

    fn takes(&self, root: &Path, path: &Path) -> bool {
        if self.include.is_empty() {
            return path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
        }
        let names = [path.strip_prefix(root).unwrap_or(path).as_os_str(), path.file_name().unwrap_or_default()];
        self.include.iter().any(|pattern| names.iter().any(|name| pattern.matches(&name.to_string_lossy())))
    }

    /// None for a link that loses no module: one back to a folder being searched, or a broken one to some other file.
    fn walk_failure(&self, root: &Path, cause: &walkdir::Error) -> Option<Failure> {
        let path = cause.path().unwrap_or(root);
        let Some(cause) = cause.io_error() else {
            warn(format_args!("{}: skipped a symbolic link that loops", shown(path)));
            return None;
        };
        (self.takes(root, path) || !path.is_symlink()).then(|| Failure::of(path, cause))
    }
}
