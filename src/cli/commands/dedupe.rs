//! `spvmin dedupe`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::hash::{Identified, identify};
use super::job::Job;
use super::manifest::{Manifest, copy_name};
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, Failure, Outcome, count, grouped, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::{Aliases, without_aliases};
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use crate::cli::json::{Duplicate, DuplicateGroup, Duplicates};
use crate::cli::output::{Product, Request, plan};
use crate::{Fingerprint, Ids, Options};

const EXAMPLES: &str = "Examples:
  spvmin dedupe shaders               report the groups
  spvmin dedupe shaders -o unique     also write one shrunk copy of each, and manifest.json";

/// Find the modules that have the same fingerprint. No input is ever changed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_group("shrinking", |group| group.requires("output")))]
pub struct Dedupe {
    /// Modules, C headers, .foz files, archives or folders
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Write one shrunk copy of each distinct module here, and a manifest from each input to its copy
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: ShrinkFlags,
}

/// Modules that one copy can stand for, in order of path.
struct Group(Vec<Identified>);

impl Group {
    fn fingerprint(&self) -> Fingerprint {
        self.0[0].fingerprint
    }

    fn copy_name(&self) -> String {
        copy_name(self.fingerprint(), self.0[0].variant)
    }

    /// What keeping only the smallest would save.
    fn wasted_bytes(&self) -> u64 {
        let sizes = self.0.iter().map(|module| module.size);
        sizes.clone().sum::<u64>() - sizes.min().unwrap_or(0)
    }

    /// Each module with its variant: a number, from 1, that the modules with identical bytes share.
    fn variants(&self) -> impl Iterator<Item = (&Identified, usize)> {
        let mut numbers = HashMap::new();
        self.0.iter().map(move |module| {
            let next = numbers.len() + 1;
            (module, *numbers.entry(module.exact).or_insert(next))
        })
    }

    fn kind(&self) -> &'static str {
        if self.variants().all(|(_, variant)| variant == 1) {
            "identical"
        } else {
            "equivalent"
        }
    }

    fn to_json(&self) -> DuplicateGroup {
        let describe = |(module, variant): (&Identified, usize)| Duplicate {
            path: module.source.address().to_string_lossy().into(),
            size: module.size,
            variant,
        };
        DuplicateGroup {
            fingerprint: self.fingerprint().to_string(),
            kind: self.kind(),
            wasted_bytes: self.wasted_bytes(),
            modules: self.variants().map(describe).collect(),
        }
    }

    fn to_text(&self) -> String {
        let (kind, wasted) = (self.kind(), grouped(self.wasted_bytes()));
        let mut text = format!(
            "{}: {} {kind} modules, {wasted} bytes wasted\n",
            self.fingerprint(),
            self.0.len()
        );
        for (module, variant) in self.variants() {
            let _ = writeln!(
                text,
                "  variant {variant}  {}",
                shown(&module.source.address())
            );
        }
        text
    }
}

impl Dedupe {
    pub fn run(self) -> Outcome {
        if self
            .inputs
            .iter()
            .chain(&self.output)
            .any(|path| is_stream(path))
        {
            return Err(Failure::usage(
                "dedupe works on files and folders, not on streams",
            ));
        }
        let mut failures = Failures::default();
        let mut found = self
            .search
            .files(&self.inputs, self.output.as_deref(), &mut failures);
        found.sort_by(|a, b| a.path.cmp(&b.path));
        let (found, aliases) = without_aliases(found);
        let sources = require_some(
            sources::expand(&found, &[], &mut failures),
            &self.inputs,
            &failures,
        )?;
        let options = self.flags.options()?;
        let dense = (options != Options::default()).then(|| Options {
            ids: Ids::Dense,
            ..options.clone()
        });
        let mut groups: BTreeMap<_, Vec<Identified>> = BTreeMap::new();
        for module in identify(sources, dense.as_ref(), &mut failures) {
            groups
                .entry((module.fingerprint, module.variant))
                .or_default()
                .push(module);
        }
        let mut groups: Vec<Group> = groups.into_values().map(Group).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.wasted_bytes()));
        if let Some(folder) = self.output.as_ref().filter(|_| !groups.is_empty()) {
            let inputs: Vec<&Path> = found.iter().map(|input| &*input.path).collect();
            write_copies(&groups, &inputs, &aliases, folder, &options, &mut failures)?;
        }

        let modules: usize = groups.iter().map(|group| group.0.len()).sum();
        let wasted: u64 = groups.iter().map(Group::wasted_bytes).sum();
        let repeated = groups.iter().filter(|group| group.0.len() > 1);
        if self.json {
            let (distinct, groups) = (groups.len(), repeated.map(Group::to_json).collect());
            console::print_json(&Duplicates {
                modules,
                distinct,
                wasted_bytes: wasted,
                groups,
            })?;
        } else {
            console::print(repeated.map(Group::to_text).collect::<String>())?;
        }
        let (modules, wasted) = (count(modules, "module"), grouped(wasted));
        console::summary(format_args!(
            "{modules}, {} distinct, {wasted} bytes wasted{}",
            groups.len(),
            failures.suffix()
        ));
        failures.outcome()
    }
}

fn write_copies(
    groups: &[Group],
    inputs: &[&Path],
    aliases: &Aliases,
    folder: &Path,
    options: &Options,
    failures: &mut Failures,
) -> Outcome {
    // An archive is quickest to read in the order in which its modules were found.
    let mut groups: Vec<&Group> = groups.iter().collect();
    groups.sort_by_key(|group| group.0[0].rank);
    let request = |name: String, kind| Request {
        path: folder.join(name),
        product: Product::Of(kind),
        source: None,
    };
    let copies = groups
        .iter()
        .map(|group| request(group.copy_name(), Kind::Module));
    let requests: Vec<Request<'_>> = copies
        .chain([request("manifest.json".into(), Kind::Text)])
        .collect();
    let mut outputs = plan(inputs, &requests)?;
    let manifest = outputs.pop().flatten().ok_or(Failure::Reported)?;

    let job = |(group, output): (&&Group, _)| Job::new(group.0[0].source.clone(), output);
    let jobs: Vec<Job> = groups.iter().zip(outputs).map(job).collect();
    let reports = batch::map(&jobs, Progress::OnATerminal, |workspace, job| {
        job.shrink(workspace, options)
    });
    // A manifest with copies missing would pass for a whole one.
    if reports
        .into_iter()
        .filter_map(|report| failures.note(report))
        .count()
        < jobs.len()
    {
        return Err(Failure::Work(format!(
            "{} was not written{}",
            shown(manifest.path()),
            failures.suffix()
        )));
    }
    let mut copies = BTreeMap::new();
    for group in groups {
        let name = group.copy_name();
        for path in group
            .0
            .iter()
            .flat_map(|module| addresses(&module.source, aliases))
        {
            if *copies
                .entry(path.to_string_lossy().into_owned())
                .or_insert_with(|| name.clone())
                != name
            {
                failures.note::<()>(Err(Failure::of(
                    &path,
                    "the name is not UTF-8, and as text it equals another's",
                )));
            }
        }
    }
    Manifest {
        scheme: Fingerprint::SCHEME,
        copies,
    }
    .write(&manifest)
}

/// A module's address under each path that led to its file.
fn addresses<'a>(source: &'a Source, aliases: &'a Aliases) -> impl Iterator<Item = PathBuf> {
    let paths = [&source.input.path]
        .into_iter()
        .chain(aliases.get(&source.input.path).into_iter().flatten());
    paths.map(|path| source.within(path))
}
