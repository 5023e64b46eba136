//! The command line of glslang's program, which clap cannot express: it has `-vv`, `-?`, `-v [N]`
//! and `--strip [all]`.

use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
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

const MAP_ALL: u32 = MAP_TYPES | MAP_NAMES | MAP_FUNCS;
const DCE_ALL: u32 = DCE_FUNCS | DCE_VARS | DCE_TYPES;
const DO_EVERYTHING: u32 = STRIP | MAP_ALL | DCE_ALL | OPT_LOADSTORE;

pub enum Request {
    Help,
    Version,
    Remap(Remap),
}

#[derive(Default)]
pub struct Remap {
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    /// The bits of glslang's `spirvbin_t::Options`.
    pub bits: u32,
    pub white_list: Option<PathBuf>,
    pub verbosity: usize,
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Outcome<Request> {
    let mut arguments = Arguments(arguments.peekable());
    let mut remap = Remap::default();
    while let Some(flag) = arguments.flag() {
        let flag = flag.as_str();
        match flag {
            "-i" | "--input" => remap.inputs.extend(arguments.paths()),
            "-o" | "--output" => remap.outputs.extend(arguments.paths()),
            "--map" | "--dce" | "--opt" => {
                let list = arguments.required_value(flag)?;
                remap.bits |= bits_of_list(flag, &list.to_string_lossy());
            }
            "-s" | "--strip-all" => remap.bits |= STRIP,
            "--strip" => match arguments.value() {
                Some(list) => remap.bits |= bits_of_strip_list(&list.to_string_lossy())?,
                None => console::warn("--strip does nothing without `all`"),
            },
            "--strip-white-list" => remap.white_list = Some(arguments.required_value(flag)?.into()),
            "--do-everything" => remap.bits |= DO_EVERYTHING,
            "-v" | "--verbose" => remap.verbosity = arguments.verbosity().unwrap_or(1),
            "-vv" | "-vvv" | "-vvvv" | "-vvvvv" => remap.verbosity = flag.matches('v').count(),
            "-V" | "--version" => return Ok(Request::Version),
            "-?" | "-h" | "--help" => return Ok(Request::Help),
            _ => {
                let flag = printable(flag);
                return Err(Failure::Usage(format!("unknown option `{flag}`")));
            }
        }
    }
    Ok(Request::Remap(remap))
}

/// The arguments that are still to be read.
struct Arguments<I: Iterator>(Peekable<I>);

impl<I: Iterator<Item = OsString>> Arguments<I> {
    fn flag(&mut self) -> Option<String> {
        let argument = self.0.next()?;
        Some(argument.to_string_lossy().into_owned())
    }

    /// Takes the next argument, unless it is a flag.
    fn value(&mut self) -> Option<OsString> {
        self.0.next_if(|argument| !is_flag(argument))
    }

    fn required_value(&mut self, flag: &str) -> Outcome<OsString> {
        self.value()
            .ok_or_else(|| Failure::Usage(format!("{flag} needs a value")))
    }

    /// Takes all the arguments up to the next flag.
    fn paths(&mut self) -> impl Iterator<Item = PathBuf> {
        std::iter::from_fn(|| self.value()).map(PathBuf::from)
    }

    /// Takes the next argument if it is a number. A negative level is as quiet as 0.
    fn verbosity(&mut self) -> Option<usize> {
        let text = self.0.peek()?.to_str()?;
        let level: isize = text.parse().ok()?;
        self.0.next();
        Some(usize::try_from(level).unwrap_or(0))
    }
}

fn is_flag(argument: &OsStr) -> bool {
    argument.as_encoded_bytes().starts_with(b"-")
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(is_separator).filter(|word| !word.is_empty())
}

fn is_separator(character: char) -> bool {
    character == ' ' || (character.is_ascii_punctuation() && character != '*')
}

/// Unlike the other lists, that of `--strip` is refused unless it starts with a known word.
fn bits_of_strip_list(list: &str) -> Outcome<u32> {
    match words(list).next() {
        Some("all" | "*") => Ok(bits_of_list("--strip", list)),
        _ => Err(Failure::usage("--strip takes only `all`")),
    }
}

fn bits_of_list(flag: &str, list: &str) -> u32 {
    let mut all_bits = 0;
    for word in words(list) {
        match bits_of_word(flag, word) {
            Some(bits) => all_bits |= bits,
            None => {
                let word = printable(word);
                console::warn(format_args!("{flag}: ignoring the unknown word `{word}`"));
            }
        }
    }
    all_bits
}

fn bits_of_word(flag: &str, word: &str) -> Option<u32> {
    let bits = match (flag, word) {
        ("--map", "all" | "*") => MAP_ALL,
        ("--map", "types") => MAP_TYPES,
        ("--map", "names") => MAP_NAMES,
        ("--map", "funcs") => MAP_FUNCS,
        ("--dce", "all" | "*") => DCE_ALL,
        ("--dce", "types") => DCE_TYPES,
        ("--dce", "funcs") => DCE_FUNCS,
        ("--dce", "vars") => DCE_VARS,
        ("--opt", "all" | "*" | "loadstore") => OPT_LOADSTORE,
        ("--strip", "all" | "*") => STRIP,
        _ => return None,
    };
    Some(bits)
}
