//! The examples in `docs/commands.md` print what that page shows.

use crate::support::corpus::{files, path};
use crate::support::programs::Sandbox;

#[test]
fn the_examples_print_what_the_page_shows() {
    let (sandbox, modules, file) = (
        Sandbox::new(),
        path("corpus/modules"),
        path("docs/commands.md"),
    );
    for module in files(&modules) {
        sandbox.write(
            &format!(
                "shaders/{}",
                module.strip_prefix(&modules).unwrap().display()
            ),
            std::fs::read(&module).unwrap(),
        );
    }
    let (page, mut rewritten, mut is_example, mut count) = (
        std::fs::read_to_string(&file).unwrap(),
        String::new(),
        false,
        0,
    );
    for line in page.lines() {
        let ran = match line
            .strip_prefix("$ ")
            .and_then(|command| command.split_once(' '))
        {
            Some(("spvmin", arguments)) => Some(sandbox.spvmin(arguments).succeeds()),
            Some((_, arguments)) => Some(sandbox.remap(arguments).succeeds()),
            None if is_example && line != "```" => continue,
            None => None,
        };
        is_example = ran.is_some() || line == "```console";
        count += usize::from(ran.is_some());
        rewritten += &format!(
            "{line}\n{}",
            ran.map(|ran| format!("{}{}", ran.text(), ran.stderr))
                .unwrap_or_default()
        );
    }
    assert!(count > 10);
    if std::env::var("INSTA_UPDATE").is_ok_and(|setting| setting == "always") {
        std::fs::write(&file, &rewritten).unwrap();
    } else {
        assert_eq!(page, rewritten);
    }
}
