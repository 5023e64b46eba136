//! Setting up a program's environment, so that the loader gives it the layer.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::layer;
use super::log::{Log, ModuleName};
use crate::cli::console::{About, Failure, Outcome};
use crate::options::SpecializedValue;
use crate::{Ids, Options, Pass};

const PREFIX: &str = "SPVMIN_LAYER_";
/// The loader parts a list of layers as the system parts a list of paths.
const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
const TEMPORARY_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

/// Which modules the layer shrinks.
#[derive(Clone, Copy)]
pub enum Shrinking<'a> {
    Nothing,
    All(&'a Options),
    Only(&'a [ModuleName], &'a Options),
}

pub struct Launcher<'a> {
    /// The program, followed by any arguments.
    command_line: &'a [OsString],
    /// It holds the manifest and the log.
    scratch: tempfile::TempDir,
}

impl<'a> Launcher<'a> {
    pub fn new(library: &Path, command_line: &'a [OsString]) -> Outcome<Self> {
        let scratch = tempfile::Builder::new().prefix("spvmin-run-").tempdir();
        let launcher = Self {
            command_line,
            scratch: scratch.about(&std::env::temp_dir())?,
        };
        let folder = launcher.scratch.path();
        if folder.to_string_lossy().contains(SEPARATOR) {
            let cause = format!(
                "the Vulkan loader cannot search a path that has a `{SEPARATOR}`: choose another \
                 temporary folder with {TEMPORARY_VARIABLE}"
            );
            return Err(Failure::of(folder.parent().unwrap_or(folder), cause));
        }
        launcher.write("layer.json", &layer::manifest(library)?)?;
        Ok(launcher)
    }

    pub fn scratch_path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> Outcome<PathBuf> {
        let path = self.scratch_path(name);
        std::fs::write(&path, text).about(&path)?;
        Ok(path)
    }

    /// The program as the user would start it.
    pub fn command_without_layer(&self) -> Command {
        let mut command = Command::new(&self.command_line[0]);
        command.args(&self.command_line[1..]);
        command
    }

    /// Also starts a new log.
    pub fn command(&self, shrinking: Shrinking<'_>, record: Option<&Path>) -> Outcome<Command> {
        let mut command = self.command_without_layer();
        // The first layer in each list is the nearest to the program, so the user's validate what
        // ours has shrunk. Where the user has set VK_LAYER_PATH, the loader searches only that.
        prepend(&mut command, "VK_INSTANCE_LAYERS", layer::NAME.as_ref());
        let folder = self.scratch.path().as_os_str();
        if std::env::var_os("VK_LAYER_PATH").is_some() {
            prepend(&mut command, "VK_LAYER_PATH", folder);
        }
        prepend(&mut command, "VK_ADD_LAYER_PATH", folder);

        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with(PREFIX) && name != layer::LIBRARY_VARIABLE {
                command.env_remove(name);
            }
        }
        set(&mut command, "LOG", self.write("log", "")?);
        if let Some(record) = record {
            set(&mut command, "RECORD", record);
        }
        match shrinking {
            Shrinking::Nothing => set(&mut command, "NO_SHRINK", "1"),
            Shrinking::All(options) => set_options(&mut command, options),
            Shrinking::Only(names, options) => {
                set(&mut command, "ONLY", self.write("only", &names.join("\n"))?);
                set_options(&mut command, options);
            }
        }
        Ok(command)
    }

    /// What the layer has logged since the last `command`.
    pub fn read_log(&self) -> Outcome<Log> {
        let path = self.scratch_path("log");
        let bytes = std::fs::read(&path).about(&path)?;
        Ok(Log::parse(&String::from_utf8_lossy(&bytes)))
    }
}

fn prepend(command: &mut Command, variable: &str, first: &OsStr) {
    let mut list = first.to_owned();
    if let Some(others) = std::env::var_os(variable).filter(|others| !others.is_empty()) {
        list.push(SEPARATOR);
        list.push(others);
    }
    command.env(variable, list);
}

fn set(command: &mut Command, name: &str, value: impl AsRef<OsStr>) {
    if !value.as_ref().is_empty() {
        command.env(format!("{PREFIX}{name}"), value);
    }
}

/// The inverse of the layer's `Settings::read`, for all that the flags can say.
fn set_options(command: &mut Command, options: &Options) {
    let skipped = Pass::ALL
        .iter()
        .map(|&pass| (!options.passes.contains(pass), pass.name()));
    set(command, "SKIP", chosen(skipped));

    let kept = [
        (options.keep.interface_names, "interface-names"),
        (options.keep.bindings, "bindings"),
        (options.keep.members, "reflection"),
    ];
    set(command, "KEEP", chosen(kept));
    set(command, "KEEP_NAME", options.keep_names_matching.join("\n"));

    let stripped = [
        (options.strip_non_semantic, "non-semantic"),
        (options.strip_hlsl_reflection, "hlsl-reflection"),
    ];
    set(command, "STRIP", chosen(stripped));

    if options.dead_block_members {
        set(command, "DEAD_BLOCK_MEMBERS", "1");
    }
    if let Some(name) = &options.entry_point {
        set(command, "ENTRY", name);
    }
    match options.ids {
        Ids::Stable => {}
        Ids::Dense => set(command, "IDS", "dense"),
        Ids::Keep => set(command, "IDS", "keep"),
    }
    set(command, "SPECIALIZE", specialization(options));
}

/// The words that are marked true, as a list.
fn chosen<'a>(words: impl IntoIterator<Item = (bool, &'a str)>) -> String {
    let marked = words.into_iter().filter(|&(is_chosen, _)| is_chosen);
    let words: Vec<&str> = marked.map(|(_, word)| word).collect();
    words.join(",")
}

fn specialization(options: &Options) -> String {
    let mut items = Vec::new();
    for (id, value) in &options.specialization.values {
        // A flag gives only text.
        if let SpecializedValue::Text(text) = value {
            items.push(format!("{id}={text}"));
        }
    }
    if options.specialization.uses_defaults {
        items.push("defaults".into());
    }
    items.join(",")
}
