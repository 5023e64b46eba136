//! `tests/cases`: small modules, each of which names its passes, and what those make of it.

use std::fmt::Write;

use regex::{Captures, Regex};
use spvmin::{Options, Pass};

use crate::support::corpus::{CASES, Sample, directives};
use crate::support::shrunk;
use crate::support::tools::{disassemble, tool};
use crate::support::words::to_bytes;

/// Opens a case in GLSL. One in assembly has a `; passes:` line.
const GLSL_DIRECTIVE: &str = "// passes: ";

/// The numbers of the ids in an assembly case, by which they get their names back in its snapshot.
pub struct Numbering {
    names: Vec<String>,
}

impl Numbering {
    /// New ids take the lowest free numbers, so they never get an old one's name.
    const FIRST: usize = 1000;

    fn id_pattern() -> Regex {
        Regex::new(r"%(\w+)").unwrap()
    }

    pub fn of(source: &str) -> Self {
        let mut names = Vec::new();
        for id in Self::id_pattern().captures_iter(source) {
            let name = id[1].to_owned();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Self { names }
    }

    pub fn numbered(&self, source: &str) -> String {
        let number = |id: &Captures| {
            let index = self.names.iter().position(|name| *name == id[1]).unwrap();
            format!("%{}", Self::FIRST + index)
        };
        Self::id_pattern().replace_all(source, number).into_owned()
    }

    fn named(&self, disassembly: &str) -> String {
        let name = |id: &Captures| match id[1].parse::<usize>() {
            Ok(number) if number >= Self::FIRST => format!("%{}", self.names[number - Self::FIRST]),
            _ => id[0].to_owned(),
        };
        Self::id_pattern()
            .replace_all(disassembly, name)
            .into_owned()
    }
}

fn is_glsl(case: &Sample) -> bool {
    case.text.starts_with(GLSL_DIRECTIVE)
}

fn options_of(case: &Sample) -> Options {
    let list = match case.text.strip_prefix(GLSL_DIRECTIVE) {
        Some(rest) => rest.lines().next(),
        None => directives(&case.text, "passes").next(),
    };
    let list = list.unwrap_or_else(|| panic!("{} names no passes", case.name));
    Options::only(list.split(", ").map(|name| name.parse::<Pass>().unwrap()))
}

fn output_of(case: &Sample) -> Vec<u32> {
    shrunk(&case.words, &options_of(case))
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../cases", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Both texts in full, with a sign before each line that differs.
fn diff(before: &str, after: &str) -> String {
    similar::TextDiff::from_lines(before, after)
        .iter_all_changes()
        .map(|change| format!("{} {change}", change.tag()))
        .collect()
}

/// Each case's own snapshot shows a change better, but needs the disassembler.
#[test]
fn every_output_has_its_recorded_size_and_hash() {
    let mut listing = String::new();
    for case in CASES.iter() {
        let output = output_of(case);
        let hash = blake3::hash(&to_bytes(&output)).to_hex();
        writeln!(
            listing,
            "{}  {}: {} to {} words",
            &hash[..16],
            case.name,
            case.words.len(),
            output.len()
        )
        .unwrap();
    }
    assert_snapshot("all-outputs", &listing);
}

#[test]
fn every_pass_changes_the_output_of_a_case() {
    for &pass in Pass::ALL {
        let depends_on_pass = |case: &Sample| {
            let others = options_of(case).without_pass(pass);
            shrunk(&case.words, &others) != output_of(case)
        };
        assert!(
            CASES.iter().any(depends_on_pass),
            "`{}` needs a case in tests/cases",
            pass.name()
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn assembly_cases_match_their_snapshots() {
    for case in CASES
        .iter()
        .filter(|case| !is_glsl(case) && case.suits_the_tools())
    {
        let output = output_of(case);
        case.assert_valid(&output, options_of(case));
        assert!(output.len() <= case.words.len(), "{} grew", case.name);
        case.assert_valid(&shrunk(&case.words, &Options::default()), "all passes");

        let numbering = Numbering::of(&case.text);
        let before = numbering.named(&disassemble(&case.words));
        let after = numbering.named(&disassemble(&output));
        assert_snapshot(&case.name, &diff(&before, &after));
    }
}

mod pinned_tools {
    use super::*;

    /// With the names that the disassembler makes up for ids, which differ between its versions.
    fn readable(words: &[u32]) -> String {
        let flags = ["--no-header", "--no-indent", "-"];
        let text = tool("spirv-dis", &flags, &to_bytes(words)).unwrap();
        String::from_utf8(text)
            .unwrap()
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("OpName") && !line.starts_with("OpSource"))
            .collect()
    }

    #[test]
    #[ignore = "needs spirv-tools"]
    fn glsl_cases_match_their_snapshots() {
        for case in CASES.iter().filter(|case| is_glsl(case)) {
            let output = output_of(case);
            case.assert_valid(&output, options_of(case));
            assert!(
                output.len() < case.words.len(),
                "{} did not shrink",
                case.name
            );
            assert_snapshot(
                &case.name,
                &diff(&readable(&case.words), &readable(&output)),
            );
        }
    }
}
