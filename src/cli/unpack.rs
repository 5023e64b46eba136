//! `spvmin unpack`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::archive::{self, decode_each, entry_failure, path_of};
use super::batch::Failures;
use super::console::{self, About, Failure, Outcome, count, grouped, shown};
use super::inputs::is_stream;
use super::output;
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
        let entries = self.chosen(&reader, &mut failures);
        if is_stream(&self.output) {
            if self.names.len() > 1 || (self.names.is_empty() && entries.len() != 1) {
                return Err(Failure::usage("-o - needs the name of exactly one entry"));
            }
            output::refuse_terminal()?;
            decode_each(&self.archive, &entries, &mut failures, |_, bytes| console::print(bytes));
            return failures.outcome();
        }
        std::fs::create_dir_all(&self.output).about(&self.output)?;
        let (done, size) = decode_each(&self.archive, &entries, &mut failures, |entry, bytes| self.write(entry, bytes));
        console::note(format_args!("unpacked {}: {} bytes{}", count(done, "file"), grouped(size), failures.suffix()));
        failures.outcome()
    }

    fn chosen<'a>(&self, reader: &'a Reader<'_>, failures: &mut Failures) -> Vec<Entry<'a>> {
        if self.names.is_empty() {
            return reader.entries_as_stored();
        }
        let missing = |name| Failure::of(&self.archive, format_args!("no entry is named {}", shown(Path::new(name))));
        let find = |name| {
            failures.note(reader.find(OsString::as_os_str(name).as_encoded_bytes()).ok_or_else(|| missing(name)))
        };
        let mut entries: Vec<Entry<'_>> = self.names.iter().filter_map(find).collect();
        entries.sort_by_key(Entry::content);
        entries
    }

    fn write(&self, entry: &Entry<'_>, bytes: &[u8]) -> Outcome {
        let escapes = || entry_failure(&self.archive, entry, "skipped, because it would lie outside the output folder");
        let relative = path_of(entry.name()).ok_or_else(escapes)?;
        if relative.ancestors().any(|part| part != Path::new("") && self.output.join(part).is_symlink()) {
            return Err(entry_failure(&self.archive, entry, "skipped, because its path leads through a symbolic link"));
        }
        output::write(&self.output.join(relative), bytes)
    }
}
