//! The `keep`, `drop` and `count` lines of `corpus/hazards`.

use regex::Regex;

use crate::support::corpus::{HAZARDS, directives};
use crate::support::tools::disassemble;
use crate::support::{remap_options, shrunk};

#[test]
fn every_hazard_meets_its_rules() {
    assert!(HAZARDS.len() > 40);
    for hazard in HAZARDS.iter() {
        let output = disassemble(&shrunk(&hazard.words, &remap_options()));
        let matches = |pattern: &str| {
            let pattern = Regex::new(pattern).unwrap();
            output.lines().filter(|line| pattern.is_match(line)).count()
        };
        for pattern in directives(&hazard.text, "keep") {
            assert_ne!(matches(pattern), 0, "{} lost {pattern}:\n{output}", hazard.name);
        }
        for pattern in directives(&hazard.text, "drop") {
            assert_eq!(matches(pattern), 0, "{} kept {pattern}:\n{output}", hazard.name);
        }
        for (count, pattern) in directives(&hazard.text, "count").map(|rule| rule.split_once(' ').unwrap()) {
            assert_eq!(matches(pattern).to_string(), count, "{}: {pattern}:\n{output}", hazard.name);
        }
    }
}
