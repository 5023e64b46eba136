//! The manual is true: its commands run and print what it shows, its C compiles, its links lead
//! somewhere, and its command reference is the help. Its Rust runs as doctests.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use spvmin::cache::{Cache, Options};

use crate::c_api::library;
use crate::support::corpus::{files, has_extension, module_bytes, path};
use crate::support::is_renewing;
use crate::support::programs::{Ran, SPVMIN, Sandbox};
use crate::support::tools::{pipe, tool};

const REFERENCE: &str = "docs/reference/commands.md";

fn pages() -> Vec<PathBuf> {
    let mut pages = files(&path("docs"));
    pages.retain(|file| has_extension(file, "md"));
    pages.push(path("README.md"));
    pages
}

fn read(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap()
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let block = Regex::new(&format!("(?ms)^```{language}\n(.*?)^```")).unwrap();
    block
        .captures_iter(page)
        .map(|found| found[1].to_owned())
        .collect()
}

#[track_caller]
fn assert_fresh(page: &Path, present: &str) {
    if is_renewing() {
        std::fs::write(page, present).unwrap();
    }
    assert!(
        read(page) == present,
        "`tests/renew` rewrites {}:\n{present}",
        page.display()
    );
}

/// Holds all that the examples take for granted.
fn readers_folder() -> Sandbox {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let modules = path("corpus/modules");
    for module in files(&modules) {
        let name = module.strip_prefix(&modules).unwrap().display();
        sandbox.write(&format!("shaders/{name}"), std::fs::read(&module).unwrap());
        sandbox.write(
            &format!("corpus/modules/{name}"),
            std::fs::read(&module).unwrap(),
        );
    }

    let module = module_bytes("skin.vert.spv");
    sandbox.write("libgame.so", [b"other data", &module[..]].concat());
    sandbox.write("game", "#!/bin/sh\n");
    std::fs::set_permissions(sandbox.path("game"), PermissionsExt::from_mode(0o755)).unwrap();
    let cache = Cache::open(sandbox.path("testers/1.spvcache"), &Options::default()).unwrap();
    cache.put("skin", &module).unwrap();
    cache.close().unwrap();
    sandbox
}

/// Runs a script with our programs on the `PATH`.
fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    let folder = Path::new(SPVMIN).parent().unwrap();
    let search_path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(sandbox.path(""));
    command
        .env("PATH", search_path)
        .env("SPVMIN_LAYER_LIBRARY", library("libspvmin_layer.so"));
    pipe(&mut command, &[]).into()
}

/// Runs the examples in order, and gives the page with what each `console` block prints today.
fn with_present_outputs(page: &str) -> String {
    let sandbox = readers_folder();
    let mut rewritten = String::new();
    let mut language = "";
    for line in page.lines() {
        if let Some(fence) = line.strip_prefix("```") {
            language = fence;
        } else if language == "console" {
            if let Some(command) = line.strip_prefix("$ ") {
                rewritten += &format!(
                    "{line}\n{}",
                    shell(&sandbox, &format!("{command} 2>&1")).text()
                );
            }
            continue;
        } else if language == "sh"
            && (line.starts_with("spvmin ") || line.starts_with("spirv-remap "))
        {
            shell(&sandbox, line).succeeds();
        }
        rewritten += &format!("{line}\n");
    }
    rewritten
}

#[test]
fn the_commands_run_and_print_what_the_pages_show() {
    let mut example_count = 0;
    for page in pages() {
        let text = read(&page);
        let examples = blocks(&text, "(?:sh|console)").len();
        if examples > 0 {
            assert_fresh(&page, &with_present_outputs(&text));
        }
        example_count += examples;
    }
    assert!(example_count > 20);
}

