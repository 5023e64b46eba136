//! Spreading work over threads without letting their timing reach the result.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Each thread has a `State` of its own. The caller is one of the threads, and the only one if no other can start.
pub fn map_in_order<T: Sync, State: Default, R: Send>(
    items: &[T],
    threads: NonZeroUsize,
    work: impl Fn(&mut State, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work_through = || {
        let mut state = State::default();
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns
            .map_while(|index| Some((index, work(&mut state, items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let start = |_| {
            std::thread::Builder::new()
                .spawn_scoped(scope, work_through)
                .ok()
        };
        let helpers: Vec<_> = (1..threads.get().min(items.len()))
            .map_while(start)
            .collect();
        let mut results = work_through();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
