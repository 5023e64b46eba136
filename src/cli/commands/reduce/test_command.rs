//! Running the user's command on one candidate.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::cli::console::{About, Failure, Outcome, shown};
use crate::cli::output::interrupts;
use crate::formats::bytes;

/// Stands for the candidate's path in an argument.
const PLACEHOLDER: &str = "{}";

pub struct TestCommand<'a> {
    program: &'a Path,
    arguments: &'a [OsString],
    timeout: Duration,
    interrupted: Arc<AtomicBool>,
}

impl<'a> TestCommand<'a> {
    /// `command_line` is the program, followed by any arguments.
    pub fn new(command_line: &'a [OsString], timeout: Duration) -> Outcome<Self> {
        // Each run has a process group of its own, which the terminal's signals do not reach. So
        // an interrupt has to be caught here, and the runs ended.
        let interrupted = interrupts::as_flag().about(Path::new("a signal handler"))?;
        Ok(Self {
            program: Path::new(&command_line[0]),
            arguments: &command_line[1..],
            timeout,
            interrupted,
        })
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Whether the command exits with 0 on `candidate`, before the timeout or an interrupt.
    pub fn succeeds_on(&self, candidate: &[u32]) -> Outcome<bool> {
        let folder = tempfile::tempdir().about(&std::env::temp_dir())?;
        let path = folder.path().join("candidate.spv");
        std::fs::write(&path, bytes::little_endian(candidate)).about(&path)?;

        let mut child = self.spawn(&path)?;
        let start = Instant::now();
        while start.elapsed() < self.timeout && !self.is_interrupted() {
            if let Some(status) = child.try_wait().about(self.program)? {
                return Ok(status.success());
            }
            std::thread::sleep(poll_interval(start.elapsed()));
        }
        kill_with_children(&mut child);
        Ok(false)
    }

    fn spawn(&self, candidate: &Path) -> Outcome<Child> {
        let mut command = Command::new(self.program);
        command
            .args(self.arguments_for(candidate))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        command.spawn().map_err(|cause| {
            Failure::Work(format!("cannot start {}: {cause}", shown(self.program)))
        })
    }

    /// The arguments with the candidate's path in place of each placeholder, or else at the end.
    fn arguments_for(&self, candidate: &Path) -> Vec<OsString> {
        let mut arguments = Vec::new();
        let mut has_placeholder = false;
        for argument in self.arguments {
            match argument.to_str() {
                Some(text) if text.contains(PLACEHOLDER) => {
                    let pieces: Vec<OsString> = text.split(PLACEHOLDER).map(Into::into).collect();
                    arguments.push(pieces.join(candidate.as_os_str()));
                    has_placeholder = true;
                }
                _ => arguments.push(argument.clone()),
            }
        }
        if !has_placeholder {
            arguments.push(candidate.into());
        }
        arguments
    }
}

/// The pause grows with the run: a quick run is not held up, and a slow one is seldom polled.
fn poll_interval(elapsed: Duration) -> Duration {
    const SHORTEST: Duration = Duration::from_micros(200);
    const LONGEST: Duration = Duration::from_millis(50);
    (elapsed / 16).clamp(SHORTEST, LONGEST)
}

/// Errors are ignored, since they mean that the processes have ended already.
fn kill_with_children(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    #[cfg(windows)]
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &child.id().to_string()])
        .output();
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}
