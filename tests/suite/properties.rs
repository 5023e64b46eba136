//! Seeded properties of the whole pipeline.

use std::collections::HashSet;
use std::path::PathBuf;

use rand::Rng;
use rand::seq::IndexedRandom;
use spvmin::{Ids, Keep, Options, Pass, Shrinker};

use crate::support::corpus::{MODULES, Sample, files, for_each_sample, module, path, samples};
use crate::support::tools::{assemble, disassemble};
use crate::support::words::{BOUND, HEADER, instructions, reassembled, renumbered, to_bytes};
use crate::support::{remap_options, seeded, shrunk, with_ids};

fn canonical_settings() -> [Options; 3] {
    [
        remap_options(),
        Options::default(),
        with_ids(Options::default(), Ids::Dense),
    ]
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_numbering_of_the_input_does_not_matter() {
    for_each_sample(|sample| {
        let shuffled = renumbered(sample, 1);
        assert_ne!(shuffled, sample.words);
        for options in canonical_settings() {
            assert!(
                shrunk(&shuffled, &options) == shrunk(&sample.words, &options),
                "{}: {options:?}",
                sample.name
            );
        }
    });
}

/// Moves each declaration, decoration and function to a random place at which it is still legal.
pub fn reordered(sample: &Sample, seed: u64) -> Vec<u32> {
    let (mut random, text) = (seeded(seed), disassemble(&sample.words));
    let (globals, code) = text.split_at(
        text[..text.find("= OpFunction ").unwrap()]
            .rfind('\n')
            .unwrap()
            + 1,
    );
    let mut lines: Vec<&str> = globals.lines().collect();
    let is_declaration = |line: &str| {
        ["= OpType", "= OpConstant", "= OpSpec", "= OpVariable"]
            .iter()
            .any(|op| line.contains(op))
    };
    let is_decoration =
        |line: &str| line.starts_with("OpDecorate") || line.starts_with("OpMemberDecorate");
    for _ in 0..lines.len() * 200 {
        let at = random.random_range(1..lines.len());
        let (first, second) = (lines[at - 1], lines[at]);
        let independent = || {
            !second
                .split(' ')
                .any(|word| Some(word) == first.split(' ').next())
        };
        if (is_declaration(first) && is_declaration(second) && independent())
            || (is_decoration(first) && is_decoration(second))
        {
            lines.swap(at - 1, at);
        }
    }
    let mut functions: Vec<&str> = code.split_inclusive("OpFunctionEnd\n").collect();
    rand::seq::SliceRandom::shuffle(&mut functions[..], &mut random);
    reassembled(sample, &(lines.join("\n") + "\n" + &functions.concat()))
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_order_of_declarations_does_not_matter() {
    for sample in MODULES
        .iter()
        .filter(|sample| !sample.name.starts_with("debug/"))
    {
        let shuffled = reordered(sample, 2);
        assert_ne!(shuffled, sample.words);
        for options in canonical_settings() {
            assert!(
                shrunk(&shuffled, &options) == shrunk(&sample.words, &options),
                "{}: {options:?}",
                sample.name
            );
        }
    }
}

#[test]
fn a_second_run_changes_nothing() {
    let mut settings = canonical_settings().to_vec();
    settings.extend(Pass::ALL.iter().map(|&pass| Options::only([pass])));
    settings.push(with_ids(
        Options::only(
            Pass::ALL
                .iter()
                .copied()
                .filter(|&pass| pass != Pass::Strip),
        ),
        Ids::Stable,
    ));
    let keeps: [fn(&mut Keep); 3] = [
        |keep| keep.interface_names = true,
        |keep| keep.bindings = true,
        |keep| keep.members = true,
    ];
    for keep in keeps {
        for mut options in [remap_options(), Options::default()] {
            keep(&mut options.keep);
            settings.push(options);
        }
    }
    for_each_sample(|sample| {
        for options in &settings {
            let once = shrunk(&sample.words, options);
            assert!(
                shrunk(&once, options) == once,
                "{}: {options:?}",
                sample.name
            );
        }
    });
}

#[test]
fn debug_builds_equal_the_plain_build() {
    for options in canonical_settings() {
        let plain = shrunk(&module("material/lights4-fog.frag.spv"), &options);
        for build in ["bare", "lines", "debug-info", "debug-source"] {
            assert!(
                shrunk(&module(&format!("debug/{build}.frag.spv")), &options) == plain,
                "{build}: {options:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn dense_ids_count_up_and_stable_ids_fit_16_bits() {
    for_each_sample(|sample| {
        let dense = shrunk(&sample.words, &with_ids(Options::default(), Ids::Dense));
        let text = disassemble(&dense);
        let results = text.lines().filter_map(|line| {
            line.strip_prefix('%')?
                .split_once(" = ")?
                .0
                .parse::<u32>()
                .ok()
        });
        assert!(results.eq(1..dense[BOUND]), "{}", sample.name);
        assert!(
            shrunk(&sample.words, &Options::default())[BOUND] < 1 << 16,
            "{}",
            sample.name
        );
    });
}

#[test]
#[ignore = "needs spirv-tools"]
fn stable_ids_outgrow_16_bits_only_when_they_must() {
    for (copies, bounds) in [(65_000, 65_000..65_536), (70_000, 70_000..70_200)] {
        let code: String = (0..copies)
            .map(|n| format!("%v{} = OpIAdd %uint %v{n} %v0\n", n + 1))
            .collect();
        let words = assemble(&format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
             OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0
             %v0 = OpConstant %uint 1\n%main = OpFunction %void None %fn\n%entry = OpLabel\n{code}OpReturn\nOpFunctionEnd"
        ));
        let output = shrunk(&words, &remap_options());
        assert!(bounds.contains(&output[BOUND]), "{}", output[BOUND]);
        assert_eq!(shrunk(&output, &remap_options()), output);
    }
}

#[test]
fn permutations_share_most_instructions_under_stable_ids() {
    let shared_share = |ids| {
        let [small, large] = ["lights4", "lights4-cutout-fog"].map(|name| {
            shrunk(
                &module(&format!("material/{name}.frag.spv")),
                &with_ids(remap_options(), ids),
            )
        });
        let known: HashSet<&[u32]> = instructions(&large).collect();
        instructions(&small)
            .filter(|inst| known.contains(inst))
            .count() as f64
            / instructions(&small).count() as f64
    };
    assert!(
        shared_share(Ids::Stable) > 0.75,
        "{}",
        shared_share(Ids::Stable)
    );
    assert!(
        shared_share(Ids::Dense) < 0.5,
        "{}",
        shared_share(Ids::Dense)
    );
}

#[test]
fn reused_buffers_byte_order_padding_and_alignment_do_not_matter() {
    let (mut shrinker, options) = (Shrinker::new(), Options::default());
    for sample in samples() {
        let expected = shrunk(&sample.words, &options);
        let mut bytes = vec![0];
        bytes.extend(
            sample
                .words
                .iter()
                .flat_map(|word| word.to_be_bytes())
                .chain([0; 12]),
        );
        assert!(
            shrinker
                .shrink(&sample.words[..sample.words.len() / 2], &options)
                .is_err()
        );
        assert_eq!(
            *shrinker
                .shrink_bytes(&bytes[1..], &options)
                .unwrap()
                .bytes(),
            to_bytes(&expected),
            "{}",
            sample.name
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn an_entry_point_that_names_a_variable_is_no_cause_for_panic() {
    let words = assemble(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %cell \"main\" %cell
         %uint = OpTypeInt 32 0\n%private = OpTypePointer Private %uint\n%cell = OpVariable %private Private",
    );
    assert!(disassemble(&shrunk(&words, &Options::default())).contains("\"main\"\n"));
}

/// Damage that often leaves a module readable, so that it reaches the passes.
pub fn mutate(words: &mut Vec<u32>, random: &mut impl Rng) {
    let at = random.random_range(HEADER..words.len());
    match random.random_range(0..8) {
        0 => words[at] ^= 1 << random.random_range(0..32),
        1 => words[at] = random.random(),
        2 => words[at] = words[at] & !0xFFFF | random.random_range(0..330),
        3 => _ = words.remove(at),
        _ if words[at] >> 16 == 0 => {
            words[at] = *words[HEADER..at + 1].choose(random).unwrap() & 0xFFFF
        }
        _ => {}
    }
}

#[test]
fn mutated_modules_never_panic_or_hang() {
    let rounds = std::env::var("SPVMIN_MUTATIONS").map_or(300, |rounds| rounds.parse().unwrap());
    let accepted = std::sync::atomic::AtomicUsize::new(0);
    for_each_sample(|sample| {
        let mut shrinker = Shrinker::new();
        for seed in 0..rounds {
            let (mut words, mut random) = (sample.words.clone(), seeded(seed));
            (0..random.random_range(1..4)).for_each(|_| mutate(&mut words, &mut random));
            let mut options = Options::default();
            if seed % 2 == 1 {
                options.passes = Pass::ALL
                    .iter()
                    .copied()
                    .filter(|_| random.random())
                    .collect();
            }
            let attempt =
                std::panic::AssertUnwindSafe(|| shrinker.shrink(&words, &options).is_ok());
            let is_accepted = std::panic::catch_unwind(attempt)
                .unwrap_or_else(|_| panic!("{}, seed {seed}", sample.name));
            accepted.fetch_add(is_accepted.into(), std::sync::atomic::Ordering::Relaxed);
        }
    });
    assert!(
        accepted.into_inner() > samples().len() * rounds as usize / 5,
        "too few mutants reach the passes"
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn twins_that_differ_only_in_order_come_out_equal() {
    let load = |path: &PathBuf| Sample::assembled(path, std::fs::read_to_string(path).unwrap());
    for pair in files(&path("tests/twins")).chunks(2) {
        let (Some(first), Some(second)) = (load(&pair[0]), load(&pair[1])) else {
            continue;
        };
        for options in canonical_settings() {
            assert!(
                shrunk(&first.words, &options) == shrunk(&second.words, &options),
                "{}: {options:?}",
                first.name
            );
        }
    }
}
