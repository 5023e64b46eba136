//! Depfiles as Make, Ninja and CMake read them, and the files that a depfile may replace.

use std::time::Duration;

use crate::cli_plan::assert_refused;
use crate::support::programs::{SPVMIN, Sandbox};

#[derive(Clone, Copy, Debug)]
enum Tool {
    Make,
    Ninja,
    /// With the depfile moved into Ninja's own log.
    NinjaWithDeps,
    CMake(&'static str),
}

const TOOLS: [Tool; 5] = [
    Tool::Make,
    Tool::Ninja,
    Tool::NinjaWithDeps,
    Tool::CMake("Ninja"),
    Tool::CMake("Unix Makefiles"),
];

/// One output, which `step.sh` makes along with `x.d`. Only the depfile tells the tool of the inputs.
struct Build {
    sandbox: Sandbox,
    tool: Tool,
}

impl Build {
    fn new(tool: Tool, output: &str) -> Self {
        let sandbox = Sandbox::new();
        let ninja_file = |extra| {
            format!("rule r\n  command = sh step.sh\n  depfile = x.d\n{extra}build {output}: r\n")
        };
        match tool {
            Tool::Make => sandbox.write(
                "Makefile",
                format!("OUT = {output}\n$(OUT):\n\tsh step.sh\n-include x.d\n"),
            ),
            Tool::Ninja => sandbox.write("build.ninja", ninja_file("")),
            Tool::NinjaWithDeps => sandbox.write("build.ninja", ninja_file("  deps = gcc\n")),
            Tool::CMake(generator) => {
                let project = format!(
                    "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)
                     add_custom_command(OUTPUT {output} COMMAND sh step.sh DEPFILE x.d)
                     add_custom_target(t ALL DEPENDS {output})"
                );
                sandbox.write("CMakeLists.txt", project);
                sandbox.run("cmake", ["-G", generator, "."], &[]).succeeds();
            }
        }
        Self { sandbox, tool }
    }

    /// The arguments are in the shell's syntax.
    fn set_command(&self, arguments: &str) {
        self.sandbox.write(
            "step.sh",
            format!("echo spvmin runs\n'{SPVMIN}' {arguments} --depfile x.d\n"),
        );
    }

    fn save(&self, name: &str) {
        self.sandbox.write(name, self.sandbox.read("in/a.spv"));
    }

    fn delete(&self, name: &str) {
        std::fs::remove_file(self.sandbox.path(name)).unwrap();
    }

    fn runs(&self) -> bool {
        let is_make = matches!(self.tool, Tool::Make | Tool::CMake("Unix Makefiles"));
        let ran = self
            .sandbox
            .run(if is_make { "make" } else { "ninja" }, [""; 0], &[]);
        assert!(
            ran.status == Some(0) && !ran.stderr.contains("x.d"),
            "{:?}: {}{}",
            self.tool,
            ran.text(),
            ran.stderr
        );
        // Clocks are coarse, so what happens next has to look later for sure.
        std::thread::sleep(Duration::from_millis(20));
        ran.text().contains("spvmin runs")
    }

    #[track_caller]
    fn assert_runs_once(&self, cause: &str) {
        assert!(self.runs(), "{:?} misses {cause}", self.tool);
        assert!(!self.runs(), "{:?} runs again after {cause}", self.tool);
    }

