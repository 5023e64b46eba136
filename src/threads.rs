//! Spreading work over threads without letting their timing reach the result.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Applies `work` to each item, and returns the results in the order of the items.
///
/// Each thread has a `State` of its own. The caller is one of the threads, and the only one if no
/// other can start.
pub fn map_in_order<T: Sync, State: Default, R: Send>(
    items: &[T],
    threads: NonZeroUsize,
    work: impl Fn(&mut State, &T) -> R + Sync,
) -> Vec<R> {
    let next_index = AtomicUsize::new(0);
    let worker = || work_through(items, &next_index, &work);
    let thread_count = threads.get().min(items.len());

    let mut results = thread::scope(|scope| {
        let mut handles = Vec::new();
        for _ in 1..thread_count {
            match thread::Builder::new().spawn_scoped(scope, worker) {
                Ok(handle) => handles.push(handle),
                Err(_) => break,
            }
        }

        let mut results = worker();
        for handle in handles {
            match handle.join() {
                Ok(more) => results.extend(more),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        results
    });

    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Claims one item after another until none is left. Each result comes with its item's index.
fn work_through<T, State: Default, R>(
    items: &[T],
    next_index: &AtomicUsize,
    work: impl Fn(&mut State, &T) -> R,
) -> Vec<(usize, R)> {
    let mut state = State::default();
    let mut results = Vec::new();
    loop {
        let index = next_index.fetch_add(1, Ordering::Relaxed);
        let Some(item) = items.get(index) else {
            return results;
        };
        results.push((index, work(&mut state, item)));
    }
}
