//! What signals do to a run that is writing.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

/// Whoever asks first handles the signals that end a run.
static HANDLED: Once = Once::new();

/// Makes the limit on file sizes an error to report, like a full disk, where it would end the
/// process.
pub fn survive_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
}

/// A flag that an interrupt sets, in place of ending the process.
pub fn as_flag() -> io::Result<Arc<AtomicBool>> {
    // This keeps a later `Deferral` from adding handlers that end the process.
    HANDLED.call_once(|| {});
    let flag = Arc::default();
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

/// Whether the caller had a signal ignored, as `nohup` does. A handler would undo that. Only Linux
/// tells.
#[cfg(unix)]
pub fn is_ignored(signal: std::ffi::c_int) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let Some(mask) = status.lines().find_map(|line| line.strip_prefix("SigIgn:")) else {
        return false;
    };
    // Signals are numbered from 1.
    let bit = 1 << (signal - 1);
    u64::from_str_radix(mask.trim(), 16).is_ok_and(|mask| mask & bit != 0)
}

/// From `begin` until this is dropped, a signal waits to end the process. A thread may have only
/// one that has begun.
#[derive(Default)]
pub struct Deferral {
    #[cfg(target_os = "linux")]
    step: Option<std::sync::RwLockReadGuard<'static, ()>>,
}

impl Deferral {
    /// Does nothing the second time, or on any system but Linux.
    pub fn begin(&mut self) {
        #[cfg(target_os = "linux")]
        self.step.get_or_insert_with(deferral::begin_step);
    }
}

#[cfg(target_os = "linux")]
mod deferral {
    use std::ffi::c_int;
    use std::sync::{PoisonError, RwLock, RwLockReadGuard};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    const WATCHER_STACK_BYTES: usize = 64 << 10;

    /// Shared by the steps that must not be cut short, and taken whole before the process ends.
    static STEPS: RwLock<()> = RwLock::new(());

    pub fn begin_step() -> RwLockReadGuard<'static, ()> {
        super::HANDLED.call_once(watch);
        STEPS.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The thread comes first, so that no handler is ever left without one.
    fn watch() {
        const NO_SIGNALS: [c_int; 0] = [];

        let Ok(signals) = Signals::new(NO_SIGNALS) else {
            return;
        };
        let handle = signals.handle();
        let watcher = std::thread::Builder::new()
            .stack_size(WATCHER_STACK_BYTES)
            .spawn(move || end_between_steps(signals));
        if watcher.is_err() {
            return;
        }

        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            if !super::is_ignored(signal) {
                // A signal that cannot be handled ends the process at once, as it would have.
                let _ = handle.add_signal(signal);
            }
        }
    }

    fn end_between_steps(mut signals: Signals) {
        for signal in signals.forever() {
            let _no_step_runs = STEPS.write();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }
}
