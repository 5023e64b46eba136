//! What each step has done, over all the modules of a `Shrinker`.

use std::time::{Duration, Instant};

use crate::spirv::Module;

/// The work of one step. A step on functions has a run for each function that it visits.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub runs: u64,
    /// The runs that changed nothing.
    pub idle_runs: u64,
    /// Negative for a step that has added words.
    pub words_saved: i64,
    pub time: Duration,
}

/// Each run is charged with all that has happened since the one before, so the tallies add up to
/// the whole. The default trace is off, and never reads the clock.
#[derive(Default)]
pub struct Trace {
    last: Option<Lap>,
    tallies: Vec<(&'static str, Tally)>,
}

#[derive(Clone, Copy)]
struct Lap {
    end: Instant,
    words: usize,
}

impl Lap {
    fn ending_now(words: usize) -> Self {
        Self {
            end: Instant::now(),
            words,
        }
    }
}

impl Trace {
    #[cfg(feature = "cli")]
    pub fn switched_on() -> Self {
        Self {
            last: Some(Lap::ending_now(0)),
            tallies: Vec::new(),
        }
    }

    /// The steps that have run, by name.
    #[cfg(feature = "cli")]
    pub fn tallies(&self) -> &[(&'static str, Tally)] {
        &self.tallies
    }

    pub fn start_module(&mut self, input: &[u32]) {
        if let Some(last) = &mut self.last {
            *last = Lap::ending_now(input.len());
        }
    }

    /// Records a run of `step` that has just ended.
    #[inline]
    pub fn record(&mut self, step: &'static str, module: &Module, is_idle: bool) {
        self.record_size(step, module.size(), is_idle);
    }

    /// Like `record`, after a step that `Module::size` does not follow.
    #[inline]
    pub fn record_size(&mut self, step: &'static str, words: usize, is_idle: bool) {
        let Some(last) = self.last else {
            return;
        };
        let lap = Lap::ending_now(words);
        self.last = Some(lap);

        let tally = self.tally_of(step);
        tally.runs += 1;
        tally.idle_runs += u64::from(is_idle);
        tally.words_saved += last.words as i64 - lap.words as i64;
        tally.time += lap.end - last.end;
    }

    fn tally_of(&mut self, step: &'static str) -> &mut Tally {
        let known = self.tallies.iter().position(|&(name, _)| name == step);
        let index = known.unwrap_or(self.tallies.len());
        if known.is_none() {
            self.tallies.push((step, Tally::default()));
        }
        &mut self.tallies[index].1
    }
}
