//! `spvmin unpack`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Failure, Outcome, count};
use crate::cli::fossilize;
use crate::cli::input::archive::is_fossilize_part;
use crate::cli::input::archive::{self, decode_each, entry_failure, path_of};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::output::{Output, Product, Request, Verdict, plan};
use crate::cli::windows::pattern_with_slashes;
use crate::pack::{Entry, Reader};

const EXAMPLES: &str = "Examples:
  spvmin unpack all.spvpack -o shaders
  spvmin unpack all.spvpack \"ui/*\" -o shaders
  spvmin unpack all.spvpack ui/text.spv -o - | spirv-dis";

/// Write an archive's entries to a folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Unpack {
    #[arg(value_name = "FILE")]
    pub archive: PathBuf,
    /// The entries to write, by name or by glob [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<OsString>,
    /// The folder to write to; - writes one entry to standard output
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

/// Files by name. One without an entry is a Fossilize archive, to be put together from its pieces.
type Files<'a> = BTreeMap<&'a [u8], Option<Entry<'a>>>;

impl Unpack {
    pub fn run(self) -> Outcome {
        let bytes = archive::load(&self.archive)?;
        let reader = Reader::salvage(&bytes).about(&self.archive)?;
        let mut failures = Failures::default();
        failures.note(reader.check_length().about(&self.archive));
        let files = self.chosen(&reader, &mut failures);
        if is_stream(&self.output)
            && (files.len() > 1 || (files.is_empty() && self.names.is_empty()))
        {
            return Err(Failure::usage("-o - needs the name of exactly one entry"));
        }
        let outputs = self.plan(&files, &mut failures)?;
        if !is_stream(&self.output) && failures.outcome().is_ok() {
            std::fs::create_dir_all(&self.output).about(&self.output)?;
        }

        let mut entries: Vec<Entry<'_>> = outputs.keys().filter_map(|name| files[name]).collect();
        entries.sort_by_key(Entry::content);
        let mut done = decode_each(&self.archive, &entries, &mut failures, |entry, bytes| {
            outputs[entry.name()].write(bytes)
        });
        for (name, output) in outputs.iter().filter(|(name, _)| files[*name].is_none()) {
            let written = self.write_fossil(&reader, name, output, &mut failures);
            done += usize::from(failures.note(written).is_some());
        }
        if !is_stream(&self.output) {
            console::summary(format_args!(
                "unpacked {}{}",
                count(done, "file"),
                failures.suffix()
            ));
        }
        failures.outcome()
    }

    fn chosen<'a>(&'a self, reader: &'a Reader<'_>, failures: &mut Failures) -> Files<'a> {
        let file_of = |entry: Entry<'a>| {
            fossilize::owner(reader, entry.name())
                .map_or((entry.name(), Some(entry)), |owner| (owner, None))
        };
        let mut files = Files::new();
        files.extend(
            reader
                .entries()
                .filter(|_| self.names.is_empty())
                .map(file_of),
        );
        for name in &self.names {
            let (exact, text) = (
                name.as_encoded_bytes(),
                pattern_with_slashes(&name.to_string_lossy()),
            );
            let pattern = glob::Pattern::new(&text).ok();
            if let Some(entry) = reader.find(exact).or_else(|| reader.find(text.as_bytes())) {
                files.insert(entry.name(), Some(entry));
                continue;
            }
            let matches = |name: &[u8]| {
                name == exact
                    || pattern
                        .as_ref()
                        .is_some_and(|pattern| pattern.matches(&String::from_utf8_lossy(name)))
            };
            // A module inside a Fossilize archive can be picked by itself.
            let pick = |entry: Entry<'a>| match file_of(entry) {
                file if matches(file.0) => Some(file),
                _ => (matches(entry.name()) && !is_fossilize_part(entry.name()))
                    .then_some((entry.name(), Some(entry))),
            };
            let picked: Files<'a> = reader.entries().filter_map(pick).collect();
            if picked.is_empty() {
                failures.note::<()>(Err(Failure::of(
                    &self.archive,
                    format_args!("no entry is named {}", name.display()),
                )));
            }
            files.extend(picked);
        }
        // `pack` refuses such names, but earlier releases and the library do not.
        let lies_in_a_file = |name: &[u8]| {
            (0..name.len()).any(|end| name[end] == b'/' && files.contains_key(&name[..end]))
        };
        for name in files
            .keys()
            .copied()
            .filter(|name| lies_in_a_file(name))
            .collect::<Vec<_>>()
        {
            failures.note::<()>(Err(self.in_the_way(name)));
            files.remove(name);
        }
        files
    }

    fn in_the_way(&self, name: &[u8]) -> Failure {
        entry_failure(
            &self.archive,
            name,
            "skipped, because a file has its folder's name; unpack it by name elsewhere",
        )
    }

    fn plan<'a>(
        &self,
        files: &Files<'a>,
        failures: &mut Failures,
    ) -> Outcome<BTreeMap<&'a [u8], Output>> {
        let mut placed: Vec<_> = files
            .iter()
            .filter_map(|(&name, &entry)| Some((name, entry, failures.note(self.target(name))?)))
            .collect();
        // Entries whose files exist are decoded for their kind, which is quickest in this order.
        placed.sort_by_key(|(_, entry, _)| entry.map(|entry| entry.content()));
        let request = |(_, entry, path): &(_, Option<Entry<'a>>, PathBuf)| Request {
            path: path.clone(),
            product: entry.map_or(Product::Of(Kind::Fossilize), Product::Entry),
            source: None,
        };
        let outputs = plan(
            &[&self.archive],
            &placed.iter().map(request).collect::<Vec<_>>(),
        )?;
        Ok(placed
            .iter()
            .zip(outputs)
            .filter_map(|((name, ..), output)| Some((*name, output?)))
            .collect())
    }

    fn target(&self, name: &[u8]) -> Outcome<PathBuf> {
        if is_stream(&self.output) {
            return Ok(self.output.clone());
        }
        let relative = path_of(name).map_err(|reason| {
            entry_failure(
                &self.archive,
                name,
                format_args!("skipped, because {reason}"),
            )
        })?;
        if relative
            .ancestors()
            .any(|part| part != Path::new("") && self.output.join(part).is_symlink())
        {
            return Err(entry_failure(
                &self.archive,
                name,
                "skipped, because its path leads through a symbolic link",
            ));
        }
        Ok(self.output.join(relative))
    }

    /// Also reports the entries that look like its pieces but are none.
    fn write_fossil(
        &self,
        reader: &Reader<'_>,
        name: &[u8],
        output: &Output,
        failures: &mut Failures,
    ) -> Outcome {
        let mut used = BTreeSet::new();
        output.write_with(|file: &mut dyn Write| {
            used = fossilize::unpack(reader, name, file)
                .map_err(|cause| entry_failure(&self.archive, name, cause))?;
            Ok(Verdict::Publish)
        })?;
        let is_stray = |entry: &Entry<'_>| {
            entry.name().starts_with(name)
                && fossilize::owner(reader, entry.name()) == Some(name)
                && !used.contains(&entry.index())
        };
        for stray in reader.entries().filter(is_stray) {
            failures.note::<()>(Err(self.in_the_way(stray.name())));
        }
        Ok(())
    }
}
