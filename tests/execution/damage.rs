//! The comparison can fail: modules that are valid but wrong are caught.

use crate::compare::{Baseline, Constants, Subject};
use crate::support::tools::{disassemble, try_assemble, validate};
use crate::{generated, glsl, link, shaders};

const BOTH: &[Constants] = &[Constants::Changed, Constants::Default];

/// Replaces a pattern throughout the disassembly of one stage, and compares the result with the original.
#[track_caller]
fn compare_damaged(
    subject: &Subject,
    stage: usize,
    pattern: &str,
    replacement: &str,
    constants: &[Constants],
) -> Result<(), String> {
    let text = disassemble(&subject.modules[stage]);
    let damaged = regex::Regex::new(pattern)
        .unwrap()
        .replace_all(&text, replacement);
    assert_ne!(damaged, text, "{} has no {pattern}", subject.name);
    let mut modules = subject.modules.clone();
    modules[stage] = try_assemble(&damaged, &subject.env).unwrap();
    modules[stage][1] = subject.modules[stage][1]; // The version.
    validate(&modules[stage], &subject.env).unwrap();
    Baseline::new(subject, constants)
        .unwrap()
        .compare(&modules, constants)
}

#[track_caller]
fn assert_caught(subject: &Subject, stage: usize, pattern: &str, replacement: &str) {
    let failure = compare_damaged(subject, stage, pattern, replacement, BOTH)
        .expect_err("the damage went unseen");
    assert!(failure.contains("words differ"), "{failure}");
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn wrong_arithmetic_in_a_generated_program_is_caught() {
    assert_caught(&generated::subject(0), 0, "OpIMul", "OpIAdd");
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn a_wrong_comparison_is_caught() {
    assert_caught(
        &shaders::prefix_sum(),
        0,
        "OpUGreaterThanEqual",
        "OpUGreaterThan",
    );
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn an_assumed_default_is_caught_only_by_other_values() {
    let (subject, spec_id) = (shaders::prefix_sum(), r"OpDecorate %\d+ SpecId 0");
    assert_eq!(
        compare_damaged(&subject, 0, spec_id, "", &[Constants::Default]),
        Ok(())
    );
    assert_caught(&subject, 0, spec_id, "");
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn damage_to_either_drawing_stage_is_caught() {
    let subject = shaders::skinned("material/lights1.frag.spv");
    assert_caught(&subject, 0, "OpSLessThan", "OpSGreaterThan");
    assert_caught(&subject, 1, r"(?m)(OpConstant %\d+) 56$", "$1 56.001");
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn an_original_that_writes_nothing_of_note_is_refused() {
    let idle = "#version 450\nlayout(binding = 0) buffer Data { uint word; };\nvoid main() { word = word; }";
    let flat =
        "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1.0); }";
    let idle = Subject {
        min_variety: 1,
        ..Subject::new("idle", vec![glsl::compile(idle, "comp", "vulkan1.2")])
    };
    let flat = Subject::new(
        "flat",
        link::with_vertex_stage(&glsl::compile(flat, "frag", "vulkan1.2"), "vulkan1.2"),
    );
    for subject in [idle, flat] {
        assert!(
            Baseline::new(&subject, BOTH)
                .is_err_and(|failure| failure.contains("proves too little"))
        );
    }
}
