//! The log, which `spvmin run` adds up. `docs/reference/layer.md` describes its lines.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

/// Without a file, only problems are reported, on standard error.
pub struct Log(pub Option<PathBuf>);

impl Log {
    /// The file is opened for each line, since a host may close descriptors that it does not know.
    /// One appending write keeps the lines of threads and processes whole, and outlives a crash.
    pub fn write(&self, line: &str) {
        let Some(path) = &self.0 else {
            return;
        };
        let line = line.replace(char::is_control, " ") + "\n";
        // A log that has gone, as when the program outlives `spvmin run`, must not stop the host.
        if let Ok(mut file) = File::options().append(true).create(true).open(path) {
            let _ = file.write_all(line.as_bytes());
        }
    }

    pub fn problem(&self, message: &str) {
        if self.0.is_some() {
            self.write(&format!("problem {message}"));
        } else {
            let _ = writeln!(std::io::stderr(), "spvmin layer: {message}");
        }
    }
}
