//! The command line, with each `@file` replaced by the file's lines.

use std::ffi::OsString;
use std::path::Path;

use crate::cli::console::{About, Outcome};
use crate::cli::input::archive::os_string;
use crate::cli::input::kind::text_of;

/// A line is one argument, without the spaces and quotes around it. Lists do not nest, and `--` ends them.
pub fn expanded() -> Outcome<Vec<OsString>> {
    let (mut arguments, mut takes_lists) = (Vec::new(), true);
    for argument in std::env::args_os() {
        takes_lists &= argument != "--";
        match argument.to_str().and_then(|text| text.strip_prefix('@')).filter(|_| takes_lists && !arguments.is_empty())
        {
            Some(list) => arguments.extend(lines(&std::fs::read(list).about(Path::new(&argument))?)),
            None => arguments.push(argument),
        }
    }
    Ok(arguments)
}

fn lines(file: &[u8]) -> Vec<OsString> {
    let text = encoding_rs::Encoding::for_bom(file).map(|_| text_of(file));
    let lines =
        text.as_ref().map_or(file, |text| text.as_bytes()).split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let unquoted = lines.map(|line| line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line));
    unquoted.filter(|line| !line.is_empty()).map(os_string).collect()
}
