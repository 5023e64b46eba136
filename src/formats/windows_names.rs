//! The file names that Windows keeps for devices.

/// Before Windows 11, an extension does not make a device's name a file's.
pub fn is_device_name(name: &str) -> bool {
    const DEVICES: [&str; 6] = ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"];

    let stem = name.split('.').next().unwrap_or_default();
    let stem = stem.trim_end_matches(' ').to_ascii_uppercase();
    match stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        Some(port) => matches!(port.parse(), Ok('1'..='9' | '¹' | '²' | '³')),
        None => DEVICES.contains(&stem.as_str()),
    }
}
