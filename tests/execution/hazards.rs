//! The hazards that a driver can run give the same results after shrinking.

use rayon::prelude::*;

use crate::compare::{Subject, assert_all_pass, check};
use crate::inputs::Integers;
use crate::link;
use crate::reflect::{Interface, Type, model, storage};
use crate::settings::Coverage;
use crate::support::corpus::{HAZARDS, Sample};

/// So that a change to the rules below cannot quietly empty the test.
const MIN_RUNNABLE: usize = 50;

/// Shader, Int64, Int8 and VulkanMemoryModel.
const CAPABILITIES: [u32; 4] = [1, 11, 39, 5345];

/// Hazards that pass the general rules but still cannot run, each with the reason.
const EXCEPTIONS: &[(&str, &str)] = &[
    (
        "array-sized-by-spec-constant",
        "it reads shared memory that nothing wrote",
    ),
    (
        "arm-enters-other-arm",
        "lavapipe 22 rejects its control flow",
    ),
    ("arms-meet-early", "lavapipe 22 rejects its control flow"),
    ("fold-declines-same-labels", "it writes nothing"),
    (
        "ext-inst-forward-refs",
        "lavapipe 22 does not know OpExtInstWithForwardRefsKHR",
    ),
    (
        "specialize-short-array-makes-undef",
        "it reads shared memory that nothing wrote",
    ),
    (
        "specialize-last-vector-overlaps-member",
        "the runner fills no buffer with 64-bit integers",
    ),
];

fn reason_not_to_run(hazard: &Sample, interface: &Interface) -> Option<&'static str> {
    let all_are = |model| {
        interface
            .entry_points
            .iter()
            .all(|entry_point| entry_point.model == model)
    };
    let has_buffer = interface
        .variables
        .iter()
        .any(|variable| variable.storage == storage::STORAGE_BUFFER);
    let mut descriptors = interface
        .variables
        .iter()
        .filter(|variable| variable.slot.is_some());
    if !hazard.env.starts_with("vulkan") {
        Some("it is not for Vulkan")
    } else if !all_are(model::COMPUTE) && !all_are(model::FRAGMENT) {
        Some("it is neither a compute nor a fragment shader")
    } else if !interface
        .capabilities
        .iter()
        .all(|capability| CAPABILITIES.contains(capability))
    {
        Some("it needs a capability that lavapipe or the runner lacks")
    } else if descriptors
        .any(|variable| !matches!(variable.ty, Type::Texture { .. } | Type::Struct(_)))
    {
        Some("it has a kind of descriptor that the runner lacks")
    } else if all_are(model::COMPUTE) && !has_buffer {
        Some("it has no buffer to write to")
    } else {
        EXCEPTIONS
            .iter()
            .find(|(name, _)| *name == hazard.name)
            .map(|&(_, reason)| reason)
    }
}

/// One for each entry point.
fn subjects(hazard: &Sample, interface: &Interface) -> Vec<Subject> {
    let modules = match interface.entry_points[0].model {
        model::FRAGMENT => link::with_vertex_stage(&hazard.words, &hazard.env),
        _ => vec![hazard.words.clone()],
    };
    let subject = |entry_point| Subject {
        env: hazard.env.clone(),
        entry_point,
        // Hazards take loop bounds and indices from their buffers, and many write a single constant.
        integers: Integers::Below(8),
        min_variety: 1,
        ..Subject::new(format!("{}-{entry_point}", hazard.name), modules.clone())
    };
    (0..interface.entry_points.len()).map(subject).collect()
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn hazards_give_the_same_results() {
    let mut runnable = Vec::new();
    for hazard in HAZARDS.iter() {
        let interface = Interface::of(&hazard.words);
        match reason_not_to_run(hazard, &interface) {
            Some(reason) => println!("{} does not run: {reason}", hazard.name),
            None => runnable.push(subjects(hazard, &interface)),
        }
    }
    println!("{} of {} hazards run", runnable.len(), HAZARDS.len());
    assert!(
        runnable.len() >= MIN_RUNNABLE,
        "only {} hazards run",
        runnable.len()
    );
    assert_all_pass(
        runnable
            .par_iter()
            .flatten()
            .map(|subject| check(subject, Coverage::Full))
            .collect(),
    );
}
