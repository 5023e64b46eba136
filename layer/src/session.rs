//! What happens to one module: it is recorded, shrunk and logged.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use spvmin::Options;

use crate::log::Log;
use crate::settings::{Lookup, Settings, Variables};

const MAGIC: u32 = 0x0723_0203;
/// A module's name is this many hex digits of its BLAKE3 hash.
const NAME_DIGITS: usize = 32;

/// Why the program has handed a module over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Create,
    /// The answer has to hold for the shrunk module, but nothing is made, and so nothing counted.
    Query,
}

/// The state that an instance shares with its devices.
pub struct Session {
    /// With settings that make no sense, no module is shrunk.
    settings: Result<Settings, String>,
    record: Option<PathBuf>,
    log: Log,
}

enum Outcome {
    Shrunk(Vec<u32>),
    /// Something unknown has held the passes back.
    Stripped(Vec<u32>, String),
    /// The settings leave it out.
    Skipped,
    Failed(String),
}

impl Session {
    pub fn start(lookup: Lookup<'_>) -> Self {
        let variables = Variables(lookup);
        let log = Log(variables.path("LOG"));
        log.write("instance");

        let settings = Settings::read(variables);
        if let Err(cause) = &settings {
            log.problem(cause);
        }
        Self {
            settings,
            record: variables.path("RECORD"),
            log,
        }
    }

    /// Returns `None` if the module is to go on unchanged.
    pub fn shrink(&self, code: &[u8], purpose: Purpose) -> Option<Vec<u32>> {
        let name = name_of(code);
        // The record comes first, so that it has the module on which anything crashes.
        self.record(&name, code, purpose);
        let outcome = match &self.settings {
            Ok(settings) if is_chosen(settings, &name) => shrink(code, &settings.options),
            Ok(_) => Outcome::Skipped,
            Err(cause) => Outcome::Failed(cause.clone()),
        };
        self.report(&name, code, purpose, &outcome);

        match outcome {
            Outcome::Shrunk(words) | Outcome::Stripped(words, _) => Some(words),
            Outcome::Skipped | Outcome::Failed(_) => None,
        }
    }

    /// For a module whose place cannot be given to another.
    pub fn pass_on(&self, code: &[u8], purpose: Purpose, cause: &str) {
        let name = name_of(code);
        self.record(&name, code, purpose);
        self.report(&name, code, purpose, &Outcome::Failed(cause.into()));
    }

    fn record(&self, name: &str, code: &[u8], purpose: Purpose) {
        let Some(folder) = &self.record else {
            return;
        };
        // NVIDIA's drivers also take GLSL.
        let is_spirv = code.starts_with(&MAGIC.to_ne_bytes());
        if is_spirv
            && purpose == Purpose::Create
            && let Err(cause) = save(folder, name, code)
        {
            let folder = folder.display();
            self.log
                .problem(&format!("cannot record in {folder}: {cause}"));
        }
    }

    fn report(&self, name: &str, code: &[u8], purpose: Purpose, outcome: &Outcome) {
        if purpose == Purpose::Query {
            return;
        }
        let before = code.len();
        let (verdict, after, cause) = match outcome {
            Outcome::Shrunk(words) => ("shrunk", size_of_val(&words[..]), ""),
            Outcome::Stripped(words, cause) => ("stripped", size_of_val(&words[..]), &cause[..]),
            Outcome::Skipped => ("skipped", before, ""),
            Outcome::Failed(cause) => ("failed", before, &cause[..]),
        };
        let line = format!("{verdict} {name} {before} {after} {cause}");
        self.log.write(line.trim_end());
    }
}

fn name_of(code: &[u8]) -> String {
    blake3::hash(code).to_hex()[..NAME_DIGITS].into()
}

fn is_chosen(settings: &Settings, name: &str) -> bool {
    settings.shrinks
        && settings
            .only
            .as_ref()
            .is_none_or(|only| only.contains(name))
}

fn shrink(code: &[u8], options: &Options) -> Outcome {
    match catch_unwind(AssertUnwindSafe(|| spvmin::shrink_bytes(code, options))) {
        Ok(Ok(shrunk)) => match shrunk.warnings.first() {
            Some(warning) => {
                let cause = warning.to_string();
                Outcome::Stripped(shrunk.words, cause)
            }
            None => Outcome::Shrunk(shrunk.words),
        },
        Ok(Err(error)) => Outcome::Failed(error.to_string()),
        Err(_) => Outcome::Failed("a bug in spvmin: shrinking has panicked".into()),
    }
}

/// Writes a module under a temporary name first, so that a crash leaves no half of one.
fn save(folder: &Path, name: &str, code: &[u8]) -> io::Result<()> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);

    let path = folder.join(format!("{name}.spv"));
    if path.exists() {
        return Ok(());
    }
    std::fs::create_dir_all(folder)?;

    let process = std::process::id();
    let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
    let draft = folder.join(format!(".spvmin-{name}-{process}-{number}.tmp"));
    let saved = std::fs::write(&draft, code).and_then(|()| std::fs::rename(&draft, &path));
    if saved.is_err() {
        let _ = std::fs::remove_file(&draft);
    }
    saved
}
