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
    let shaders: Vec<&PathBuf> = files
        .iter()
        .zip(verdicts)
        .filter(|(_, is_one)| *is_one)
        .map(|(path, _)| path)
        .collect();
    if shaders.is_empty() {
        return;
    }
    let others: BTreeSet<String> = shaders.iter().map(|path| pattern_for(path)).collect();
    let patterns = if others.len() > MAX_PATTERNS {
        vec!["*".into()]
    } else {
        [format!("*.{}", sought.extension().unwrap_or_default())]
            .into_iter()
            .chain(others)
            .collect()
    };
    let flags: Vec<String> = patterns
        .iter()
        .map(|pattern| format!("--include \"{}\"", printable(pattern)))
        .collect();
    let (files, verb) = (
        count(shaders.len(), "file"),
        if shaders.len() == 1 { "looks" } else { "look" },
    );
    warn(format_args!(
        "passed over {files} that {verb} like shaders; to take all, use {}",
        flags.join(" ")
    ));
}

/// Archives, our own headers and the `.spvz` of a `.spv` do not count, since they are made from the modules beside them.
fn looks_like_shader(path: &Path, sought: Kind) -> bool {
    let Ok(head) = first_bytes(path, HEAD_BYTES) else {
        return false;
    };
    match Kind::of(&head) {
        kind if sought == Kind::Compressed => kind == sought,
        Kind::Compressed => !path.with_extension("spv").is_file(),
        Kind::Module | Kind::Fossilize => true,
        Kind::Text => {
            // An array that the head cuts short is an error.
            let text = text_of(&head);
            !is_our_header(&text) && !read_arrays(&text).is_ok_and(|arrays| arrays.is_empty())
        }
        Kind::Archive | Kind::Other => false,
    }
}

fn pattern_for(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.rfind(".spv.").or(name.rfind('.')) {
        Some(dot) => format!("*{}", glob::Pattern::escape(&name[dot..])),
        None => glob::Pattern::escape(&name),
    }
}
