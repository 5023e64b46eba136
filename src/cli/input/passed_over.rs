//! Pointing out the files that the default search leaves out, although they look like shaders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::kind::{Kind, first_bytes, text_of};
use crate::cli::batch::{self, Progress};
use crate::cli::console::{count, printable, warn};
use crate::formats::c_array::{is_our_header, read_arrays};

/// Enough for a licence and a few declarations before an array.
const HEAD_BYTES: usize = 16 << 10;
/// With more patterns than this, one that takes everything is the better advice.
const MAX_PATTERNS: usize = 8;

/// `sought` is the kind whose extension the search takes.
pub fn warn_of_shaders_among(files: &[PathBuf], sought: Kind) {
    let verdicts = batch::map(files, Progress::Hidden, |_, path| {
        looks_like_shader(path, sought)
    });
    let mut shaders = Vec::new();
    for (path, is_shader) in files.iter().zip(verdicts) {
        if is_shader {
            shaders.push(path.as_path());
        }
    }
    if shaders.is_empty() {
        return;
    }

    let files = count(shaders.len(), "file");
    let look = if shaders.len() == 1 { "looks" } else { "look" };
    let flags = include_flags(&shaders, sought);
    warn(format_args!(
        "passed over {files} that {look} like shaders; to take all, use {flags}"
    ));
}

/// Archives, our own headers and the `.spvz` of a `.spv` do not count, since they are made from the
/// modules beside them.
fn looks_like_shader(path: &Path, sought: Kind) -> bool {
    let Ok(head) = first_bytes(path, HEAD_BYTES) else {
        return false;
    };
    let kind = Kind::of(&head);
    if sought == Kind::Compressed {
        return kind == Kind::Compressed;
    }
    match kind {
        Kind::Module | Kind::Fossilize => true,
        Kind::Compressed => !path.with_extension("spv").is_file(),
        Kind::Text => has_foreign_array(&text_of(&head)),
        Kind::Archive | Kind::Other => false,
    }
}

fn has_foreign_array(head: &str) -> bool {
    if is_our_header(head) {
        return false;
    }
    match read_arrays(head) {
        Ok(arrays) => !arrays.is_empty(),
        // An array that the head cuts short is an error.
        Err(_) => true,
    }
}

/// The flags for a search that takes `shaders` as well as what it takes now.
fn include_flags(shaders: &[&Path], sought: Kind) -> String {
    let patterns: BTreeSet<String> = shaders.iter().map(|path| pattern_for(path)).collect();
    if patterns.len() > MAX_PATTERNS {
        return include_flag("*");
    }

    let default_pattern = format!("*.{}", sought.extension().unwrap_or_default());
    let mut flags = vec![include_flag(&default_pattern)];
    flags.extend(patterns.iter().map(|pattern| include_flag(pattern)));
    flags.join(" ")
}

fn include_flag(pattern: &str) -> String {
    format!("--include \"{}\"", printable(pattern))
}

fn pattern_for(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.rfind(".spv.").or(name.rfind('.')) {
        Some(dot) => format!("*{}", glob::Pattern::escape(&name[dot..])),
        None => glob::Pattern::escape(&name),
    }
}
