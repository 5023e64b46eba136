//! `run --bisect`: finds the modules, and then the passes, that make a program fail.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::launcher::{Launcher, Shrinking};
use super::log::{Log, ModuleName, Verdict};
use super::search::{needed_to_avoid, needed_to_fail};
use super::{prepare_folder, summary};
use crate::cli::console::{self, About, Failure, Outcome, count, shown};
use crate::cli::input::kind::Kind;
use crate::cli::json::{self, SavedModule};
use crate::cli::output::{Product, plan_one};
use crate::cli::trial::Trials;
use crate::{Ids, Options, Pass, Passes, shrink_bytes};

/// How often a verdict that the search rests on has to come out the same.
const REPEATS: usize = 3;
/// Without `--timeout`, a run may take this many times as long as a plain one, and the margin more.
const TIMEOUT_FACTOR: u32 = 10;
const TIMEOUT_MARGIN: Duration = Duration::from_secs(10);

const UNSTEADY: &str = "the command is unsteady: with the same shaders, it sometimes fails and \
                        sometimes passes";

pub struct Settings<'a> {
    pub options: Options,
    pub record: Option<PathBuf>,
    pub output: &'a Path,
    pub timeout: Option<Duration>,
}

struct Bisection<'a> {
    launcher: &'a Launcher<'a>,
    options: Options,
    record: PathBuf,
    trials: Trials,
    results: json::Bisection,
    has_timed_out: bool,
    /// Every module so far. A run that fails may stop early, or go another way.
    seen: BTreeSet<ModuleName>,
    last_log: Log,
}

/// A module that has to be shrunk for the program to fail.
struct Culprit {
    name: ModuleName,
    bytes: Vec<u8>,
}

pub fn bisect(launcher: &Launcher<'_>, settings: Settings<'_>) -> Outcome {
    let mut bisection = Bisection {
        launcher,
        options: settings.options,
        record: settings.record.unwrap_or(launcher.scratch_path("record")),
        trials: Trials::new(settings.timeout.unwrap_or(Duration::MAX))?,
        results: json::Bisection::default(),
        has_timed_out: false,
        seen: BTreeSet::new(),
        last_log: Log::default(),
    };
    let outcome = bisection.search(settings.output, settings.timeout.is_none());
    json::set_results(&bisection.results);
    outcome
}

/// Prints a finding as soon as it is made, unless JSON is to follow.
fn print_finding(text: &str) -> Outcome {
    if json::is_wanted() {
        return Ok(());
    }
    console::print(text)
}

/// Running the program.
impl Bisection<'_> {
    fn command_fails(&mut self, command: Command) -> Outcome<bool> {
        let start = Instant::now();
        let succeeds = self.trials.succeeds(command)?;
        if self.trials.is_interrupted() {
            return Err(Failure::Work("interrupted".into()));
        }
        self.results.runs += 1;

        // A run can be slow only because the driver's cache lacks the shrunk shaders.
        let timeout = self.trials.timeout;
        if !succeeds && start.elapsed() >= timeout && !self.has_timed_out {
            self.has_timed_out = true;
            console::warn_of_loss(format_args!(
                "a run was ended after {timeout:.1?}, and counts as failed. If it is only slow, \
                 raise --timeout"
            ));
        }
        Ok(!succeeds)
    }

    fn fails(&mut self, shrinking: Shrinking<'_>) -> Outcome<bool> {
        let command = self.launcher.command(shrinking, Some(&self.record))?;
        let fails = self.command_fails(command)?;
        self.last_log = self.launcher.read_log()?;
        if let Some(problem) = self.last_log.problems.first() {
            return Err(Failure::Work(console::printable(problem)));
        }
        self.seen.extend(self.last_log.modules.keys().cloned());
        Ok(fails)
    }

    /// Like `fails`, for a verdict that has to repeat.
    fn always_fails(&mut self, shrinking: Shrinking<'_>) -> Outcome<bool> {
        self.steadily(|this| this.fails(shrinking))
    }

    fn steadily(&mut self, fails: impl Fn(&mut Self) -> Outcome<bool>) -> Outcome<bool> {
        let first = fails(self)?;
        for _ in 1..REPEATS {
            if fails(self)? != first {
                return Err(Failure::Work(UNSTEADY.into()));
            }
        }
        Ok(first)
    }
}

