//! The bundled shaders and the gltf corpus give the same results after shrinking.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::compare::{Subject, assert_all_pass, check};
use crate::inputs::Integers;
use crate::settings::Coverage;
use crate::support::corpus::{files, module, path};
use crate::support::words::{contains, from_bytes};
use crate::{link, number_from_env};

const DEFAULT_GLTF_SAMPLE: u64 = 4;

/// A fragment module of `corpus/modules` behind `skin.vert`.
pub fn skinned(fragment: &str) -> Subject {
    Subject::new(
        fragment.replace('/', "-").trim_end_matches(".spv"),
        vec![module("skin.vert.spv"), module(fragment)],
    )
}

pub fn prefix_sum() -> Subject {
    let subject = Subject::new("prefix-sum.comp", vec![module("prefix-sum.comp.spv")]);
    Subject {
        integers: Integers::Any,
        workgroups: 4,
        min_variety: 100,
        ..subject
    }
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn the_prefix_sum_computes_the_same() {
    assert_all_pass(vec![check(&prefix_sum(), Coverage::Full)]);
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and glslang"]
fn bundled_shaders_draw_the_same() {
    let mut cases = vec![("tonemap.frag.spv".to_owned(), Coverage::Full)];
    for (turn, file) in (0..).zip(files(&path("corpus/modules/material"))) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let has_everything = name == "lights4-normal_map-cutout-fog.frag.spv";
        cases.push((
            format!("material/{name}"),
            if has_everything {
                Coverage::Full
            } else {
                Coverage::Turn(turn)
            },
        ));
    }
    assert_all_pass(
        cases
            .par_iter()
            .map(|(fragment, coverage)| check(&skinned(fragment), *coverage))
            .collect(),
    );
}

#[test]
#[ignore = "needs a Vulkan driver, spirv-tools and the gltf corpus"]
fn gltf_materials_draw_the_same() {
    let default_cache = || {
        std::env::home_dir()
            .unwrap_or_default()
            .join(".cache/spv-reference")
    };
    let folder = std::env::var_os("SPV_CACHE")
        .map_or_else(default_cache, PathBuf::from)
        .join("corpora/gltf");
    assert!(folder.exists(), "`tools/corpora.py gltf` builds the corpus");
    let materials = files(&folder).len() as u64 / 2;
    let count = number_from_env("SPVMIN_GLTF_SAMPLE")
        .unwrap_or(DEFAULT_GLTF_SAMPLE)
        .min(materials);
    assert!(materials > 0, "{} is empty", folder.display());
    // `None` for a material whose drawing would show nothing.
    let check_material = |number: u64, turn| {
        let name = format!("material{number:03}");
        let [vertex, fragment] = ["vert", "frag"]
            .map(|stage| std::fs::read(folder.join(format!("{name}.{stage}.spv"))).unwrap());
        has_defined_lighting(&fragment).then_some(())?;
        let modules = link::by_name(&from_bytes(vertex), &from_bytes(fragment));
        let outcome = check(
            &Subject {
                seed: number,
                ..Subject::new(name, modules)
            },
            Coverage::Turn(turn),
        );
        // With arithmetic taken literally, some materials' own lighting comes out flat.
        let is_flat = outcome
            .as_ref()
            .is_err_and(|failure| failure.contains("the original writes only"));
        (!is_flat).then_some(outcome)
    };
    let share = |turn| turn * materials / count..(turn + 1) * materials / count;
    let check_share = |turn| share(turn).find_map(|number| check_material(number, turn));
    let outcomes: Vec<_> = (0..count).into_par_iter().filter_map(check_share).collect();
    assert!(
        outcomes.len() as u64 * 2 > count,
        "only {} of {count} drawings show anything",
        outcomes.len()
    );
    assert_all_pass(outcomes);
}

/// With transmission but no volume, the viewer lights with a thickness that it never set.
fn has_defined_lighting(fragment: &[u8]) -> bool {
    !contains(fragment, "getTransmissionInfo") || contains(fragment, "getVolumeInfo")
}
