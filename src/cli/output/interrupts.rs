//! What signals do to a run that is writing.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

/// Whoever asks first handles the signals that end a run.
static HANDLED: Once = Once::new();

/// Makes the limit on file sizes an error to report, like a full disk, where it would end the process.
pub fn survive_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
}

/// A flag that an interrupt sets, in place of ending the process.
pub fn as_flag() -> io::Result<Arc<AtomicBool>> {
    HANDLED.call_once(|| {});
    let flag = Arc::default();
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

/// From `begin` until this is dropped, a signal waits to end the process. A thread may have only one that has begun.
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

    /// Shared by the steps that must not be cut short, and taken whole before the process ends.
    static STEPS: RwLock<()> = RwLock::new(());

    pub fn begin_step() -> RwLockReadGuard<'static, ()> {
        super::HANDLED.call_once(watch);
        STEPS.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The thread comes first, so that no handler is ever left without one.
    fn watch() {
        let Ok(mut signals) = Signals::new([0; 0]) else {
            return;
        };
        let handle = signals.handle();
        let watcher = std::thread::Builder::new()
            .stack_size(64 << 10)
            .spawn(move || {
                for signal in signals.forever() {
                    let _alone = STEPS.write();
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            });
        let ignored = ignored_signals();
        let is_heeded = |signal: &c_int| watcher.is_ok() && ignored >> (signal - 1) & 1 == 0;
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
            .into_iter()
            .filter(is_heeded)
            .for_each(|signal| _ = handle.add_signal(signal));
    }

    /// A bit for each signal that the caller had ignored, as `nohup` does. A handler would undo that.
    fn ignored_signals() -> u64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
            .unwrap_or(0)
    }
}
