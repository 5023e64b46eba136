//! Passing on how another program has ended.

use std::process::ExitStatus;

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Code(i32),
    #[cfg(unix)]
    Signal(i32),
}

impl Ending {
    pub fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(signal);
        }
        Self::Code(status.code().unwrap_or(1))
    }

    /// Ends this process in the same way. An `ExitCode` would hold only a byte, and no signal.
    #[allow(clippy::exit)]
    pub fn repeat(self) -> ! {
        match self {
            Self::Code(code) => std::process::exit(code),
            #[cfg(unix)]
            Self::Signal(signal) => {
                use rustix::process::{Resource, Rlimit, setrlimit};
                const SIGNALLED: i32 = 128;

                // A core dump of ours could replace the program's.
                let no_core = Rlimit {
                    current: Some(0),
                    maximum: Some(0),
                };
                let _ = setrlimit(Resource::Core, no_core);
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                std::process::exit(SIGNALLED + signal)
            }
        }
    }
}
