//! `spvmin unpack`.

mod selection;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Failure, Outcome, count};
use crate::cli::fossilize;
use crate::cli::input::archive::{self, decode_each, entry_failure, open_failure, path_of};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::json::{self, UnpackedEntry, Unpacking};
use crate::cli::output::{Output, Product, Request, Verdict, plan};
use crate::pack::{Entry, Reader};
use selection::{Content, Files, choose_files};

const EXAMPLES: &str = "Examples:
  spvmin unpack all.spvpack -o shaders
  spvmin unpack all.spvpack \"ui/*\" -o shaders
  spvmin unpack all.spvpack ui/text.spv -o - | spirv-dis";

/// Write the entries of an archive or a cache to a folder
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Unpack {
    /// The archive, or the folder of a cache
    #[arg(value_name = "FILE")]
    pub archive: PathBuf,
    /// The entries to write, by name or by glob [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<OsString>,
    /// The folder to write to; - writes one entry to standard output
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

/// The checked output of each file, by name.
type Outputs<'a> = BTreeMap<&'a [u8], Output>;

/// A file, and where it is to go.
struct Target<'a> {
    name: &'a [u8],
    content: Content<'a>,
    path: PathBuf,
}

impl Unpack {
    pub fn run(self) -> Outcome {
        let bytes = archive::load(&self.archive)?;
        let reader =
            Reader::salvage(&bytes).map_err(|cause| open_failure(&self.archive, &bytes, cause))?;
        let mut failures = Failures::default();
        failures.note(reader.check_length().about(&self.archive));
        failures.note(bytes.check_whole(&self.archive));

        let files = choose_files(&self.archive, &reader, &self.names, &mut failures);
        let writes_stream = is_stream(&self.output);
        if writes_stream {
            self.check_fits_stream(&files)?;
        }
        let outputs = self.plan(&files, &mut failures)?;
        if !writes_stream && failures.count() == 0 {
            std::fs::create_dir_all(&self.output).about(&self.output)?;
        }

        let written = self.write_files(&reader, &files, &outputs, &mut failures);
        json::set_results(&results(&written, &outputs));
        if !writes_stream {
            let written = count(written.len(), "file");
            console::summary(format_args!("unpacked {written}{}", failures.suffix()));
        }
        failures.outcome()
    }

    /// Names that match nothing are not refused here, because they have been reported already.
    fn check_fits_stream(&self, files: &Files<'_>) -> Outcome {
        let is_empty_archive = files.is_empty() && self.names.is_empty();
        if files.len() > 1 || is_empty_archive {
            return Err(Failure::usage("-o - needs the name of exactly one entry"));
        }
        Ok(())
    }

    fn plan<'a>(&self, files: &Files<'a>, failures: &mut Failures) -> Outcome<Outputs<'a>> {
        let mut targets = Vec::new();
        for (&name, &content) in files {
            if let Some(path) = failures.note(self.path_for(name)) {
                targets.push(Target {
                    name,
                    content,
                    path,
                });
            }
        }
        // Entries whose files exist are decoded for their kind, which is quickest in this order.
        targets.sort_by_key(|target| target.content.entry().map(|entry| entry.content()));

        let requests: Vec<Request<'_>> = targets.iter().map(Target::request).collect();
        let planned = plan(&[&self.archive], &requests)?;
        let mut outputs = Outputs::new();
        for (target, output) in targets.iter().zip(planned) {
            if let Some(output) = output {
                outputs.insert(target.name, output);
            }
        }
        Ok(outputs)
    }

    fn path_for(&self, name: &[u8]) -> Outcome<PathBuf> {
        if is_stream(&self.output) {
            return Ok(self.output.clone());
        }
        let relative = path_of(name).map_err(|reason| skipped(&self.archive, name, reason))?;
        if self.leads_through_link(&relative) {
            let reason = "its path leads through a symbolic link";
            return Err(skipped(&self.archive, name, reason));
        }
        Ok(self.output.join(relative))
    }

    /// The output folder itself may be a link.
    fn leads_through_link(&self, relative: &Path) -> bool {
        relative
            .ancestors()
            .filter(|part| *part != Path::new(""))
            .any(|part| self.output.join(part).is_symlink())
    }

    /// Returns the names of the files that were written, sorted.
    fn write_files<'a>(
        &self,
        reader: &Reader<'_>,
        files: &Files<'a>,
        outputs: &Outputs<'a>,
        failures: &mut Failures,
    ) -> Vec<&'a [u8]> {
        let mut entries = Vec::new();
        let mut fossilize_names = Vec::new();
        for &name in outputs.keys() {
            match files[name] {
                Content::Entry(entry) => entries.push(entry),
                Content::Fossilize => fossilize_names.push(name),
            }
        }

        entries.sort_by_key(Entry::content);
        let decoded = decode_each(&self.archive, &entries, failures, |entry, bytes| {
            outputs[entry.name()].write(bytes)
        });
        let mut written: Vec<&[u8]> = decoded.iter().map(Entry::name).collect();
        for name in fossilize_names {
            let outcome = self.write_fossilize(reader, name, &outputs[name], failures);
            if failures.note(outcome).is_some() {
                written.push(name);
            }
        }
        written.sort_unstable();
        written
    }

    /// Puts the Fossilize archive `name` together. Also reports the entries that are named like its
    /// pieces but are none.
    fn write_fossilize(
        &self,
        reader: &Reader<'_>,
        name: &[u8],
        output: &Output,
        failures: &mut Failures,
    ) -> Outcome {
        let mut pieces = BTreeSet::new();
        output.write_with(|file: &mut dyn Write| {
            pieces = fossilize::unpack(reader, name, file)
                .map_err(|cause| entry_failure(&self.archive, name, cause))?;
            Ok(Verdict::Publish)
        })?;

        for entry in reader.entries() {
            let is_named_like_piece = entry.name().starts_with(name)
                && fossilize::owner(reader, entry.name()) == Some(name);
            if is_named_like_piece && !pieces.contains(&entry.index()) {
                failures.report(&folder_is_a_file(&self.archive, entry.name()));
            }
        }
        Ok(())
    }
}

impl Target<'_> {
    fn request(&self) -> Request<'_> {
        let product = match self.content {
            Content::Entry(entry) => Product::Entry(entry),
            Content::Fossilize => Product::Of(Kind::Fossilize),
        };
        Request {
            path: self.path.clone(),
            product,
            source: None,
        }
    }
}

fn results(written: &[&[u8]], outputs: &Outputs<'_>) -> Unpacking {
    let files = written.iter().map(|&name| UnpackedEntry {
        name: String::from_utf8_lossy(name).into(),
        output: outputs[name].path().to_string_lossy().into(),
    });
    Unpacking {
        files: files.collect(),
    }
}

fn skipped(archive: &Path, name: &[u8], reason: &str) -> Failure {
    entry_failure(archive, name, format_args!("skipped, because {reason}"))
}

fn folder_is_a_file(archive: &Path, name: &[u8]) -> Failure {
    let reason = "a file has its folder's name; unpack it by name elsewhere";
    skipped(archive, name, reason)
}
