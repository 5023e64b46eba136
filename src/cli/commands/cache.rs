//! `spvmin cache`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::cache::{Cache, Options};
use crate::cli::console::{self, Failure, Outcome, count, grouped, shown, size_change};
use crate::cli::input::cache::open_for_reading;
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::FileId;
use crate::cli::input::wildcards;
use crate::cli::json::{self, Compaction};

const EXAMPLES: &str = "Examples:
  spvmin cache compact shaders.spvcache
  spvmin cache merge testers/*.spvcache -o base.spvcache";

/// Compact or merge the caches that programs fill at run time
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct CacheCommand {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Compact(Compact),
    Merge(Merge),
}

/// Make a cache as small as it can be, and drop what is damaged or has an older tag
#[derive(clap::Args)]
#[command(before_help = "Example:\n  spvmin cache compact shaders.spvcache")]
struct Compact {
    #[arg(value_name = "CACHE")]
    cache: PathBuf,
}

/// Add the entries of several caches to another, and compact that
#[derive(clap::Args)]
#[command(before_help = "Example:\n  spvmin cache merge testers/*.spvcache -o base.spvcache")]
struct Merge {
    /// Where these have different values for a key, the last one wins
    #[arg(value_name = "CACHE", required = true)]
    inputs: Vec<PathBuf>,
    /// The cache to create, or to add to
    #[arg(short, long, value_name = "CACHE")]
    output: PathBuf,
    /// Take only the entries with this version tag [default: the inputs' own, if they agree]
    #[arg(long)]
    tag: Option<String>,
}

impl CacheCommand {
    pub fn expand_wildcards(&mut self) -> Outcome {
        match &mut self.action {
            Action::Compact(command) => wildcards::expand_one(&mut command.cache),
            Action::Merge(command) => wildcards::expand(&mut command.inputs),
        }
    }

    pub fn run(self) -> Outcome {
        match self.action {
            Action::Compact(command) => command.run(),
            Action::Merge(command) => command.run(),
        }
    }
}

impl Compact {
    fn run(self) -> Outcome {
        // Opening for writing would create a cache where the path has a typing error.
        let stored = Options::default().with_stored_tag();
        open_for_reading(&self.cache, stored.clone())?;
        let cache = Cache::open(&self.cache, &stored.with_automatic_compaction(false))?;
        let before = cache.statistics()?;
        cache.compact()?;
        let after = cache.statistics()?;
        warn_of_damage(&self.cache, &cache);
        json::set_results(&Compaction {
            entries: after.entries,
            size_before: before.bytes,
            size_after: after.bytes,
            damaged: cache.damaged(),
        });
        let keys = count(after.entries as usize, "key");
        let sizes = size_change(before.bytes, after.bytes);
        console::summary(format_args!("compacted {keys}: {sizes}"));
        Ok(cache.close()?)
    }
}

impl Merge {
    fn run(self) -> Outcome {
        if is_stream(&self.output) {
            let cause = "a cache is a folder, so it cannot go to standard output";
            return Err(Failure::usage(cause));
        }
        let options = self.options_with_common_tag()?;
        let output = Cache::open(
            &self.output,
            &options.clone().with_automatic_compaction(false),
        )?;
        let mut results = Compaction {
            size_before: output.statistics()?.bytes,
            ..Compaction::default()
        };
        self.copy_inputs(&options, &output, &mut results)?;
        output.compact()?;
        warn_of_damage(&self.output, &output);

        let statistics = output.statistics()?;
        results.entries = statistics.entries;
        results.size_after = statistics.bytes;
        results.damaged += output.damaged();
        json::set_results(&results);

        let caches = count(self.inputs.len(), "cache");
        let keys = count(statistics.entries as usize, "key");
        let bytes = grouped(statistics.bytes);
        console::summary(format_args!("merged {caches}: {keys} in {bytes} bytes"));
        Ok(output.close()?)
    }

    /// Adds each input's size and damage to `results`.
    fn copy_inputs(&self, options: &Options, output: &Cache, results: &mut Compaction) -> Outcome {
        let output_id = FileId::of(&self.output);
        let is_output = |path: &PathBuf| FileId::of(path) == output_id;
        // Where the output is an input too, its values win over those of the inputs before it.
        let output_position = self.inputs.iter().rposition(is_output);
        let mut kept_keys = HashSet::new();
        if output_position.is_some() {
            kept_keys.extend(output.keys()?);
        }
        for (position, path) in self.inputs.iter().enumerate() {
            if Some(position) == output_position {
                kept_keys.clear();
            }
            if !is_output(path) {
                let input = open_for_reading(path, options.clone())?;
                copy_entries(path, &input, output, &kept_keys)?;
                results.size_before += input.statistics()?.bytes;
                results.damaged += input.damaged();
            }
        }
        Ok(())
    }

    /// Checks every input before anything is written. The output's entries must have the tag too,
    /// since compacting it would delete any others.
    fn options_with_common_tag(&self) -> Outcome<Options> {
        let requested = match &self.tag {
            Some(tag) => Options::default().with_tag(tag),
            None => Options::default().with_stored_tag(),
        };
        let mut common_tag = None;
        for path in &self.inputs {
            let input = open_for_reading(path, requested.clone())?;
            let tags = input.stored_tags()?;
            if tags.is_empty() {
                continue;
            }
            if !tags.contains(&input.tag()) {
                console::warn_of_loss(format_args!(
                    "{}: has another tag, and is left out",
                    shown(path)
                ));
            } else if *common_tag.get_or_insert(input.tag()) != input.tag() {
                let cause =
                    "has another version tag than the caches before it; choose one with --tag";
                return Err(Failure::of(path, cause));
            }
        }
        let Some(tag) = common_tag else {
            return Err(Failure::Work(
                "no input: none of these caches has entries to take".into(),
            ));
        };
        let options = Options::default().with_hashed_tag(tag);
        self.check_tag_of_output(&options)?;
        Ok(options)
    }

    fn check_tag_of_output(&self, options: &Options) -> Outcome {
        if !crate::cache::is_cache(&self.output) {
            return Ok(());
        }
        let output = open_for_reading(&self.output, options.clone())?;
        if output.stored_tags()?.iter().any(|&tag| tag != output.tag()) {
            let cause = "has entries with another version tag, which merging would delete";
            return Err(Failure::of(&self.output, cause));
        }
        Ok(())
    }
}

/// The output's values for `kept_keys` stay.
fn copy_entries(
    path: &Path,
    input: &Cache,
    output: &Cache,
    kept_keys: &HashSet<Vec<u8>>,
) -> Outcome {
    let mut replaced = 0;
    let mut overruled = 0;
    for key in input.keys()? {
        let Some(value) = input.get(&key)? else {
            continue;
        };
        match output.get(&key)? {
            Some(present) if present == value => continue,
            Some(_) if kept_keys.contains(&key) => {
                overruled += 1;
                continue;
            }
            Some(_) => replaced += 1,
            None => {}
        }
        output.put(&key, &value)?;
    }
    if replaced > 0 {
        let keys = count(replaced, "key");
        console::warn_of_loss(format_args!(
            "{}: replaces the earlier values of {keys}",
            shown(path)
        ));
    }
    if overruled > 0 {
        let keys = count(overruled, "key");
        console::warn_of_loss(format_args!(
            "{}: a later input replaces the values of {keys}",
            shown(path)
        ));
    }
    warn_of_damage(path, input);
    Ok(())
}

fn warn_of_damage(path: &Path, cache: &Cache) {
    if cache.damaged() > 0 {
        let keys = count(cache.damaged() as usize, "key");
        console::warn_of_loss(format_args!(
            "{}: damage has cost at least {keys}",
            shown(path)
        ));
    }
}
