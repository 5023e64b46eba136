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
    use rustix::process::{
        Pid, Signal, WaitId, WaitIdOptions, getpgid, getpgrp, kill_process, waitid,
    };
    use signal_hook::consts::signal::*;
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    use crate::cli::output::interrupts::is_ignored;

    // The program inherits an ignored signal, as under `nohup`, only if we leave that alone.
    let mut watched = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
    watched.retain(|&signal| !is_ignored(signal));
    // If SIGCHLD stayed ignored, the system would discard the program's status.
    watched.push(SIGCHLD);
    let mut signals =
        SignalsInfo::<WithOrigin>::new(watched).about(Path::new("a signal handler"))?;

    let mut child = spawn(&mut command)?;
    let id = Pid::from_child(&child);
    let handle = signals.handle();
    // SIGCHLD cannot end the loop, since the caller may have blocked it. The thread leaves the
    // program unreaped, so that no other process gets its id while signals are passed on.
    std::thread::spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(id), options));
        handle.close();
    });

    for origin in signals.forever() {
        // The terminal sends these to our whole group, and a second one often means "at once".
        // Some programs leave the group, as `timeout` does.
        let is_from_terminal =
            origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
        let has_arrived = is_from_terminal && getpgid(Some(id)) == Ok(getpgrp());
        if origin.signal != SIGCHLD
            && !has_arrived
            && let Some(signal) = Signal::from_named_raw(origin.signal)
        {
            // It fails only if the program has just ended.
            let _ = kill_process(id, signal);
        }
    }
    let status = child.wait().about(Path::new(command.get_program()))?;
    Ok(Ending::of(status))
}

#[cfg(not(unix))]
pub fn run_in_front(mut command: Command) -> Outcome<Ending> {
    // The console sends Ctrl+C to the program too, so we only have to outlive it.
    crate::cli::output::interrupts::as_flag().about(Path::new("a signal handler"))?;
    let status = spawn(&mut command)?.wait();
    Ok(Ending::of(status.about(Path::new(command.get_program()))?))
}
