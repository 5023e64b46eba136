//! The extreme modules of `tools/shapes.py`. `tools/bench/run growth` times them.

use rayon::prelude::*;
use spvmin::Options;

use crate::support::corpus::path;
use crate::support::programs::Sandbox;
use crate::support::tools::{disassemble, tool, try_assemble, validate};
use crate::support::words::to_bytes;
use crate::support::{remap_options, shrunk};

const ENV: &str = "vulkan1.1";

fn shapes(arguments: &[&str]) -> String {
    let script = path("tools/shapes.py");
    String::from_utf8(
        tool(
            "python3",
            &[&[script.to_str().unwrap()], arguments].concat(),
            &[],
        )
        .unwrap(),
    )
    .unwrap()
}

fn shape(name: &str, repeats: usize) -> Vec<u32> {
    try_assemble(&shapes(&[name, &repeats.to_string()]), ENV).unwrap()
}

fn for_each_shape(check: impl Fn(&str) + Sync + Send) {
    let names = shapes(&[]);
    assert!(names.lines().count() > 20);
    names.par_lines().for_each(check);
}

#[test]
#[ignore = "needs spirv-tools and Python"]
fn every_shape_stays_valid_and_settles_in_one_run() {
    for_each_shape(|name| {
        let words = shape(name, 80);
        for options in [remap_options(), Options::default()] {
            let once = shrunk(&words, &options);
            assert_eq!(validate(&once, ENV), Ok(()), "{name}");
            assert!(shrunk(&once, &options) == once, "{name}");
        }
    });
}

/// A quadratic table would need gigabytes here, and any recursion megabytes of stack.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs spirv-tools and Python"]
fn large_shapes_need_little_memory_and_stack() {
    for_each_shape(|name| {
        let sandbox = Sandbox::new();
        sandbox.write("big.spv", to_bytes(&shape(name, 5000)));
        sandbox
            .spvmin_within("ulimit -v 200000 -s 256", "shrink -j1 big.spv -o small.spv")
            .succeeds();
        sandbox
            .spvmin_within("ulimit -v 200000 -s 256", "hash -j1 --key big.spv")
            .succeeds();
    });
}

#[test]
#[ignore = "needs spirv-tools and Python"]
fn nests_and_chains_of_nothing_go_whatever_their_length() {
    for (name, leftover) in [
        ("nested-empty-ifs", "OpSelectionMerge"),
        ("unused-parameter-chain", "OpFunctionParameter"),
    ] {
        let words = shape(name, 5000);
        assert!(disassemble(&words).contains(leftover));
        assert!(
            !disassemble(&shrunk(&words, &Options::default())).contains(leftover),
            "{name}"
        );
    }
    let functions = disassemble(&shrunk(
        &shape("equal-call-chains", 1000),
        &Options::default().without_pass(spvmin::Pass::Inline),
    ));
    assert_eq!(functions.matches("OpFunctionEnd").count(), 1 + 1001);
}

#[test]
#[ignore = "needs spirv-tools and Python"]
fn the_counters_of_a_deep_nest_still_leave_memory() {
    let text = disassemble(&shrunk(&shape("nested-loops", 1000), &Options::default()));
    assert!(text.matches("OpVariable").count() <= 2);
}

#[cfg(target_os = "linux")]
mod tier3 {
    use super::*;

    /// The machine instructions that a run takes. Unlike its time, that count does not depend on the machine's load.
    fn instructions(name: &str, repeats: usize) -> f64 {
        let sandbox = Sandbox::new();
        sandbox.write("in.spv", to_bytes(&shape(name, repeats)));
        let counter = [
            "--tool=cachegrind",
            "--cache-sim=no",
            "--cachegrind-out-file=counts",
        ];
        let command = [
            crate::support::programs::SPVMIN,
            "shrink",
            "-j1",
            "in.spv",
            "-o",
            "out.spv",
        ];
        sandbox
            .run("valgrind", counter.into_iter().chain(command), &[])
            .succeeds();
        let counts = String::from_utf8(sandbox.read("counts")).unwrap();
        counts
            .lines()
            .find_map(|line| line.strip_prefix("summary: "))
            .unwrap()
            .trim()
            .parse()
            .unwrap()
    }

    /// Eight times the module may take twelve times the work, which leaves room for sorting. Quadratic work would take 64.
    #[test]
    #[ignore = "needs valgrind, Python and spirv-tools"]
    fn work_grows_with_the_size_of_every_shape() {
        let start_up = instructions("straight-code", 1);
        for_each_shape(|name| {
            let [small, large] = [500, 4000].map(|repeats| instructions(name, repeats) - start_up);
            assert!(
                large < 12.0 * small,
                "{name}: {small} instructions, and then {large}"
            );
        });
    }
}
