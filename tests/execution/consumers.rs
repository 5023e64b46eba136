//! naga and SPIRV-Cross still accept generated programs after shrinking.

use rayon::prelude::*;

use crate::generate::places;
use crate::generated::{seeds, subject};
use crate::support::consumers::Consumer::{Glsl, Hlsl, Msl, Naga};
use crate::support::consumers::assert_still_accepted;
use crate::support::tools::{compile_with, tool};
use crate::support::words::{from_bytes, to_bytes};

fn programs(module: impl Fn(u64) -> Vec<u32> + Sync) -> Vec<(String, Vec<u32>)> {
    seeds()
        .into_par_iter()
        .map(|seed| (format!("seed {seed}"), module(seed)))
        .collect()
}

/// naga refuses `OpSpecConstantOp`, which most of the programs have.
fn specialized(words: &[u32]) -> Vec<u32> {
    let arguments = [
        "--freeze-spec-const",
        "--fold-spec-const-op-composite",
        "-",
        "-o",
        "-",
    ];
    from_bytes(tool("spirv-opt", &arguments, &to_bytes(words)).unwrap())
}

#[test]
#[ignore = "needs spirv-tools, glslang, naga and SPIRV-Cross"]
fn the_programs_that_run_are_still_accepted() {
    let programs = programs(|seed| specialized(&subject(seed).modules[0]));
    assert_still_accepted(&programs, &[(Naga, 33), (Msl, 75), (Hlsl, 75), (Glsl, 75)]);
}

#[test]
#[ignore = "needs spirv-tools, glslang, naga and SPIRV-Cross"]
fn programs_that_reuse_places_are_still_accepted() {
    let programs = programs(|seed| compile_with(&places::program(seed), &["-V", "-S", "comp"]));
    assert_still_accepted(&programs, &[(Naga, 90), (Msl, 90), (Hlsl, 90)]);
}
