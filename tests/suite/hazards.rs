//! The `keep`, `drop` and `count` lines of `corpus/hazards`.

use regex::Regex;
use spvmin::{Options, Pass};

use crate::support::corpus::{HAZARDS, Sample, directives};
use crate::support::programs::Sandbox;
use crate::support::tools::disassemble;
use crate::support::words::{from_bytes, to_bytes};
use crate::support::{remap_options, shrunk};

#[test]
#[ignore = "needs spirv-tools"]
fn every_hazard_meets_its_rules_under_the_remap_options() {
    assert_rules_hold(HAZARDS.iter(), &remap_options());
}

/// A `remap only` line gives the reason why a hazard's rules do not suit the deep passes.
#[test]
#[ignore = "needs spirv-tools"]
fn every_hazard_meets_its_rules_under_all_passes() {
    let suited = HAZARDS
        .iter()
        .filter(|hazard| directives(&hazard.text, "remap only").next().is_none());
    assert_rules_hold(suited, &Options::default());
}

/// With a `flags` line, the rules are about `spvmin shrink` with those flags. `expect: refusal` says that it fails.
#[test]
#[ignore = "needs spirv-tools"]
fn every_hazard_with_flags_meets_its_rules_and_settles() {
    let mut count = 0;
    for hazard in HAZARDS.iter() {
        let Some(flags) = flags_of(hazard) else {
            continue;
        };
        count += 1;
        let sandbox = Sandbox::new();
        sandbox.write("hazard.spv", to_bytes(&hazard.words));
        let ran = sandbox.spvmin(&format!("shrink hazard.spv -o out/once.spv {flags}"));
        if directives(&hazard.text, "expect").any(|expected| expected == "refusal") {
            ran.fails(1, &["hazard.spv"]);
            assert!(!sandbox.path("out/once.spv").exists(), "{}", hazard.name);
            continue;
        }
        ran.succeeds();
        let output = from_bytes(sandbox.read("out/once.spv"));
        hazard.assert_valid(&output, flags);
        assert_eq!(broken_rules(hazard, &output), Vec::<String>::new());
        sandbox
            .spvmin(&format!("shrink out/once.spv -o out/twice.spv {flags}"))
            .succeeds();
        assert!(
            sandbox.read("out/twice.spv") == sandbox.read("out/once.spv"),
            "{}",
            hazard.name
        );
    }
    assert!(count >= 6);
}

fn flags_of(hazard: &Sample) -> Option<&str> {
    directives(&hazard.text, "flags").next()
}

fn assert_rules_hold<'a>(hazards: impl Iterator<Item = &'a Sample>, options: &Options) {
    let without_flags = hazards.filter(|hazard| flags_of(hazard).is_none());
    let results: Vec<Vec<String>> = without_flags
        .map(|hazard| broken_rules(hazard, &shrink_hazard(hazard, options)))
        .collect();
    assert!(results.len() > 40);
    let broken = results.concat();
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

/// A `not inlined` line gives the reason why the rules need the hazard's functions to stay.
fn shrink_hazard(hazard: &Sample, options: &Options) -> Vec<u32> {
    if directives(&hazard.text, "not inlined").next().is_some() {
        return shrunk(&hazard.words, &options.clone().without_pass(Pass::Inline));
    }
    shrunk(&hazard.words, options)
}

fn broken_rules(hazard: &Sample, output: &[u32]) -> Vec<String> {
    let output = disassemble(output);
    let matches = |pattern: &str| {
        let pattern = Regex::new(pattern).unwrap();
        output.lines().filter(|line| pattern.is_match(line)).count()
    };
    let is_met = |kind: &str, rule: &str| match kind {
        "keep" => matches(rule) > 0,
        "drop" => matches(rule) == 0,
        _ => rule
            .split_once(' ')
            .is_some_and(|(count, pattern)| matches(pattern).to_string() == count),
    };
    let rules = ["keep", "drop", "count"]
        .map(|kind| directives(&hazard.text, kind).map(move |rule| (kind, rule)));
    let broken = rules
        .into_iter()
        .flatten()
        .filter(|&(kind, rule)| !is_met(kind, rule));
    broken
        .map(|(kind, rule)| format!("{} breaks `{kind}: {rule}`:\n{output}", hazard.name))
        .collect()
}
