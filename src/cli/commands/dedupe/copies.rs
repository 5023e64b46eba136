//! `spvmin dedupe -o`: one shrunk copy of each group, and the manifest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::group::Group;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::commands::job::Job;
use crate::cli::commands::manifest::Manifest;
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::identity::Aliases;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Product, Request, plan};
use crate::{Fingerprint, Options};

/// `inputs` are all the files that the run reads.
pub fn write_copies(
    groups: &[Group],
    inputs: &[&Path],
    aliases: &Aliases,
    folder: &Path,
    options: &Options,
    failures: &mut Failures,
) -> Outcome {
    // An archive is quickest to read in the order in which its modules were found.
    let mut groups: Vec<&Group> = groups.iter().collect();
    groups.sort_by_key(|group| group.first().position);
    let (jobs, manifest_output) = plan_copies(&groups, inputs, folder)?;

    let reports = batch::map(&jobs, Progress::OnATerminal, |workspace, job| {
        job.shrink(workspace, options)
    });
    let earlier_failures = failures.count();
    for report in reports {
        failures.note(report);
    }
    // A manifest with copies missing would pass for a whole one.
    if failures.count() > earlier_failures {
        return Err(Failure::Work(format!(
            "{} was not written{}",
            shown(manifest_output.path()),
            failures.suffix()
        )));
    }

    manifest_of(&groups, aliases, failures).write(&manifest_output)
}

/// Returns a job for each group, and the output for the manifest.
fn plan_copies(groups: &[&Group], inputs: &[&Path], folder: &Path) -> Outcome<(Vec<Job>, Output)> {
    let request = |name: &str, kind| Request {
        path: folder.join(name),
        product: Product::Of(kind),
        source: None,
    };
    let mut requests: Vec<Request<'_>> = groups
        .iter()
        .map(|group| request(&group.copy_name(), Kind::Module))
        .collect();
    requests.push(request("manifest.json", Kind::Text));

    let mut outputs = plan(inputs, &requests)?;
    let manifest = outputs.pop().flatten().ok_or(Failure::Reported)?;
    let jobs = groups
        .iter()
        .zip(outputs)
        .map(|(group, output)| Job::new(group.first().source.clone(), output))
        .collect();
    Ok((jobs, manifest))
}

fn manifest_of(groups: &[&Group], aliases: &Aliases, failures: &mut Failures) -> Manifest {
    let mut copies = BTreeMap::new();
    for group in groups {
        let copy = group.copy_name();
        let modules = group.modules().iter();
        for address in modules.flat_map(|module| addresses(&module.source, aliases)) {
            let text = address.to_string_lossy().into_owned();
            let recorded = copies.entry(text).or_insert_with(|| copy.clone());
            if *recorded != copy {
                let cause = "the name is not UTF-8, and as text it equals another's";
                failures.report(&Failure::of(&address, cause));
            }
        }
    }
    Manifest {
        scheme: Fingerprint::SCHEME,
        copies,
    }
}

/// A module's address under each path that led to its file.
fn addresses(source: &Source, aliases: &Aliases) -> Vec<PathBuf> {
    let mut addresses = vec![source.address()];
    if let Some(paths) = aliases.get(&source.input.path) {
        addresses.extend(paths.iter().map(|path| source.within(path)));
    }
    addresses
}
