//! Running the program in our place: with our streams, and with the signals that are meant for it.

use std::path::Path;
use std::process::{Child, Command};

use crate::cli::console::{self, About, Failure, Outcome};
use crate::cli::ending::Ending;
use crate::cli::trial::cannot_start;

/// The statuses that shells give to a command that they cannot start.
const NOT_FOUND: i32 = 127;
const NOT_EXECUTABLE: i32 = 126;

fn spawn(command: &mut Command) -> Outcome<Child> {
    command.spawn().map_err(|cause| {
        console::error(&cannot_start(command, &cause));
        let is_missing = cause.kind() == std::io::ErrorKind::NotFound;
        Failure::Ended(Ending::Code(if is_missing {
            NOT_FOUND
        } else {
            NOT_EXECUTABLE
        }))
    })
}

#[cfg(unix)]
pub fn run_in_front(mut command: Command) -> Outcome<Ending> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::signal::*;
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    use crate::cli::output::interrupts::is_ignored;

    // The program inherits an ignored signal, as under `nohup`, only if we leave that alone.
    let mut watched = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
    watched.retain(|&signal| !is_ignored(signal));
    watched.push(SIGCHLD);
    let mut signals =
        SignalsInfo::<WithOrigin>::new(watched).about(Path::new("a signal handler"))?;

    let mut child = spawn(&mut command)?;
    let program = Path::new(command.get_program());
    loop {
        if let Some(status) = child.try_wait().about(program)? {
            return Ok(Ending::of(status));
        }
        for origin in signals.wait() {
            // The terminal sends these to the program too, and a second one often means "at once".
            let is_from_terminal =
                origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
            if origin.signal != SIGCHLD
                && !is_from_terminal
                && let Some(signal) = Signal::from_named_raw(origin.signal)
            {
                // It fails only if the program has just ended.
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

#[cfg(not(unix))]
pub fn run_in_front(mut command: Command) -> Outcome<Ending> {
    // The console sends Ctrl+C to the program too, so we only have to outlive it.
    crate::cli::output::interrupts::as_flag().about(Path::new("a signal handler"))?;
    let status = spawn(&mut command)?.wait();
    Ok(Ending::of(status.about(Path::new(command.get_program()))?))
}
