//! Running the user's command only to learn whether it succeeds, as `reduce` and `run --bisect` do.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::cli::console::{About, Failure, Outcome, shown};
use crate::cli::output::interrupts;

pub struct Trials {
    pub timeout: Duration,
    interrupted: Arc<AtomicBool>,
}

impl Trials {
    pub fn new(timeout: Duration) -> Outcome<Self> {
        // Each run has a process group of its own, which the terminal's signals do not reach. So
        // an interrupt has to be caught here, and the runs ended.
        let interrupted = interrupts::as_flag().about(Path::new("a signal handler"))?;
        #[cfg(unix)]
        for signal in [signal_hook::consts::SIGHUP, signal_hook::consts::SIGQUIT] {
            if !interrupts::is_ignored(signal) {
                signal_hook::flag::register(signal, Arc::clone(&interrupted))
                    .about(Path::new("a signal handler"))?;
            }
        }
        Ok(Self {
            timeout,
            interrupted,
        })
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Whether the command exits with 0, before the timeout or an interrupt. It gets no streams.
    pub fn succeeds(&self, mut command: Command) -> Outcome<bool> {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let spawned = command.spawn();
        let mut child = spawned.map_err(|cause| cannot_start(&command, &cause))?;

        let start = Instant::now();
        while start.elapsed() < self.timeout && !self.is_interrupted() {
            if let Some(status) = child.try_wait().about(Path::new(command.get_program()))? {
                return Ok(status.success());
            }
            std::thread::sleep(poll_interval(start.elapsed()));
        }
        kill_with_children(&mut child);
        Ok(false)
    }
}

pub fn cannot_start(command: &Command, cause: &io::Error) -> Failure {
    let program = shown(Path::new(command.get_program()));
    Failure::Work(format!("cannot start {program}: {cause}"))
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse()
        && let Ok(duration) = Duration::try_from_secs_f64(seconds)
        && !duration.is_zero()
    {
        return Ok(duration);
    }
    Err("not a positive number")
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
