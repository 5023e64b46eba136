//! Windows' rules for paths and files. Elsewhere these functions change nothing and object to nothing.

use std::path::{Component, Path, PathBuf, Prefix};

/// `path` with `/` between its parts, so that listings and manifests are the same on every system.
pub fn with_slashes(path: &Path) -> PathBuf {
    // After `\\?\`, Windows takes a slash for part of a name.
    let can_change =
        |_: &&str| cfg!(windows) && !prefix(path).is_some_and(|prefix| prefix.is_verbatim());
    path.to_str()
        .filter(can_change)
        .map_or_else(|| path.into(), |text| text.replace('\\', "/").into())
}

/// A glob or an entry's name as the user typed it, with `/` between its parts.
pub fn pattern_with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    if let Component::Prefix(prefix) = path.components().next()? {
        Some(prefix.kind())
    } else {
        None
    }
}

/// `NUL` or a named pipe. Windows gives no metadata for these, so they are known by name.
pub fn is_device(path: &Path) -> bool {
    let is_pipe = || matches!(prefix(path), Some(Prefix::DeviceNS(name)) if name.eq_ignore_ascii_case("pipe"));
    cfg!(windows) && (path.as_os_str().eq_ignore_ascii_case("NUL") || is_pipe())
}

/// Why a file of this name would be refused, or be written to a device, a hidden stream or another name.
pub fn objection_to_name(name: &[u8]) -> Option<&'static str> {
    if !cfg!(windows) {
        return None;
    }
    let Ok(name) = std::str::from_utf8(name) else {
        return Some("a name on Windows must be Unicode");
    };
    if name.contains(|c| c < ' ' || r#"<>:"\|?*"#.contains(c)) {
        Some(r#"a name on Windows cannot hold < > : " \ | ? * or a control character"#)
    } else if name.ends_with(['.', ' ']) {
        Some("a name on Windows cannot end in a dot or a space")
    } else {
        is_reserved(name).then_some("Windows keeps this name for a device")
    }
}

/// Like `objection_to_name`, for an output's name and for the folders that would be made for it.
pub fn objection_to_output(path: &Path) -> Option<&'static str> {
    if !cfg!(windows) || is_device(path) {
        return None;
    }
    let to_make = |part: &&Path| *part == path || !part.is_dir();
    path.ancestors()
        .take_while(to_make)
        .find_map(|part| objection_to_name(part.file_name()?.as_encoded_bytes()))
}

/// Before Windows 11, an extension does not make a device's name a file's.
fn is_reserved(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end_matches(' ')
        .to_ascii_uppercase();
    match stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        Some(port) => matches!(port.parse(), Ok('1'..='9' | '¹' | '²' | '³')),
        None => ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"].contains(&&*stem),
    }
}

/// Waits until no other run holds the folder of `path`. The lock is a file that Windows deletes when it is closed,
/// however the process ends. Where none can be made, there is no lock.
#[cfg(windows)]
pub fn lock_folder_of(path: &Path) -> Option<std::fs::File> {
    use std::os::windows::fs::OpenOptionsExt;
    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;

    let lock = path
        .canonicalize()
        .unwrap_or(path.into())
        .with_file_name(".spvmin-lock.tmp");
    let (mut options, mut denials) = (std::fs::File::options(), 0);
    options
        .write(true)
        .create(true)
        .share_mode(0)
        .custom_flags(DELETE_ON_CLOSE);
    loop {
        match options.open(&lock).map_err(|cause| cause.raw_os_error()) {
            Err(Some(SHARING_VIOLATION)) => denials = 0,
            // Access is also denied for the moment in which the last holder's file is deleted.
            Err(Some(ACCESS_DENIED)) if denials < 50 => denials += 1,
            opened => return opened.ok(),
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// Whether Windows has said that a pipe's reader is gone, in the words that Rust does not take for `BrokenPipe`.
pub fn is_disconnected(cause: &std::io::Error) -> bool {
    const PIPE_NOT_CONNECTED: i32 = 233;
    cfg!(windows) && cause.raw_os_error() == Some(PIPE_NOT_CONNECTED)
}
