//! Writing files so that a failure never leaves half of one, and deciding where they go.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::console::{self, About, Failure, Outcome, shown};
use super::inputs::{Input, is_stream};
use super::sources::Source;

const NOT_TO_A_TERMINAL: &str = "refusing to write binary data to a terminal: redirect it, or use -o";

/// Replaces the file at `path` in one step, creating its folder if need be. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_with(path, |output| output.write_all(bytes).about(path))
}

/// Text may go to a terminal.
pub fn write_text(path: &Path, text: &str) -> Outcome {
    if is_stream(path) { console::print(text) } else { write(path, text.as_bytes()) }
}

/// Like `write`, for what is made as it goes. If `fill` fails, the old file stays.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    if is_stream(path) {
        refuse_terminal()?;
        return fill(&mut console::Stdout);
    }
    let mut filled = Ok(());
    let replaced = replace(path, |file| {
        filled = fill(file);
        if filled.is_ok() { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
    });
    filled.and(replaced.about(path))
}

pub fn refuse_terminal() -> Outcome {
    if io::stdout().is_terminal() {
        return Err(Failure::usage(NOT_TO_A_TERMINAL));
    }
    Ok(())
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let (path, old) = match fs::symlink_metadata(path) {
        Ok(link) if link.is_symlink() => (link_target(path), fs::metadata(path).ok()),
        old => (path.to_owned(), old.ok()),
    };
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe, such as /dev/null, must not be renamed over.
        let mut device = File::create(path)?;
        return if device.is_terminal() { Err(io::Error::other(NOT_TO_A_TERMINAL)) } else { fill(&mut device) };
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    // `make_in` leaves the mode to the umask, as for any new file.
    let create =
        || tempfile::Builder::new().prefix(".spvmin-").suffix(".tmp").make_in(folder, |path| File::create_new(path));
    let mut temporary = match create() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => fs::create_dir_all(folder).and_then(|()| create()),
        created => created,
    }?;
    fill(temporary.as_file_mut())?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}

fn link_target(link: &Path) -> PathBuf {
    link.canonicalize().unwrap_or_else(|_| link.to_owned())
}

/// Whether a path can only mean a folder.
pub fn names_a_folder(path: &Path) -> bool {
    path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) || path.is_dir()
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    Binary,
    /// An array that compiles as C and as C++
    CHeader,
}

pub struct Job {
    pub source: Source,
    pub output: PathBuf,
    /// The array's name, if the output is a C header.
    pub identifier: Option<String>,
}

impl Job {
    pub fn new(source: Source, output: PathBuf) -> Self {
        Self { source, output, identifier: None }
    }
}

/// Drops jobs that are listed twice, and refuses a batch in which one job's output would destroy another's output or
/// input.
pub fn check_collisions(jobs: Vec<Job>) -> Outcome<Vec<Job>> {
    let converts = |job: &&Job| job.source.is_embedded();
    protect_inputs(
        jobs.iter().filter(converts).map(|job| &job.source.input),
        jobs.iter().filter(converts).map(|job| &job.output),
    )?;
    if jobs.len() < 2 {
        return Ok(jobs);
    }
    let mut places = Places::default();
    let sources: Vec<PathBuf> = jobs.iter().map(|job| places.of(&job.source.input.path)).collect();
    let readers: HashSet<&PathBuf> = sources.iter().collect();
    let mut writers: HashMap<PathBuf, usize> = HashMap::new();
    let mut is_repeat = vec![false; jobs.len()];
    for (index, job) in jobs.iter().enumerate() {
        let (input, output) = (&job.source.input.path, &job.output);
        let target = places.of_output(output);
        if target != sources[index] && readers.contains(&target) && !have_same_contents(input, &target) {
            let (input, output) = (shown(input), shown(output));
            return Err(Failure::Usage(format!(
                "the output for {input} would overwrite {output}, which is another input"
            )));
        }
        match writers.entry(target) {
            Entry::Vacant(entry) => _ = entry.insert(index),
            Entry::Occupied(first) if are_equal(&jobs[*first.get()].source, &job.source) => is_repeat[index] = true,
            Entry::Occupied(first) => {
                let (first, input, output) =
                    (shown(&jobs[*first.get()].source.input.path), shown(input), shown(output));
                return Err(Failure::Usage(format!("{first} and {input} would both be written to {output}")));
            }
        }
    }
    Ok(jobs.into_iter().zip(is_repeat).filter(|(_, is_repeat)| !is_repeat).map(|(job, _)| job).collect())
}

/// Refuses outputs that would replace an input.
pub fn protect_inputs<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Outcome {
    let existing: HashSet<PathBuf> = outputs.into_iter().filter_map(|output| output.canonicalize().ok()).collect();
    let is_replaced =
        |input: &&Input| !existing.is_empty() && input.path.canonicalize().is_ok_and(|path| existing.contains(&path));
    match inputs.into_iter().find(is_replaced) {
        Some(input) => Err(Failure::Usage(format!("the output would overwrite the input {}", shown(&input.path)))),
        None => Ok(()),
    }
}

fn are_equal(left: &Source, right: &Source) -> bool {
    let (mut left_bytes, mut right_bytes) = (Vec::new(), Vec::new());
    left.label() == right.label()
        || (left.read(&mut left_bytes).and(right.read(&mut right_bytes)).is_ok() && left_bytes == right_bytes)
}

fn have_same_contents(left: &Path, right: &Path) -> bool {
    left == right || matches!((fs::read(left), fs::read(right)), (Ok(left), Ok(right)) if left == right)
}

/// Gives every spelling of a file's path the same form, resolving each folder once.
#[derive(Default)]
struct Places {
    folders: HashMap<PathBuf, PathBuf>,
    /// Whether each output folder was empty, which spares asking about every file in it.
    is_empty: HashMap<PathBuf, bool>,
}

impl Places {
    fn of_output(&mut self, path: &Path) -> PathBuf {
        let folder = path.parent().unwrap_or(path);
        if !self.is_empty.contains_key(folder) {
            self.is_empty.insert(folder.to_owned(), folder.read_dir().is_ok_and(|mut files| files.next().is_none()));
        }
        if !self.is_empty[folder] && path.is_symlink() { link_target(path) } else { self.of(path) }
    }

    fn of(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return path.to_owned() };
        if !self.folders.contains_key(folder) {
            let here = Path::new(".").join(folder);
            let resolved = here.canonicalize().or_else(|_| std::path::absolute(&here)).unwrap_or(here);
            self.folders.insert(folder.to_owned(), resolved);
        }
        self.folders[folder].join(name)
    }
}
