//! The original's command line, which clap cannot express (`-vv`, `-?`, `-v [N]`, `--strip [all]`).

use std::ffi::OsString;
use std::path::PathBuf;

use crate::cli::console::{self, Failure, Outcome, printable};
use crate::options::remap_bits::*;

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

@FILE stands for the arguments in FILE, one to a line, unless a file is called @FILE.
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
    pub bits: u32,
    pub white_list: Option<PathBuf>,
    pub verbosity: usize,
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Outcome<Request> {
    let mut arguments = arguments.peekable();
    let mut remap = Remap {
        inputs: Vec::new(),
        outputs: Vec::new(),
        bits: 0,
        white_list: None,
        verbosity: 0,
    };
    let is_value = |argument: &OsString| !argument.as_encoded_bytes().starts_with(b"-");
    while let Some(argument) = arguments.next() {
        let flag = &*argument.to_string_lossy();
        let mut values = std::iter::from_fn(|| arguments.next_if(is_value));
        let missing = || Failure::Usage(format!("{flag} needs a value"));
        match flag {
            "-i" | "--input" => remap.inputs.extend(values.map(PathBuf::from)),
            "-o" | "--output" => remap.outputs.extend(values.map(PathBuf::from)),
            "--map" | "--dce" | "--opt" => {
                remap.bits |=
                    bits_of_list(flag, &values.next().ok_or_else(missing)?.to_string_lossy())
            }
            "-s" | "--strip-all" => remap.bits |= STRIP,
            "--strip" => match values.next() {
                Some(list)
                    if words(&list.to_string_lossy())
                        .next()
                        .and_then(|word| bits_of(flag, word))
                        .is_some() =>
                {
                    remap.bits |= bits_of_list(flag, &list.to_string_lossy())
                }
                Some(_) => return Err(Failure::usage("--strip takes only `all`")),
                None => console::warn("--strip does nothing without `all`"),
            },
            "--strip-white-list" => {
                remap.white_list = Some(values.next().ok_or_else(missing)?.into())
            }
            "--do-everything" => remap.bits |= 0xFF,
            "-v" | "--verbose" => {
                // A negative level is as quiet as 0.
                let level = |argument: &OsString| {
                    Some(
                        argument
                            .to_str()?
                            .parse::<isize>()
                            .ok()?
                            .max(0)
                            .unsigned_abs(),
                    )
                };
                remap.verbosity = arguments
                    .next_if(|next| level(next).is_some())
                    .as_ref()
                    .and_then(level)
                    .unwrap_or(1);
            }
            "-vv" | "-vvv" | "-vvvv" | "-vvvvv" => remap.verbosity = flag.len() - 1,
            "-V" | "--version" => return Ok(Request::Version),
            "-?" | "-h" | "--help" => return Ok(Request::Help),
            _ => {
                return Err(Failure::Usage(format!(
                    "unknown option `{}`",
                    printable(flag)
                )));
            }
        }
    }
    Ok(Request::Remap(remap))
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_ascii_punctuation() && c != '*' || c == ' ')
        .filter(|word| !word.is_empty())
}

fn bits_of_list(flag: &str, list: &str) -> u32 {
    let mut all = 0;
    for word in words(list) {
        match bits_of(flag, word) {
            Some(bits) => all |= bits,
            None => console::warn(format_args!(
                "{flag}: ignoring the unknown word `{}`",
                printable(word)
            )),
        }
    }
    all
}

fn bits_of(flag: &str, word: &str) -> Option<u32> {
    Some(match (flag, word) {
        ("--map", "all" | "*") => MAP_TYPES | MAP_NAMES | MAP_FUNCS,
        ("--map", "types") => MAP_TYPES,
        ("--map", "names") => MAP_NAMES,
        ("--map", "funcs") => MAP_FUNCS,
        ("--dce", "all" | "*") => DCE_FUNCS | DCE_VARS | DCE_TYPES,
        ("--dce", "types") => DCE_TYPES,
        ("--dce", "funcs") => DCE_FUNCS,
        ("--dce", "vars") => DCE_VARS,
        ("--opt", "all" | "*" | "loadstore") => OPT_LOADSTORE,
        ("--strip", "all" | "*") => STRIP,
        _ => return None,
    })
}
