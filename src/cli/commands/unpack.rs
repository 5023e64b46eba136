//! `spvmin unpack`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Failure, Outcome, count};
use crate::cli::fossilize;
use crate::cli::input::archive::{self, decode_each, entry_failure, path_of};
use crate::cli::input::file::is_stream;
use crate::cli::output;
use crate::pack::{Entry, Reader};

const EXAMPLES: &str = "Examples:
  spvmin unpack all.spvpack -o shaders
  spvmin unpack all.spvpack ui/text.spv -o - | spirv-dis";

/// Write an archive's entries to a folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Unpack {
    #[arg(value_name = "FILE")]
    archive: PathBuf,
    /// The entries to write [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<OsString>,
    /// The folder to write to; - writes one entry to standard output
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Unpack {
    pub fn run(self) -> Outcome {
        let bytes = archive::load(&self.archive)?;
        let reader = Reader::salvage(&bytes).about(&self.archive)?;
        let mut failures = Failures::default();
        failures.note(reader.check_length().about(&self.archive));
        let (entries, fossils) = self.chosen(&reader, &mut failures);
        if !is_stream(&self.output) {
            std::fs::create_dir_all(&self.output).about(&self.output)?;
        } else if self.names.len() > 1 || (self.names.is_empty() && entries.len() + fossils.len() != 1) {
            return Err(Failure::usage("-o - needs the name of exactly one entry"));
        }
        let mut done = decode_each(&self.archive, &entries, &mut failures, |entry, bytes| {
            output::write(&self.target(entry.name())?, bytes)
        });
        for name in fossils {
            let fill = |output: &mut dyn Write| {
                fossilize::unpack(&reader, name, output).map_err(|cause| entry_failure(&self.archive, name, cause))
            };
            done += usize::from(
                failures.note(self.target(name).and_then(|target| output::write_with(&target, fill))).is_some(),
            );
        }
        if !is_stream(&self.output) {
            console::summary(format_args!("unpacked {}{}", count(done, "file"), failures.suffix()));
        }
        failures.outcome()
    }

    /// The entries to write, and the names of the Fossilize archives to put together.
    fn chosen<'a>(&'a self, reader: &'a Reader<'_>, failures: &mut Failures) -> (Vec<Entry<'a>>, BTreeSet<&'a [u8]>) {
        let (mut entries, mut fossils) = (Vec::new(), BTreeSet::new());
        for entry in reader.entries().filter(|_| self.names.is_empty()) {
            match fossilize::owner(reader, entry.name()) {
                Some(owner) => _ = fossils.insert(owner),
                None => entries.push(entry),
            }
        }
        for name in self.names.iter().map(|name| name.as_encoded_bytes()) {
            match reader.find(name) {
                Some(entry) => entries.push(entry),
                None if reader.find(fossilize::part_name(name, 0)).is_some() => _ = fossils.insert(name),
                None => {
                    _ = failures.note::<()>(Err(Failure::of(
                        &self.archive,
                        format_args!("no entry is named {}", String::from_utf8_lossy(name)),
                    )))
                }
            }
        }
        entries.sort_by_key(Entry::content);
        (entries, fossils)
    }

    fn target(&self, name: &[u8]) -> Outcome<PathBuf> {
        if is_stream(&self.output) {
            return Ok(self.output.clone());
        }
        let relative = path_of(name).ok_or_else(|| {
            entry_failure(&self.archive, name, "skipped, because it would lie outside the output folder")
        })?;
        if relative.ancestors().any(|part| part != Path::new("") && self.output.join(part).is_symlink()) {
            return Err(entry_failure(&self.archive, name, "skipped, because its path leads through a symbolic link"));
        }
        Ok(self.output.join(relative))
    }
}
