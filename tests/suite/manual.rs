//! The examples in `docs/commands.md` print what that page shows.

use crate::support::corpus::{files, path};
use crate::support::is_renewing;
use crate::support::programs::Sandbox;

/// Holds the bundled modules as `shaders`.
fn sandbox_with_shaders() -> Sandbox {
    let sandbox = Sandbox::new();
    let modules = path("corpus/modules");
    for module in files(&modules) {
        let name = module.strip_prefix(&modules).unwrap().display();
        sandbox.write(&format!("shaders/{name}"), std::fs::read(&module).unwrap());
    }
    sandbox
}

fn output_of(sandbox: &Sandbox, command: &str) -> String {
    let ran = match command.split_once(' ') {
        Some(("spvmin", arguments)) => sandbox.spvmin(arguments).succeeds(),
        Some(("spirv-remap", arguments)) => sandbox.remap(arguments).succeeds(),
        _ => panic!("`{command}` is not one of our commands"),
    };
    format!("{}{}", ran.text(), ran.stderr)
}

/// The page, with what each example prints today.
fn with_present_outputs(page: &str) -> String {
    let sandbox = sandbox_with_shaders();
    let mut rewritten = String::new();
    let mut is_in_example = false;
    for line in page.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            rewritten += &format!("{line}\n{}", output_of(&sandbox, command));
            is_in_example = true;
        } else if line == "```" || !is_in_example {
            rewritten += &format!("{line}\n");
            is_in_example = line == "```console";
        }
    }
    rewritten
}

#[test]
fn the_examples_print_what_the_page_shows() {
    let file = path("docs/commands.md");
    let page = std::fs::read_to_string(&file).unwrap();
    assert!(page.matches("\n$ ").count() > 10);
    let present = with_present_outputs(&page);
    if is_renewing() {
        std::fs::write(&file, present).unwrap();
    } else {
        assert_eq!(page, present, "`tests/renew` rewrites the page");
    }
}
