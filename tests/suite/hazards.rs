//! The `keep`, `drop` and `count` lines of `corpus/hazards`.

use regex::Regex;
use spvmin::{Options, Pass};

use crate::support::corpus::{HAZARDS, Sample, directives};
use crate::support::tools::disassemble;
use crate::support::{remap_options, shrunk};

#[test]
fn every_hazard_meets_its_rules_under_the_remap_options() {
    assert_rules_hold(HAZARDS.iter(), &remap_options());
}

/// A `remap only` line gives the reason why a hazard's rules do not suit the deep passes.
#[test]
fn every_hazard_meets_its_rules_under_all_passes() {
    let suited = HAZARDS.iter().filter(|hazard| directives(&hazard.text, "remap only").next().is_none());
    assert_rules_hold(suited, &Options::default());
}

fn assert_rules_hold<'a>(hazards: impl Iterator<Item = &'a Sample>, options: &Options) {
    let results: Vec<Vec<String>> = hazards.map(|hazard| broken_rules(hazard, options)).collect();
    assert!(results.len() > 40);
    let broken = results.concat();
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

fn broken_rules(hazard: &Sample, options: &Options) -> Vec<String> {
    // A `not inlined` line gives the reason why the rules need the hazard's functions to stay.
    let keeps_calls = directives(&hazard.text, "not inlined").next().is_some();
    let options = if keeps_calls { &options.clone().without_pass(Pass::Inline) } else { options };
    let output = disassemble(&shrunk(&hazard.words, options));
    let matches = |pattern: &str| {
        let pattern = Regex::new(pattern).unwrap();
        output.lines().filter(|line| pattern.is_match(line)).count()
    };
    let is_met = |kind: &str, rule: &str| match kind {
        "keep" => matches(rule) > 0,
        "drop" => matches(rule) == 0,
        _ => rule.split_once(' ').is_some_and(|(count, pattern)| matches(pattern).to_string() == count),
    };
    let rules = ["keep", "drop", "count"].map(|kind| directives(&hazard.text, kind).map(move |rule| (kind, rule)));
    let broken = rules.into_iter().flatten().filter(|&(kind, rule)| !is_met(kind, rule));
    broken.map(|(kind, rule)| format!("{} breaks `{kind}: {rule}`:\n{output}", hazard.name)).collect()
}
