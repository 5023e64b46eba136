//! Writing files so that a failure never leaves half of one, and deciding where they go.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::console::{self, About, Failure, Outcome, shown};
use super::inputs::{Input, is_stream};

/// Replaces the file or link at `path` in one step, creating its folder if need be. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    if is_stream(path) {
        refuse_terminal()?;
        return console::print(bytes);
    }
    replace(path, |file| file.write_all(bytes)).about(path)
}

pub fn refuse_terminal() -> Outcome {
    if io::stdout().is_terminal() {
        return Err(Failure::usage("refusing to write binary data to a terminal: redirect it, or use -o"));
    }
    Ok(())
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe, such as /dev/null, must not be renamed over.
        return fill(&mut File::create(path)?);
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

/// Whether a path can only mean a folder.
pub fn names_a_folder(path: &Path) -> bool {
    path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) || path.is_dir()
}

pub struct Job {
    pub input: Input,
    pub output: PathBuf,
}

impl Job {
    /// An input that is replaced through a link stays linked.
    pub fn write(&self, bytes: &[u8]) -> Outcome {
        if self.output == self.input.path && self.output.is_symlink() {
            return write(&self.output.canonicalize().about(&self.output)?, bytes);
        }
        write(&self.output, bytes)
    }
}

/// Drops jobs that are listed twice, and refuses a batch in which one job's output would destroy another's output or
/// input.
pub fn check_collisions(jobs: Vec<Job>) -> Outcome<Vec<Job>> {
    if jobs.len() < 2 {
        return Ok(jobs);
    }
    let mut places = Places::default();
    let sources: Vec<PathBuf> = jobs.iter().map(|job| places.of(&job.input.path)).collect();
    let readers: HashMap<&PathBuf, usize> = sources.iter().zip(0..).collect();
    let mut writers: HashMap<PathBuf, usize> = HashMap::new();
    let mut is_repeat = vec![false; jobs.len()];
    for (index, job) in jobs.iter().enumerate() {
        let (target, input, output) = (places.of(&job.output), &job.input.path, &job.output);
        if target != sources[index] && readers.contains_key(&target) {
            let (input, output) = (shown(input), shown(output));
            return Err(Failure::Usage(format!(
                "the output for {input} would overwrite {output}, which is another input"
            )));
        }
        match writers.entry(target) {
            Entry::Vacant(entry) => _ = entry.insert(index),
            Entry::Occupied(first) if have_same_contents(&jobs[*first.get()].input.path, input) => {
                is_repeat[index] = true
            }
            Entry::Occupied(first) => {
                let (first, input, output) = (shown(&jobs[*first.get()].input.path), shown(input), shown(output));
                return Err(Failure::Usage(format!("{first} and {input} would both be written to {output}")));
            }
        }
    }
    Ok(jobs.into_iter().zip(is_repeat).filter(|(_, is_repeat)| !is_repeat).map(|(job, _)| job).collect())
}

fn have_same_contents(left: &Path, right: &Path) -> bool {
    left == right || matches!((fs::read(left), fs::read(right)), (Ok(left), Ok(right)) if left == right)
}

/// Gives every spelling of a file's path the same form, resolving each folder once.
#[derive(Default)]
struct Places {
    folders: HashMap<PathBuf, PathBuf>,
}

impl Places {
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