/// The steps of the search.
impl Bisection<'_> {
    fn search(&mut self, output: &Path, sets_timeout: bool) -> Outcome {
        self.check_plain(sets_timeout)?;
        self.check_shrunk()?;

        prepare_folder(output)?;
        let culprits = self.find_modules()?;
        for culprit in &culprits {
            let saved = culprit.save(&self.options, output)?;
            self.results.modules.push(saved);
        }
        self.find_remedy(&culprits)?;
        let runs = count(self.results.runs, "run");
        console::summary(format_args!("bisected in {runs}"));
        Ok(())
    }

    fn check_plain(&mut self, sets_timeout: bool) -> Outcome {
        console::summary("checking that the command passes without shrinking");
        let start = Instant::now();
        if !self.always_fails(Shrinking::Nothing)? {
            if sets_timeout {
                let one_run = start.elapsed() / REPEATS as u32;
                self.trials.timeout = TIMEOUT_FACTOR * one_run + TIMEOUT_MARGIN;
            }
            return Ok(());
        }

        let fails_without_layer =
            self.steadily(|this| this.command_fails(this.launcher.command_without_layer()))?;
        let message = if fails_without_layer {
            "the command fails either way: it does not exit with 0 without shrinking"
        } else {
            "the command fails with spvmin's layer even if that shrinks nothing, and passes \
             without it: either it minds the loader's warning that a layer is added, or the layer \
             is at fault"
        };
        Err(Failure::Work(message.into()))
    }

    fn check_shrunk(&mut self) -> Outcome {
        console::summary("checking that it fails with shrinking");
        let options = self.options.clone();
        let fails = self.always_fails(Shrinking::All(&options))?;
        if self.seen.is_empty() {
            console::warn_of_loss(summary::why_no_module(&self.last_log));
        }
        if !fails {
            let failed = summary::warn_of(&self.last_log, Verdict::Failed, "went on unchanged");
            let modules = count(self.last_log.modules.len() - failed, "module");
            let message = format!("the command passes either way, with {modules} shrunk");
            return Err(Failure::Work(message));
        }
        if self.seen.is_empty() {
            return Err(Failure::Work(UNSTEADY.into()));
        }
        Ok(())
    }

    fn find_modules(&mut self) -> Outcome<Vec<Culprit>> {
        let options = self.options.clone();
        let suspects: Vec<ModuleName> = self.seen.iter().cloned().collect();
        console::summary(format_args!(
            "searching {}",
            count(suspects.len(), "module")
        ));
        let names = needed_to_fail(&suspects, |names| {
            self.fails(Shrinking::Only(names, &options))
        })?;

        if !self.always_fails(Shrinking::Only(&names, &options))? {
            if self.seen.len() > suspects.len() {
                let message = "the command is unsteady: it makes other shaders from run to run";
                return Err(Failure::Work(message.into()));
            }
            return Err(Failure::Work(UNSTEADY.into()));
        }
        // A command that has begun to fail whatever is shrunk would have led to any module.
        if self.fails(Shrinking::Nothing)? {
            return Err(Failure::Work(UNSTEADY.into()));
        }
        names.into_iter().map(|name| self.read(name)).collect()
    }

    fn read(&self, name: ModuleName) -> Outcome<Culprit> {
        let path = self.record.join(format!("{name}.spv"));
        let bytes = std::fs::read(&path).about(&path)?;
        Ok(Culprit { name, bytes })
    }

    /// Prints the flags that avoid the failure.
    fn find_remedy(&mut self, culprits: &[Culprit]) -> Outcome {
        console::summary("searching the passes");
        let Some((flags, options)) = self.find_flags(culprits)? else {
            return print_finding(
                "No pass is at fault: it fails even with none, and with the ids kept. That leaves \
                 --specialize and --entry, if you gave them.\n",
            );
        };

        let names: Vec<ModuleName> = culprits.iter().map(|one| one.name.clone()).collect();
        if self.always_fails(Shrinking::Only(&names, &options))? {
            return Err(Failure::Work(UNSTEADY.into()));
        }
        print_finding(&format!("avoid it with: {flags}\n"))?;
        self.results.flags = Some(flags);
        if self.fails(Shrinking::All(&options))? {
            self.results.another_module_fails = true;
            print_finding("Another module fails even then. Add those flags, and bisect again.\n")?;
        }
        Ok(())
    }

    /// The flags to add, and the options that they give.
    fn find_flags(&mut self, culprits: &[Culprit]) -> Outcome<Option<(String, Options)>> {
        let mut verdicts = Verdicts::new();
        let mut options = self.options.clone();
        let mut flags = Vec::new();

        let without_passes = |options: &Options| options.clone().with_passes(Passes::none());
        if self.fails_with(culprits, &without_passes(&options), &mut verdicts)? {
            options.ids = Ids::Keep;
            flags.push("--ids keep".to_owned());
            if self.fails_with(culprits, &without_passes(&options), &mut verdicts)? {
                return Ok(None);
            }
        }

        let skipped = self.find_passes(culprits, &options, &mut verdicts)?;
        if !skipped.is_empty() {
            let names: Vec<&str> = skipped.iter().map(|pass| pass.name()).collect();
            flags.push(format!("--skip {}", names.join(",")));
        }
        if flags.is_empty() {
            return Err(Failure::Work(UNSTEADY.into()));
        }
        let options = skipped.into_iter().fold(options, Options::without_pass);
        Ok(Some((flags.join(" "), options)))
    }

    /// The passes to skip: one if that is enough, and of those the one that costs the least size.
    fn find_passes(
        &mut self,
        culprits: &[Culprit],
        options: &Options,
        verdicts: &mut Verdicts,
    ) -> Outcome<Vec<Pass>> {
        if !self.fails_with(culprits, options, verdicts)? {
            return Ok(Vec::new());
        }
        let suspects: Vec<Pass> = options.passes.iter().collect();
        let without = |pass: Pass| options.clone().without_pass(pass);

        let mut cheapest_first = suspects.clone();
        cheapest_first.sort_by_cached_key(|&pass| {
            let sizes = culprits.iter().map(|one| one.shrunk(&without(pass)).len());
            sizes.sum::<usize>()
        });
        for pass in cheapest_first {
            if !self.fails_with(culprits, &without(pass), verdicts)? {
                return Ok(vec![pass]);
            }
        }

        needed_to_avoid(&suspects, |passes| {
            let trial = options
                .clone()
                .with_passes(passes.iter().copied().collect());
            self.fails_with(culprits, &trial, verdicts)
        })
    }

    /// Most passes leave a given module alone, so most sets of them need no new run.
    fn fails_with(
        &mut self,
        culprits: &[Culprit],
        options: &Options,
        verdicts: &mut Verdicts,
    ) -> Outcome<bool> {
        let modules: Vec<Vec<u8>> = culprits.iter().map(|one| one.shrunk(options)).collect();
        if let Some(&fails) = verdicts.get(&modules) {
            return Ok(fails);
        }
        let names: Vec<ModuleName> = culprits.iter().map(|one| one.name.clone()).collect();
        let fails = self.fails(Shrinking::Only(&names, options))?;
        verdicts.insert(modules, fails);
        Ok(fails)
    }
}

/// Whether the program fails, by what the culprits have become.
type Verdicts = HashMap<Vec<Vec<u8>>, bool>;

impl Culprit {
    /// What the layer passes on.
    fn shrunk(&self, options: &Options) -> Vec<u8> {
        match shrink_bytes(&self.bytes, options) {
            Ok(shrunk) => shrunk.bytes().into_owned(),
            Err(_) => self.bytes.clone(),
        }
    }

    fn save(&self, options: &Options, folder: &Path) -> Outcome<SavedModule> {
        let name = &self.name;
        print_finding(&format!("it fails when module {name} is shrunk\n"))?;
        let save_as = |state: &str, bytes: &[u8]| -> Outcome<String> {
            let path = folder.join(format!("{name}.{state}.spv"));
            plan_one(&[], &path, Product::Of(Kind::Module))?.write(bytes)?;
            print_finding(&format!("  {state}: {}\n", shown(&path)))?;
            Ok(path.to_string_lossy().into())
        };
        Ok(SavedModule {
            name: name.clone(),
            before: save_as("before", &self.bytes)?,
            after: save_as("after", &self.shrunk(options))?,
        })
    }
}
