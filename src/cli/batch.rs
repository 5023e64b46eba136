//! Working through many files on all cores.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Shrinker;
use crate::cli::console::{self, Failure, Outcome};
use crate::cli::repeats::Repeats;
use crate::threads::map_in_order;

static THREADS: OnceLock<NonZeroUsize> = OnceLock::new();

pub fn use_threads(count: NonZeroUsize) {
    THREADS.get_or_init(|| count);
}

pub fn threads() -> NonZeroUsize {
    *THREADS.get_or_init(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN))
}

/// One thread's buffers.
#[derive(Default)]
pub struct Workspace {
    pub bytes: Vec<u8>,
    pub shrinker: Shrinker,
    pub repeats: Repeats,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    OnATerminal,
    Hidden,
}

/// The results are in the order of `items`, whatever the number of threads.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    progress: Progress,
    work: impl Fn(&mut Workspace, &T) -> R + Sync,
) -> Vec<R> {
    let bar = progress_bar(progress, items.len());
    let results = map_in_order(items, threads(), |workspace, item| {
        let result = work(workspace, item);
        if let Some(bar) = &bar {
            bar.inc(1);
        }
        result
    });
    if let Some(bar) = bar {
        bar.finish_and_clear();
    }
    results
}

fn progress_bar(progress: Progress, length: usize) -> Option<ProgressBar> {
    let is_wanted = progress == Progress::OnATerminal && length > 1 && !console::is_quiet();
    if !is_wanted || !std::io::stderr().is_terminal() {
        return None;
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    Some(ProgressBar::new(length as u64).with_style(style))
}

/// Reports failures as they are found, and remembers that there were some.
#[derive(Default)]
pub struct Failures {
    count: usize,
}

impl Failures {
    pub fn report(&mut self, failure: &Failure) {
        console::error(failure);
        self.count += 1;
    }

    /// Gives the value, or reports the failure.
    pub fn note<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(failure) => {
                self.report(&failure);
                None
            }
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// What to add to a summary line.
    pub fn suffix(&self) -> String {
        if self.count == 0 {
            String::new()
        } else {
            format!("; {} failed", self.count)
        }
    }

    pub fn outcome(&self) -> Outcome {
        if self.count == 0 {
            Ok(())
        } else {
            Err(Failure::Reported)
        }
    }
}
