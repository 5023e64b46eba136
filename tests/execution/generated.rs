//! Generated programs compute the same after shrinking.

use std::ops::Range;

use rayon::prelude::*;

use crate::compare::{Subject, assert_all_pass, check};
use crate::inputs::Integers;
use crate::settings::Coverage;
use crate::support::tools::validate;
use crate::{generate, glsl, number_from_env};

const DEFAULT_PROGRAMS: u64 = 24;

pub fn subject(seed: u64) -> Subject {
    // SPIR-V 1.0 has BufferBlock. 1.5 and 1.6 list globals in the entry point and copy structs with OpCopyLogical.
    let env = ["vulkan1.0", "vulkan1.2", "vulkan1.3"][(seed / 2 % 3) as usize];
    let source = generate::program(seed);
    let compiled = |env| (env, vec![glsl::compile(&source, "comp", env)]);
    // glslang sometimes selects between arrays, which SPIR-V 1.0 does not allow.
    let (env, modules) = match compiled(env) {
        ("vulkan1.0", modules) if validate(&modules[0], env).is_err() => compiled("vulkan1.2"),
        valid => valid,
    };
    Subject {
        env: env.into(),
        glsl: Some(source),
        seed,
        integers: Integers::Any,
        workgroups: generate::WORKGROUPS,
        min_variety: 16,
        ..Subject::new(format!("seed-{seed}"), modules)
    }
}

pub fn seeds() -> Range<u64> {
    let first = number_from_env("SPVMIN_FIRST_SEED").unwrap_or(0);
    first..first + number_from_env("SPVMIN_PROGRAMS").unwrap_or(DEFAULT_PROGRAMS)
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn generated_programs_compute_the_same() {
    let count = seeds().end - seeds().start;
    let coverage = |seed| {
        if count <= DEFAULT_PROGRAMS {
            Coverage::Full
        } else {
            Coverage::Turn(seed)
        }
    };
    let check_seed =
        |seed| check(&subject(seed), coverage(seed)).inspect_err(|failure| eprintln!("{failure}"));
    assert_all_pass(seeds().into_par_iter().map(check_seed).collect());
}
