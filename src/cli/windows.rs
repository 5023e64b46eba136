//! Windows' rules for paths and files. Elsewhere these functions change nothing and object to
//! nothing.

use std::path::{Component, Path, PathBuf, Prefix};

use crate::formats::windows_names::is_device_name;

/// `path` with `/` between its parts, so that listings and manifests are the same on every system.
pub fn with_slashes(path: &Path) -> PathBuf {
    if !cfg!(windows) || is_verbatim(path) {
        return path.into();
    }
    match path.to_str() {
        Some(text) => text.replace('\\', "/").into(),
        None => path.into(),
    }
}

/// Whether the path starts with `\\?\`, after which Windows takes a slash for part of a name.
fn is_verbatim(path: &Path) -> bool {
    prefix(path).is_some_and(|prefix| prefix.is_verbatim())
}

/// A glob or an entry's name as the user typed it, with `/` between its parts.
pub fn pattern_with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next() {
        Some(Component::Prefix(prefix)) => Some(prefix.kind()),
        _ => None,
    }
}

/// `NUL` or a named pipe. Windows gives no metadata for these, so they are known by name.
pub fn is_device(path: &Path) -> bool {
    cfg!(windows) && (path.as_os_str().eq_ignore_ascii_case("NUL") || is_named_pipe(path))
}

fn is_named_pipe(path: &Path) -> bool {
    matches!(prefix(path), Some(Prefix::DeviceNS(name)) if name.eq_ignore_ascii_case("pipe"))
}

/// Why a file of this name would be refused, or be written to a device, a hidden stream or another
/// name.
pub fn objection_to_name(name: &[u8]) -> Option<&'static str> {
    if !cfg!(windows) {
        return None;
    }
    let Ok(name) = std::str::from_utf8(name) else {
        return Some("a name on Windows must be Unicode");
    };

    if name.contains(is_forbidden_in_names) {
        Some(r#"a name on Windows cannot hold < > : " \ | ? * or a control character"#)
    } else if name.ends_with(['.', ' ']) {
        Some("a name on Windows cannot end in a dot or a space")
    } else if is_device_name(name) {
        Some("Windows keeps this name for a device")
    } else {
        None
    }
}

fn is_forbidden_in_names(c: char) -> bool {
    c < ' ' || matches!(c, '<' | '>' | ':' | '"' | '\\' | '|' | '?' | '*')
}

/// Like `objection_to_name`, for an output's name and for the folders that would be made for it.
pub fn objection_to_output(path: &Path) -> Option<&'static str> {
    if !cfg!(windows) || is_device(path) {
        return None;
    }
    let missing_folders = path
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.is_dir());
    std::iter::once(path)
        .chain(missing_folders)
        .filter_map(Path::file_name)
        .find_map(|name| objection_to_name(name.as_encoded_bytes()))
}

/// Waits until no other run holds the folder of `path`. The lock is a file that Windows deletes
/// when it is closed, however the process ends. Where none can be made, there is no lock.
#[cfg(windows)]
pub fn lock_folder_of(path: &Path) -> Option<std::fs::File> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::Duration;

    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const NO_SHARING: u32 = 0;
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    const MAX_DENIALS: u32 = 50;
    const RETRY_AFTER: Duration = Duration::from_millis(20);

    let resolved = path.canonicalize().unwrap_or(path.into());
    let lock = resolved.with_file_name(".spvmin-lock.tmp");
    let mut options = std::fs::File::options();
    options
        .write(true)
        .create(true)
        .share_mode(NO_SHARING)
        .custom_flags(DELETE_ON_CLOSE);

    let mut denials = 0;
    loop {
        let cause = match options.open(&lock) {
            Ok(file) => return Some(file),
            Err(cause) => cause,
        };
        match cause.raw_os_error() {
            Some(SHARING_VIOLATION) => denials = 0,
            // Access is also denied for the moment in which the last holder's file is deleted.
            Some(ACCESS_DENIED) if denials < MAX_DENIALS => denials += 1,
            _ => return None,
        }
        std::thread::sleep(RETRY_AFTER);
    }
}

/// Whether Windows has said that a pipe's reader is gone, with the error that Rust does not take
/// for `BrokenPipe`.
pub fn is_disconnected(cause: &std::io::Error) -> bool {
    const PIPE_NOT_CONNECTED: i32 = 233;
    cfg!(windows) && cause.raw_os_error() == Some(PIPE_NOT_CONNECTED)
}
