//! Making sure that no output is in the way of another, or of an input.

use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cli::commands::job::Job;
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::Input;
use crate::cli::input::sources::{Kind, Source};
use crate::cli::output::atomic::link_target;
use crate::hash::{Map, Set};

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
    let sources: Vec<OsString> = jobs.iter().map(|job| places.resolve(&job.source.input.path).0).collect();
    let readers: Set<&OsString> = sources.iter().collect();
    let mut writers: Map<OsString, usize> = Map::with_capacity_and_hasher(jobs.len(), Default::default());
    let (mut is_repeat, mut is_new) = (vec![false; jobs.len()], vec![false; jobs.len()]);
    for (index, job) in jobs.iter().enumerate() {
        let (input, output) = (&job.source.input.path, &job.output);
        let target;
        (target, is_new[index]) = places.of_output(output);
        let file = |path: &Path| Source::file(Input::file(path), Kind::Module);
        if target != sources[index] && readers.contains(&target) && !are_equal(&file(input), &file(target.as_ref())) {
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
    let jobs = jobs.into_iter().zip(is_new).map(|(job, is_new)| Job { is_new, ..job });
    Ok(jobs.zip(is_repeat).filter(|(_, is_repeat)| !is_repeat).map(|(job, _)| job).collect())
}

/// Refuses outputs that would replace an input.
pub fn protect_inputs<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Outcome {
    let existing: Set<PathBuf> = outputs.into_iter().filter_map(|output| output.canonicalize().ok()).collect();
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

/// Gives every spelling of a file's path the same form, resolving each folder once.
/// The results are strings because those hash much faster than paths.
#[derive(Default)]
struct Places(Map<OsString, Folder>);

struct Folder {
    resolved: PathBuf,
    /// Spares asking whether each output in it is a link.
    is_empty: bool,
}

impl Places {
    /// Like `resolve`, but follows a link, as writing does.
    fn of_output(&mut self, path: &Path) -> (OsString, bool) {
        let (place, is_new) = self.resolve(path);
        let target = (!is_new && path.is_symlink()).then(|| link_target(path).ok()).flatten();
        (target.map_or(place, PathBuf::into_os_string), is_new)
    }

    /// Also says whether the file is known not to exist.
    fn resolve(&mut self, path: &Path) -> (OsString, bool) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return (path.into(), false) };
        let folder = self.0.entry(folder.into()).or_insert_with(|| {
            let here = Path::new(".").join(folder);
            let is_empty = here.read_dir().is_ok_and(|mut files| files.next().is_none());
            Folder { is_empty, resolved: here.canonicalize().or_else(|_| std::path::absolute(&here)).unwrap_or(here) }
        });
        (folder.resolved.join(name).into(), folder.is_empty)
    }
}
