//! Windows' rules for paths. Elsewhere these functions change nothing and object to nothing.

use std::path::{Component, Path, PathBuf, Prefix};

/// `path` with `/` between its parts, so that listings and manifests are the same on every system.
pub fn with_slashes(path: &Path) -> PathBuf {
    // After `\\?\`, Windows takes a slash for part of a name.
    let can_change = |_: &&str| cfg!(windows) && !prefix(path).is_some_and(|prefix| prefix.is_verbatim());
    path.to_str().filter(can_change).map_or_else(|| path.into(), |text| text.replace('\\', "/").into())
}

/// A glob or an entry's name as the user typed it, with `/` between its parts.
pub fn pattern_with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    if let Component::Prefix(prefix) = path.components().next()? { Some(prefix.kind()) } else { None }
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
    let Ok(name) = std::str::from_utf8(name) else { return Some("a name on Windows must be Unicode") };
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
    path.ancestors().take_while(to_make).find_map(|part| objection_to_name(part.file_name()?.as_encoded_bytes()))
}

/// Before Windows 11, an extension does not make a device's name a file's.
fn is_reserved(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    match stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        Some(port) => matches!(port.parse(), Ok('1'..='9' | '¹' | '²' | '³')),
        None => ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"].contains(&&*stem),
    }
}
