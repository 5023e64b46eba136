//! The original's command line, which clap cannot express (`-vv`, `-?`, `-v [N]`, `--strip [all]`).

use std::ffi::OsString;
use std::path::PathBuf;

use crate::cli::console::{self, Failure, Outcome, printable};
use crate::{Ids, Options, Pass, StableIds};

pub const USAGE: &str = "\
Usage: spirv-remap [OPTIONS] -i FILE... -o DIRECTORY|FILE...

  -i, --input FILE...             the modules to read
  -o, --output DIRECTORY|FILE...  one directory, or a file for each input (which may be the input)
  --map all|types|names|funcs     give these canonical ids
  --dce all|types|funcs|vars      remove these where they are dead
  --opt all|loadstore             forward loads and stores
  -s, --strip-all, --strip all    remove debug info
  --strip-white-list FILE         keep the names that contain one of this file's lines
  --do-everything                 --map all --dce all --opt all --strip all
  -v [N], -vv ... -vvvvv, --verbose [N]
  -V, --version
  -?, --help

Join list words with commas or colons; * means all. With no pass options, modules are copied.
Exit status: 0 on success, 5 on any failure.
";

pub enum Request {
    Help,
    Version,
    Remap(Remap),
}

pub struct Remap {
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    pub options: Options,
    pub white_list: Option<PathBuf>,
    pub verbosity: usize,
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Outcome<Request> {
    let mut arguments = arguments.peekable();
    let stable_ids = StableIds { declarations: false, names: false, functions: false };
    let options = Options { stable_ids, ..Options::only([]) };
    let mut remap = Remap { inputs: Vec::new(), outputs: Vec::new(), options, white_list: None, verbosity: 0 };
    let is_value = |argument: &OsString| !argument.as_encoded_bytes().starts_with(b"-");
    while let Some(argument) = arguments.next() {
        let flag = &*argument.to_string_lossy();
        let mut values = std::iter::from_fn(|| arguments.next_if(is_value));
        let missing = || Failure::Usage(format!("{flag} needs a value"));
        match flag {
            "-i" | "--input" => remap.inputs.extend(values.map(PathBuf::from)),
            "-o" | "--output" => remap.outputs.extend(values.map(PathBuf::from)),
            "--map" | "--dce" | "--opt" => {
                let list = values.next().ok_or_else(missing)?;
                for word in list.to_string_lossy().split(|c: char| c.is_ascii_punctuation() && c != '*' || c == ' ') {
                    if !word.is_empty() && !enable(&mut remap.options, flag, word) {
                        console::warn(format_args!("{flag}: ignoring the unknown word `{}`", printable(word)));
                    }
                }
            }
            "-s" | "--strip-all" => _ = enable(&mut remap.options, "--strip", "all"),
            "--strip" => match values.next() {
                Some(word) if enable(&mut remap.options, flag, &word.to_string_lossy()) => {}
                Some(_) => return Err(Failure::usage("--strip takes only `all`")),
                None => console::warn("--strip does nothing without `all`"),
            },
            "--strip-white-list" => remap.white_list = Some(values.next().ok_or_else(missing)?.into()),
            "--do-everything" => {
                for flag in ["--map", "--dce", "--opt", "--strip"] {
                    enable(&mut remap.options, flag, "all");
                }
            }
            "-v" | "--verbose" => {
                let level = |argument: &OsString| argument.to_str()?.parse().ok();
                remap.verbosity = arguments.next_if(|next| level(next).is_some()).as_ref().and_then(level).unwrap_or(1);
            }
            "-vv" | "-vvv" | "-vvvv" | "-vvvvv" => remap.verbosity = flag.len() - 1,
            "-V" | "--version" => return Ok(Request::Version),
            "-?" | "-h" | "--help" => return Ok(Request::Help),
            _ => return Err(Failure::Usage(format!("unknown option `{}`", printable(flag)))),
        }
    }
    Ok(Request::Remap(remap))
}

/// False if the flag has no such word.
fn enable(options: &mut Options, flag: &str, word: &str) -> bool {
    let passes: &[Pass] = match (flag, word) {
        ("--map", "all" | "*") => return ["types", "names", "funcs"].iter().all(|word| enable(options, flag, word)),
        ("--map", "types" | "names" | "funcs") => {
            options.ids = Ids::Stable;
            options.stable_ids.declarations |= word == "types";
            options.stable_ids.names |= word == "names";
            options.stable_ids.functions |= word == "funcs";
            if word == "types" { &[Pass::Order] } else { &[] }
        }
        ("--dce", "all" | "*") => &[Pass::DeadFunctions, Pass::DeadVariables, Pass::DeadTypes, Pass::Merge],
        ("--dce", "types") => &[Pass::DeadTypes, Pass::Merge],
        ("--dce", "funcs") => &[Pass::DeadFunctions],
        ("--dce", "vars") => &[Pass::DeadVariables],
        ("--opt", "all" | "*" | "loadstore") => &[Pass::Forward],
        ("--strip", "all" | "*") => &[Pass::Strip],
        _ => return false,
    };
    options.passes = passes.iter().fold(options.passes, |set, &pass| set.with(pass));
    true
}