#[test]
fn the_command_reference_is_the_help() {
    let sandbox = Sandbox::new();
    let help = |command: &str| {
        sandbox
            .spvmin(&format!("{command} -h"))
            .succeeds()
            .text()
            .to_owned()
    };
    let listed = Regex::new("(?m)^  ([a-z]+)  ").unwrap();

    let mut page =
        String::from("# Commands\n\nThis page is made from the programs' help by `tests/renew`.\n");
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let text = help(&command);
        let opens_with_example = text.lines().nth(2).unwrap().starts_with("Example");
        assert!(command.is_empty() || opens_with_example, "{text}");
        page += &format!(
            "\n## `spvmin{command}`\n\n```text\n{}\n```\n",
            text.trim_end()
        );

        let names: Vec<String> = listed
            .captures_iter(&text)
            .map(|found| found[1].to_owned())
            .collect();
        let commands = names.iter().rev().filter(|name| *name != "help");
        pending.extend(commands.map(|name| format!("{command} {name}")));
    }
    let remap = sandbox.remap("--help").succeeds();
    page += &format!(
        "\n## `spirv-remap`\n\n```text\n{}\n```\n",
        remap.text().trim_end()
    );

    assert!(page.contains("## `spvmin cache merge`"));
    let lines: Vec<&str> = page.lines().map(str::trim_end).collect();
    assert_fresh(&path(REFERENCE), &(lines.join("\n") + "\n"));
}

#[test]
fn the_c_compiles() {
    let includes = ["c", "include"].map(|folder| format!("-I{}", path(folder).display()));
    let flags = [
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsyntax-only",
        "-xc",
        "-",
    ];
    let arguments: Vec<&str> = includes.iter().map(String::as_str).chain(flags).collect();
    let examples: Vec<String> = pages()
        .iter()
        .flat_map(|page| blocks(&read(page), "c"))
        .collect();
    assert!(examples.len() > 3);
    for example in examples {
        if let Err(complaint) = tool("cc", &arguments, example.as_bytes()) {
            panic!("{example}\n{complaint}");
        }
    }
}

#[test]
fn the_readme_shows_the_example_that_it_names() {
    let shown = &blocks(&read(&path("README.md")), "rust")[0];
    assert!(read(&path("examples/cache.rs")).ends_with(shown));
}

/// As GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let mut title = heading.trim_start_matches('#').trim().to_lowercase();
        title.retain(|c| c.is_alphanumeric() || " -_".contains(c));
        title.replace(' ', "-")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_linked() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let mut linked = vec![path("README.md")];
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&read(&page)) {
            let target = match &found[1] {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            let anchor = found[2].to_owned();
            if target.exists() && (anchor.is_empty() || anchors(&read(&target)).contains(&anchor)) {
                linked.push(target);
            } else {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");

    let linked: Vec<PathBuf> = linked
        .iter()
        .map(|file| file.canonicalize().unwrap())
        .collect();
    for page in pages() {
        assert!(
            linked.contains(&page.canonicalize().unwrap()),
            "{}",
            page.display()
        );
    }
}

mod tier3 {
    use super::*;

    #[test]
    #[ignore = "needs Meson, Ninja and zstd's headers"]
    fn the_meson_project_builds_and_follows_its_shaders() {
        const MAIN: &str = r#"
            #include "shaders.h"
            #include "shaders_entries.h"
            int main(void) {
                static uint32_t code[1 << 14];
                size_t size = load_shader(shaders, sizeof shaders, "new.spv", code, sizeof code);
                return size > 0 && shaders_count > 30 ? 0 : 3;
            }"#;

        let sandbox = readers_folder();
        sandbox.write(
            "meson.build",
            &blocks(&read(&path("docs/embedding.md")), "meson")[0],
        );
        sandbox.write(
            "engine.c",
            blocks(&read(&path("README.md")), "c")[0].clone() + MAIN,
        );
        for file in ["spvpack.c", "spvpack.h"] {
            sandbox.write(file, read(&path("c").join(file)));
        }
        shell(&sandbox, "meson setup build; ninja -C build; build/engine").fails(3, &[]);
        sandbox.write("shaders/new.spv", module_bytes("sky.rmiss.spv"));
        shell(&sandbox, "ninja -C build; build/engine").succeeds();
    }
}
