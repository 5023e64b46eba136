//! Running our programs in a folder of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::corpus::{files, module_bytes};
use super::tools::pipe;

pub const SPVMIN: &str = env!("CARGO_BIN_EXE_spvmin");
pub const REMAP: &str = env!("CARGO_BIN_EXE_spirv-remap");

/// The folder of the programs for Windows, if `tests/windows` has asked for those to be tested.
pub fn windows_programs() -> Option<PathBuf> {
    std::env::var_os("SPVMIN_WINDOWS_PROGRAMS").map(PathBuf::from)
}

/// Whether the programs under test follow Unix's rules for names.
pub fn is_unix() -> bool {
    cfg!(unix) && windows_programs().is_none()
}

/// A test for `reduce` that finds every candidate interesting.
pub fn always_true() -> &'static str {
    if is_unix() { "true" } else { "cmd /c rem" }
}

/// Starts `program`, under Wine if it is one of ours and those for Windows are being tested.
pub fn command(program: &str) -> Command {
    let Some(folder) = windows_programs().filter(|_| [SPVMIN, REMAP].contains(&program)) else {
        return Command::new(program);
    };
    let mut wine = Command::new("wine");
    wine.arg(
        folder
            .join(Path::new(program).file_name().unwrap())
            .with_extension("exe"),
    );
    wine
}

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, mentions: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        mentions.iter().for_each(|mention| {
            assert!(
                self.stderr.contains(mention),
                "no {mention:?} in: {}",
                self.stderr
            )
        });
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.stdout).unwrap()
    }
}

impl Sandbox {
    /// Holds `in/a.spv` and `in/deep/b.spv`.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("in/a.spv", module_bytes("tonemap.frag.spv"));
        sandbox.write("in/deep/b.spv", module_bytes("skin.vert.spv"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let name = |path: &PathBuf| {
            path.strip_prefix(&root)
                .unwrap()
                .to_string_lossy()
                .replace('\\', "/")
        };
        files(&root)
            .iter()
            .map(|path| (name(path), std::fs::read(path).unwrap()))
            .collect()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.tree(folder).into_keys().collect()
    }

    pub fn run<S: AsRef<std::ffi::OsStr>>(
        &self,
        program: &str,
        arguments: impl IntoIterator<Item = S>,
        input: &[u8],
    ) -> Ran {
        pipe(
            command(program).args(arguments).current_dir(self.path("")),
            input,
        )
        .into()
    }

    /// The arguments are split at spaces.
    pub fn spvmin(&self, arguments: &str) -> Ran {
        self.run(SPVMIN, arguments.split_whitespace(), &[])
    }

    pub fn remap(&self, arguments: &str) -> Ran {
        self.run(REMAP, arguments.split_whitespace(), &[])
    }

    /// Runs `spvmin` from a shell, after a command that sets limits.
    #[cfg(target_os = "linux")]
    pub fn spvmin_within(&self, limits: &str, arguments: &str) -> Ran {
        self.run(
            "bash",
            ["-c", &format!("{limits} && exec '{SPVMIN}' {arguments}")],
            &[],
        )
    }

    /// Runs `spvmin` with a terminal for all three streams. What it shows comes back as standard output.
    #[cfg(target_os = "linux")]
    pub fn spvmin_on_a_terminal(&self, arguments: &str) -> Ran {
        self.run(
            "script",
            [
                "-qec",
                &format!("TERM=xterm '{SPVMIN}' {arguments}"),
                "/dev/null",
            ],
            &[],
        )
    }
}
