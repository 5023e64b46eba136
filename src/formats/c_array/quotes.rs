//! Where strings that can span lines start and end, in C++, Rust, C#, JavaScript, Go and Python.

/// If `text` starts a string that can span lines: the length of its opening mark, and its closing mark.
pub fn long_quotes(text: &str) -> Option<(usize, String)> {
    let opening = |after: &str| text.len() - after.len();
    let after_any =
        |prefixes: &[&str]| prefixes.iter().find_map(|prefix| text.strip_prefix(prefix));
    match text.as_bytes() {
        [b'`', ..] => Some((1, "`".into())),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => Some((3, text[..3].into())),
        [b'@', ..] => Some((opening(after_any(&["@\"", "@$\""])?), "\"".into())),
        [b'R' | b'L' | b'u' | b'U', ..] => {
            let after = after_any(&["R\"", "LR\"", "uR\"", "UR\"", "u8R\""])?;
            // C++ allows a delimiter of 16 characters.
            let length = after
                .bytes()
                .take(17)
                .take_while(|&byte| byte != b'"')
                .position(|byte| byte == b'(')?;
            Some((
                opening(after) + length + 1,
                format!("){}\"", &after[..length]),
            ))
        }
        [b'r' | b'b' | b'c', ..] => {
            let after =
                after_any(&["r", "br", "cr"]).filter(|after| !after.starts_with("\"\"\""))?;
            let inside = after.trim_start_matches('#').strip_prefix('"')?;
            Some((
                opening(inside),
                format!("\"{}", &after[..after.len() - inside.len() - 1]),
            ))
        }
        _ => None,
    }
}

/// How much of `inside`, which is `string` without its opening mark, comes before the closing mark.
pub fn inside_length(string: &str, inside: &str, closing: &str) -> Option<usize> {
    match string.as_bytes() {
        [b'@', ..] => verbatim_length(inside),
        // Go has no escapes in backticks, and its strings can end with a backslash.
        [b'`', ..] => inside.match_indices('`').map(|(at, _)| at).find(|&at| {
            !inside[..at].ends_with('\\')
                || inside[..at].ends_with("\\\\")
                || inside[at + 1..].starts_with(['\r', '\n'])
        }),
        _ => inside.find(closing),
    }
}

/// In C#'s verbatim strings, a quote is escaped by doubling it.
fn verbatim_length(inside: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += inside[at..].find('"')?;
        if !inside[at + 1..].starts_with('"') {
            return Some(at);
        }
        at += 2;
    }
}
