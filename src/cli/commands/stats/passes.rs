//! `stats --passes`: what each step of shrinking saves, and what it costs.

use std::cmp::Reverse;

use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Outcome, count, grouped};
use crate::cli::input::sources::Source;
use crate::cli::json::{StepTrace, Trace};
use crate::{Options, Shrinker};

/// Shrinks the modules one after another, so that no two compete for a core.
pub fn trace(sources: &[Source], failures: &mut Failures) -> Trace {
    let mut shrinker = Shrinker::tracing();
    let mut bytes = Vec::new();
    let mut trace = Trace::default();
    for source in sources {
        let outcome = shrink(&mut shrinker, source, &mut bytes);
        if let Some(shrunk_size) = failures.note(outcome) {
            trace.modules += 1;
            trace.size_before += bytes.len() as u64;
            trace.size_after += shrunk_size;
        }
    }

    let mut tallies = shrinker.trace().tallies().to_vec();
    tallies.sort_by_key(|(_, tally)| Reverse(tally.time));
    for (name, tally) in tallies {
        trace.steps.push(StepTrace {
            name,
            runs: tally.runs,
            idle_runs: tally.idle_runs,
            words_saved: tally.words_saved,
            seconds: tally.time.as_secs_f64(),
        });
    }
    trace
}

/// Leaves the module in `bytes`, and returns the size of the shrunk one.
fn shrink(shrinker: &mut Shrinker, source: &Source, bytes: &mut Vec<u8>) -> Outcome<u64> {
    let label = source.label();
    source.read(bytes)?;
    let shrunk = shrinker
        .shrink_bytes(bytes, &Options::default())
        .about(&label)?;
    console::warn_about(&label, &shrunk.warnings);
    Ok(size_of_val(&shrunk.words[..]) as u64)
}

pub fn render(trace: &Trace) -> String {
    let mut text = format!(
        "{}, {} bytes, shrunk to {}\n\n",
        count(trace.modules, "module"),
        grouped(trace.size_before),
        grouped(trace.size_after),
    );
    text += &line(["runs", "idle", "words saved", "ms", "time", "step"]);

    let total = total(&trace.steps);
    for step in trace.steps.iter().chain([&total]) {
        let sign = if step.words_saved < 0 { "-" } else { "" };
        let percent = 100.0 * step.seconds / total.seconds.max(f64::MIN_POSITIVE);
        text += &line([
            &grouped(step.runs),
            &grouped(step.idle_runs),
            &format!("{sign}{}", grouped(step.words_saved.unsigned_abs())),
            &format!("{:.2}", 1000.0 * step.seconds),
            &format!("{percent:.1}%"),
            step.name,
        ]);
    }
    text
}

fn line([runs, idle_runs, words_saved, time, share, name]: [&str; 6]) -> String {
    format!("{runs:>10} {idle_runs:>10} {words_saved:>13} {time:>10} {share:>7}  {name}\n")
}

fn total(steps: &[StepTrace]) -> StepTrace {
    StepTrace {
        name: "total",
        runs: steps.iter().map(|step| step.runs).sum(),
        idle_runs: steps.iter().map(|step| step.idle_runs).sum(),
        words_saved: steps.iter().map(|step| step.words_saved).sum(),
        seconds: steps.iter().map(|step| step.seconds).sum(),
    }
}
