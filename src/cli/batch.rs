//! Working through many files on all cores.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use super::console::{self, Failure, Outcome};
use crate::Shrinker;

pub fn use_threads(count: Option<NonZeroUsize>) -> Outcome {
    let Some(count) = count else { return Ok(()) };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.get());
    pool.build_global().map_err(|cause| Failure::Work(format!("cannot start {count} threads: {cause}")))
}

/// One thread's buffers.
#[derive(Default)]
pub struct Workspace {
    pub bytes: Vec<u8>,
    pub shrinker: Shrinker,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    OnATerminal,
    Hidden,
}

/// The results are in the order of `items`, whatever the number of threads.
pub fn map<T: Sync, R: Send>(items: &[T], progress: Progress, work: impl Fn(&mut Workspace, &T) -> R + Sync) -> Vec<R> {
    if let [only] = items {
        return vec![work(&mut Workspace::default(), only)];
    }
    let bar = (progress == Progress::OnATerminal && std::io::stderr().is_terminal()).then(|| {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}");
        ProgressBar::new(items.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    });
    // Each thread takes the next item, so that it keeps one workspace throughout.
    let next = AtomicUsize::new(0);
    let work_through = || {
        let (mut workspace, mut done) = (Workspace::default(), Vec::new());
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in turns.take_while(|&index| index < items.len()) {
            done.push((index, work(&mut workspace, &items[index])));
            bar.iter().for_each(|bar| bar.inc(1));
        }
        done
    };
    let mut results: Vec<(usize, R)> = rayon::broadcast(|_| work_through()).into_iter().flatten().collect();
    results.sort_unstable_by_key(|result| result.0);
    bar.iter().for_each(ProgressBar::finish_and_clear);
    results.into_iter().map(|result| result.1).collect()
}

/// Reports failures as they are found, and remembers that there were some.
#[derive(Default)]
pub struct Failures(usize);

impl Failures {
    pub fn note<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        self.0 += usize::from(outcome.is_err());
        outcome.inspect_err(console::error).ok()
    }

    /// What to add to a summary line.
    pub fn suffix(&self) -> String {
        if self.0 == 0 { String::new() } else { format!("; {} failed", self.0) }
    }

    pub fn outcome(&self) -> Outcome {
        if self.0 == 0 { Ok(()) } else { Err(Failure::Reported) }
    }
}
