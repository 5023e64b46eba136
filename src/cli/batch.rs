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
    let bar = (progress == Progress::OnATerminal
        && items.len() > 1
        && !console::is_quiet()
        && std::io::stderr().is_terminal())
    .then(|| {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}");
        ProgressBar::new(items.len() as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    });
    let results = map_in_order(items, threads(), |workspace, item| {
        let result = work(workspace, item);
        bar.iter().for_each(|bar| bar.inc(1));
        result
    });
    bar.iter().for_each(ProgressBar::finish_and_clear);
    results
}

/// Reports failures as they are found, and remembers that there were some.
#[derive(Default)]
pub struct Failures(usize);

impl Failures {
    pub fn note<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        self.0 += usize::from(outcome.is_err());
        outcome.inspect_err(console::error).ok()
    }

    pub fn count(&self) -> usize {
        self.0
    }

    /// What to add to a summary line.
    pub fn suffix(&self) -> String {
        if self.0 == 0 {
            String::new()
        } else {
            format!("; {} failed", self.0)
        }
    }

    pub fn outcome(&self) -> Outcome {
        if self.0 == 0 {
            Ok(())
        } else {
            Err(Failure::Reported)
        }
    }
}
