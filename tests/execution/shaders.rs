//! The bundled shaders and the pbr corpus give the same results after shrinking.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::compare::{Subject, assert_all_pass, check};
use crate::inputs::Integers;
use crate::reflect::{Interface, op, storage};
use crate::settings::Coverage;
use crate::support::corpus::{files, module, path};
use crate::support::words::{HEADER, contains, from_bytes, instructions, to_bytes};
use crate::{link, number_from_env};

const DEFAULT_PBR_SAMPLE: u64 = 4;

/// A fragment module of `corpus/modules` behind `skin.vert`.
pub fn skinned(fragment: &str) -> Subject {
    Subject::new(fragment.replace('/', "-").trim_end_matches(".spv"), vec![module("skin.vert.spv"), module(fragment)])
}

pub fn prefix_sum() -> Subject {
    let subject = Subject::new("prefix-sum.comp", vec![module("prefix-sum.comp.spv")]);
    Subject { integers: Integers::Any, workgroups: 4, min_variety: 100, ..subject }
}

#[test]
fn the_prefix_sum_computes_the_same() {
    assert_all_pass(vec![check(&prefix_sum(), Coverage::Full)]);
}

#[test]
fn bundled_shaders_draw_the_same() {
    let mut cases = vec![("tonemap.frag.spv".to_owned(), Coverage::Full)];
    for (turn, file) in (0..).zip(files(&path("corpus/modules/material"))) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let has_everything = name == "lights4-normal_map-cutout-fog.frag.spv";
        cases.push((format!("material/{name}"), if has_everything { Coverage::Full } else { Coverage::Turn(turn) }));
    }
    assert_all_pass(cases.par_iter().map(|(fragment, coverage)| check(&skinned(fragment), *coverage)).collect());
}

#[test]
fn pbr_materials_draw_the_same() {
    let default_cache = || std::env::home_dir().unwrap_or_default().join(".cache/spv-reference");
    let folder = std::env::var_os("SPV_CACHE").map_or_else(default_cache, PathBuf::from).join("corpora/pbr");
    if !folder.exists() {
        assert!(std::env::var_os("CI").is_none(), "CI skips nothing: build the corpus with `tools/corpora.py pbr`");
        // Not `eprintln!`, which the test runner would swallow.
        return std::io::stderr().write_all(b"skipped the pbr corpus: `tools/corpora.py pbr` builds it\n").unwrap();
    }
    let materials = files(&folder).len() as u64 / 2;
    let count = number_from_env("SPVMIN_PBR_SAMPLE").unwrap_or(DEFAULT_PBR_SAMPLE).min(materials);
    assert!(materials > 0, "{} is empty", folder.display());
    let check_material = |turn| {
        let number = turn * materials / count;
        let name = format!("material{number:03}");
        let read = |stage| from_bytes(std::fs::read(folder.join(format!("{name}.{stage}.spv"))).unwrap());
        let modules = link::by_name(&read("vert"), &read("frag"));
        let lit = vec![modules[0].clone(), without_debug_views(&modules[1])];
        let lit = Subject { seed: number, ..Subject::new(format!("{name}-lit"), lit) };
        // A debug view may show a uniform, which is one colour for each set of data.
        let as_built = Subject { seed: number, min_variety: 1, ..Subject::new(name, modules) };
        let subjects = has_defined_lighting(&lit.modules[1]).then_some(lit).into_iter().chain([as_built]);
        subjects.map(move |subject| check(&subject, Coverage::Turn(turn)))
    };
    let mut outcomes: Vec<_> = (0..count).into_par_iter().flat_map_iter(check_material).collect();
    // With arithmetic taken literally, some materials' own lighting comes out flat, which shows nothing.
    let is_flat = |failure: &String| failure.contains("-lit: the original writes only");
    let flat = outcomes.extract_if(.., |outcome| outcome.as_ref().is_err_and(is_flat)).count();
    assert!(flat as u64 <= count / 2, "{flat} of {count} lit drawings are flat");
    assert_all_pass(outcomes);
}

/// With transmission but no volume, the viewer lights with a thickness that it never set.
fn has_defined_lighting(fragment: &[u32]) -> bool {
    let bytes = to_bytes(fragment);
    !contains(&bytes, "getTransmissionInfo") || contains(&bytes, "getVolumeInfo")
}

/// The corpus compiles in the viewer's debug views, which overwrite the lit colour lane by lane. This drops their
/// stores, so that the lighting reaches the image.
fn without_debug_views(fragment: &[u32]) -> Vec<u32> {
    let colour = Interface::of(fragment).located(storage::OUTPUT).next().unwrap().1.id;
    let mut lanes = HashSet::new();
    let mut result = fragment[..HEADER].to_vec();
    for instruction in instructions(fragment) {
        match (instruction[0] & 0xffff, &instruction[1..]) {
            (op::ACCESS_CHAIN, &[_, lane, base, ..]) if base == colour => drop(lanes.insert(lane)),
            (op::STORE, [pointer, ..]) if lanes.contains(pointer) => continue,
            _ => {}
        }
        result.extend(instruction);
    }
    result
}