    /// CMake's makefiles keep a deleted prerequisite for ever, and so run on each build from then on.
    #[track_caller]
    fn assert_survives_deletion(&self, name: &str) {
        if matches!(self.tool, Tool::CMake("Unix Makefiles")) {
            assert!(self.runs(), "{:?} misses the deletion of {name}", self.tool);
        } else {
            self.assert_runs_once(name);
        }
    }
}

#[test]
fn a_name_that_cannot_be_spelled_is_refused_before_anything_is_written() {
    let refuses = |sandbox: &Sandbox, arguments: &[&str], mention: &str| {
        let before = sandbox.tree("");
        let ran = sandbox.run(SPVMIN, arguments.iter().chain(&["--depfile", "x.d"]), &[]);
        ran.fails(1, &[mention, "a depfile cannot hold this name"]);
        assert!(sandbox.tree("") == before, "{arguments:?}");
    };
    let signs = "%;|['&*\"^?<>`\t\n\r\x01\x7F".chars().map(String::from);
    for sign in signs.chain([r"\#", r"\:", r"\$", r"\="].map(String::from)) {
        let sandbox = Sandbox::new();
        let name = format!("odd{sign}.spv");
        refuses(&sandbox, &["shrink", "in/a.spv", "-o", &name], "odd");
        sandbox.write(&format!("in/{name}"), sandbox.read("in/a.spv"));
        for command in ["pack", "shrink", "compress"] {
            refuses(&sandbox, &[command, "in", "-o", "out"], "/odd");
        }
    }
    let sandbox = Sandbox::new();
    for name in ["odd(b)", "odd ", "odd:", r"odd\", "~odd.spv", "./~odd.spv"] {
        sandbox.write(name, sandbox.read("in/a.spv"));
        refuses(&sandbox, &["pack", name, "-o", "out"], "odd");
    }
    sandbox.write("in/it's/notes.txt", "");
    refuses(&sandbox, &["pack", "in", "-o", "out"], "in/it's");
}

#[test]
fn a_build_file_is_not_replaced() {
    let sandbox = Sandbox::new();
    for text in [
        "all: all.spvpack\n",
        "all:\n\techo\n",
        "all: \\\n  a \\\n  b\n",
        "all: \\\n  a\na:\n\techo\n",
        ".PHONY: all\r\nall:\r\n",
        "CC := gcc\n",
        "SOURCES = \\\n  a.spv\n",
        "# Usage:\n",
        "build all.spvpack: pack\n",
        "\n",
    ] {
        sandbox.write("Makefile", text);
        for command in ["pack", "shrink", "compress"] {
            assert_refused(
                &sandbox,
                &format!("{command} in -o out --depfile Makefile"),
                &["Makefile is not a depfile"],
            );
        }
    }
}

#[test]
fn a_depfile_of_ours_is_replaced() {
    let sandbox = Sandbox::new();
    let command = "shrink in -o out --depfile x.d";
    sandbox.spvmin(command).succeeds();
    let expected = String::from_utf8(sandbox.read("x.d")).unwrap();
    for text in [
        "",
        "from-a-pipe.spv:\n",
        "a\\ b.spv \\\nc.spv: \\\n  in \\\n  in/50%.spv \\\n  in/N=4.spv \\\n  in/it's\\ \\#$$\\:.spv\nin:\nin/it's\\ \\#$$\\:.spv:\n",
        &expected,
        &expected.replace('\n', "\r\n"),
    ] {
        sandbox.write("x.d", text);
        sandbox.spvmin(command).succeeds();
        assert_eq!(sandbox.read("x.d"), expected.as_bytes(), "{text}");
    }
}

mod tier3 {
    use super::*;

    #[test]
    #[ignore = "needs Make, Ninja and CMake"]
    fn odd_names_in_a_folder_are_followed() {
        let portable = [
            "LIGHTS=4.spv",
            "A=1 B=2/é.spv",
            "=.spv",
            "b(1).spv",
            "~a]{+,@!}.spv",
        ];
        // CMake writes the names out again for Make or Ninja, and garbles these.
        let others = [
            "#$.spv",
            "a (copy)/b(1).spv",
            "a=#$.spv",
            "a:=b: c.spv",
            r"a\b\ c.spv",
            r"ends\/in :/a.spv",
        ];
        for tool in TOOLS {
            let others = if matches!(tool, Tool::CMake(_)) {
                &[][..]
            } else {
                &others
            };
            let names: Vec<String> = portable
                .iter()
                .chain(others)
                .map(|name| format!("in/{name}"))
                .collect();
            let build = Build::new(tool, "all.spvpack");
            build.set_command("pack in -o all.spvpack");
            build.assert_runs_once("the start");
            for name in names.iter().chain(&names) {
                build.save(name);
                build.assert_runs_once(name);
            }
            for name in &names {
                build.delete(name);
                build.assert_survives_deletion(name);
            }
        }
    }

    #[test]
    #[ignore = "needs Make, Ninja and CMake"]
    fn odd_names_on_the_command_line_are_followed() {
        for tool in TOOLS {
            // CMake writes a directive out again as it is.
            let word = if matches!(tool, Tool::CMake(_)) {
                "plain"
            } else {
                "export"
            };
            for names in [
                &["LIGHTS=4.spv"][..],
                &["+=.spv", "=.spv", word],
                &["A=1.spv", word],
            ] {
                for folder in ["", "\"$PWD\"/"] {
                    let build = Build::new(tool, "all.spvpack");
                    let arguments: Vec<String> =
                        names.iter().map(|name| format!("{folder}{name}")).collect();
                    build.set_command(&format!("pack {} -o all.spvpack", arguments.join(" ")));
                    names.iter().for_each(|name| build.save(name));
                    build.assert_runs_once("the start");
                    for name in names {
                        build.save(name);
                        build.assert_runs_once(name);
                    }
                    names.iter().for_each(|name| build.delete(name));
                    build.set_command("pack in/a.spv -o all.spvpack");
                    build.assert_survives_deletion(names[0]);
                }
            }
        }
    }

    #[test]
    #[ignore = "needs Make, Ninja and CMake"]
    fn an_output_may_have_an_equals_sign() {
        for tool in TOOLS {
            for input in ["LIGHTS=4.spv", "plain.spv"] {
                let build = Build::new(tool, "out/LIGHTS=4.spv");
                build.set_command(&format!("shrink {input} -o out/LIGHTS=4.spv"));
                for cause in ["the start", "a change"] {
                    build.save(input);
                    build.assert_runs_once(cause);
                }
            }
        }
    }
}
