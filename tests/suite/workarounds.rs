//! `src/workarounds`, the table in `docs/reference/workarounds.md` and the cases that they name stay in step.

use std::collections::BTreeMap;

use regex::Regex;

use crate::support::corpus::{files, path};

const PAGE: &str = "docs/reference/workarounds.md";

/// Each rule's cases, by the rule's name. A case is a file, or `FILE::TEST`.
type Rules = BTreeMap<String, Vec<String>>;

fn read(file: &str) -> String {
    std::fs::read_to_string(path(file)).unwrap_or_else(|cause| panic!("{file}: {cause}"))
}

fn rules_in_module() -> Rules {
    let item = Regex::new(r"(?m)((?:^(?:///|#\[).*\n)*)^pub (?:const fn|fn|const) (\w+)").unwrap();
    let case = Regex::new(r"/// Case: `(.+)`").unwrap();

    let mut rules = Rules::new();
    for file in files(&path("src/workarounds")) {
        let program = file.file_stem().unwrap().display();
        let source = std::fs::read_to_string(&file).unwrap();
        for found in item.captures_iter(&source) {
            let comment = &found[1];
            let name = format!("{program}::{}", &found[2]);
            let cases: Vec<String> = case
                .captures_iter(comment)
                .map(|line| line[1].to_owned())
                .collect();
            assert_eq!(
                cases.is_empty(),
                comment.contains("/// No case."),
                "the comment of {name} needs either `Case:` lines or `No case.`"
            );
            rules.insert(name, cases);
        }
    }
    rules
}

fn rules_in_table() -> Rules {
    let row = Regex::new(r"(?m)^\| `(\w+::\w+)` \|.*\| (.+) \|").unwrap();
    let link = Regex::new(r"\]\(\.\./\.\./([^)]+)\)(?:: `(\w+)`)?").unwrap();

    let mut rules = Rules::new();
    for found in row.captures_iter(&read(PAGE)) {
        let mut cases = Vec::new();
        for case in link.captures_iter(&found[2]) {
            let file = &case[1];
            match case.get(2) {
                Some(test) => cases.push(format!("{file}::{}", test.as_str())),
                None => cases.push(file.to_owned()),
            }
        }
        rules.insert(found[1].to_owned(), cases);
    }
    rules
}

#[test]
fn the_table_lists_each_rule_with_its_cases() {
    let in_module = rules_in_module();
    let in_table = rules_in_table();
    assert!(!in_module.is_empty());
    for name in in_module.keys().chain(in_table.keys()) {
        assert_eq!(
            in_module.get(name),
            in_table.get(name),
            "{name}: the module (left) and {PAGE} (right) differ"
        );
    }
}

#[test]
fn every_case_exists() {
    for (name, cases) in rules_in_module() {
        for case in cases {
            let exists = match case.split_once("::") {
                Some((file, test)) => read(file).contains(&format!("fn {test}()")),
                None => path(&case).is_file(),
            };
            assert!(exists, "{name} names {case}, which does not exist");
        }
    }
}

#[test]
fn the_page_gives_the_versions_that_the_module_does() {
    let version = Regex::new(r"(naga|SPIRV-Cross|glslang) \d+\.\d+\.\d+").unwrap();
    let versions_in = |text: &str| -> Vec<String> {
        let found = version.find_iter(text);
        found.map(|one| one.as_str().to_owned()).collect()
    };

    let module = read("src/workarounds/naga.rs") + &read("src/workarounds/spirv_cross.rs");
    assert!(!versions_in(&module).is_empty());
    assert_eq!(versions_in(&module), versions_in(&read(PAGE)));
}
