//! What a key ignores, what it must not, and that it never changes.
//!
//! The modules in `tests/key` exercise every rule of `docs/reference/key.md`. Lines that end in `; ignored` must not count.

use std::collections::HashSet;

use rand::seq::{IndexedRandom, SliceRandom};
use spvmin::{ErrorKind, Key, Options, Pass, Unknown, key};

use crate::properties::reordered;
use crate::support::corpus::{MODULES, for_each_sample, module, path};
use crate::support::tools::{try_assemble, validate};
use crate::support::words::{BOUND, HEADER, instructions, renumbered};
use crate::support::{seeded, shrunk};

const NAMES: [&str; 3] = ["compute", "library", "vendors"];
const ENV: &str = "spv1.6";

fn source(name: &str) -> String {
    std::fs::read_to_string(path(&format!("tests/key/{name}.spvasm")))
        .unwrap()
        .replace('\r', "")
}

/// Without the assembler's name, which may change.
fn assembled(text: &str) -> Vec<u32> {
    let mut words = try_assemble(text, ENV).unwrap();
    words[2] = 0;
    words
}

fn key_of(text: &str) -> Key {
    key(&assembled(text)).unwrap()
}

fn edited(name: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(source(name), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    })
}

fn without_ignored(text: &str) -> String {
    text.lines()
        .filter(|line| !line.ends_with("; ignored"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Shuffles the functions, and the lines of each paragraph before them as far as definitions allow. The assembler
/// numbers ids as they come, so this renumbers too.
fn shuffled(text: &str, seed: u64) -> String {
    let mut random = seeded(seed);
    let mut paragraphs: Vec<String> = text.split("\n\n").map(String::from).collect();
    let is_function = |paragraph: &String| paragraph.contains("= OpFunction ");
    let first = paragraphs.iter().position(is_function).unwrap();
    let count = paragraphs
        .iter()
        .filter(|paragraph| is_function(paragraph))
        .count();
    paragraphs[first..first + count].shuffle(&mut random);
    let is_announced = |id: &str| text.contains(&format!("OpTypeForwardPointer {id} "));
    for paragraph in &mut paragraphs[..first] {
        let (mut left, mut done): (Vec<&str>, Vec<&str>) =
            (paragraph.lines().collect(), Vec::new());
        while !left.is_empty() {
            let is_pending = |id: &str| {
                left.iter()
                    .any(|line| line.starts_with(&format!("{id} = ")))
            };
            let is_ready = |line: &str| {
                let is_available =
                    |id| !is_pending(id) || (line.contains("OpTypeStruct") && is_announced(id));
                line.split(' ')
                    .skip(1)
                    .filter(|word| word.starts_with('%'))
                    .all(is_available)
            };
            let ready: Vec<usize> = (0..left.len())
                .filter(|&at| left.len() == 1 || is_ready(left[at]))
                .collect();
            done.push(left.remove(*ready.choose(&mut random).unwrap()));
        }
        *paragraph = done.join("\n");
    }
    paragraphs.join("\n")
}

/// People store keys. If one differs from its pin, the change is wrong: never edit a line of `keys.txt`.
fn pins() -> String {
    std::fs::read_to_string(path("tests/golden/keys.txt")).unwrap()
}

#[test]
fn the_keys_of_the_golden_archive_never_change() {
    let archive = std::fs::read(path("tests/golden/v1.spvpack")).unwrap();
    let modules = crate::archive::unpacked(&archive).unwrap();
    let pins = pins();
    assert!(pins.lines().count() > 100);
    for line in pins.lines().filter(|line| !line.ends_with(".spvasm")) {
        let (pin, name) = line.split_once("  ").unwrap();
        let key = spvmin::key_bytes(&modules[name]).unwrap();
        assert_eq!(key.to_string(), pin, "{name}");
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_keys_of_the_modules_for_each_rule_never_change() {
    let pins = pins();
    let pinned: Vec<&str> = pins
        .lines()
        .filter(|line| line.ends_with(".spvasm"))
        .collect();
    let present = NAMES.map(|name| format!("{}  {name}.spvasm", key_of(&source(name))));
    assert_eq!(pinned, present);
}

#[test]
#[ignore = "needs spirv-tools"]
fn debug_info_and_unreachable_declarations_do_not_count() {
    for text in NAMES.map(source) {
        assert_eq!(key_of(&without_ignored(&text)), key_of(&text));
    }
    assert_eq!(
        validate(&assembled(&without_ignored(&source("compute"))), ENV),
        Ok(())
    );
    assert_eq!(
        key(&module("debug/lines.frag.spv")),
        key(&module("debug/bare.frag.spv"))
    );
    for_each_sample(|sample| {
        let stripped = shrunk(&sample.words, &Options::only([Pass::Strip]));
        assert_eq!(
            key(&stripped).unwrap(),
            key(&sample.words).unwrap(),
            "{}",
            sample.name
        );
    });
}

#[test]
#[ignore = "needs spirv-tools"]
fn order_and_numbering_do_not_count() {
    for text in NAMES.map(source) {
        let variants: HashSet<Vec<u32>> = (0..12)
            .map(|seed| assembled(&shuffled(&text, seed)))
            .collect();
        assert_eq!(variants.len(), 12);
        let expected = key_of(&text);
        variants
            .iter()
            .for_each(|variant| assert_eq!(key(variant), Ok(expected)));
    }
    for sample in MODULES.iter().filter(|sample| !sample.name.contains('/')) {
        for variant in [renumbered(sample, 4), reordered(sample, 5)] {
            assert_eq!(
                key(&variant).unwrap(),
                key(&sample.words).unwrap(),
                "{}",
                sample.name
            );
        }
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_order_of_interfaces_locals_and_group_targets_does_not_count() {
    let (first, second) = (
        "%first = OpVariable %p_local Function\n",
        "%second = OpVariable %p_local Function\n",
    );
    for (name, from, to) in [
        (
            "compute",
            "%left %right %a1 %a2 %b1 %list %ring",
            "%ring %b1 %right %a2 %list %left %a1",
        ),
        (
            "compute",
            &format!("{first}{second}"),
            &format!("{second}{first}"),
        ),
        (
            "vendors",
            "\"main\" %input %output",
            "\"main\" %output %input",
        ),
        (
            "library",
            "%aligned %table %counter",
            "%aligned %counter %hidden\nOpGroupDecorate %aligned %table",
        ),
        ("library", "%Long 0 %Long 2", "%Long 2 %Long 0"),
    ] {
        assert_eq!(
            key_of(&edited(name, &[(from, to)])),
            key_of(&source(name)),
            "{to}"
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn byte_order_bound_and_padding_do_not_count() {
    let words = assembled(&source("compute"));
    let mut variant: Vec<u32> = words.iter().copied().chain([0, 0]).collect();
    variant[BOUND] = u32::MAX;
    assert_eq!(
        key(&variant
            .iter()
            .map(|word| word.swap_bytes())
            .collect::<Vec<_>>())
        .unwrap(),
        key(&words).unwrap()
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn every_other_instruction_and_word_counts() {
    const FORWARD_POINTER: u32 = 39;
    for name in NAMES {
        let words = assembled(&without_ignored(&source(name)));
        let (original, mut start) = (Ok(key(&words).unwrap()), HEADER);
        let changed = |at: usize, bit: u32| {
            key(&[&words[..at], &[words[at] ^ bit], &words[at + 1..]].concat())
        };
        for (at, bit) in [(1, 0x200), (2, 1), (4, 1)] {
            assert_ne!(
                Ok(changed(at, bit).unwrap()),
                original,
                "word {at} of the header"
            );
        }
        for inst in instructions(&words) {
            let end = start + inst.len();
            if inst[0] & 0xFFFF != FORWARD_POINTER {
                assert_ne!(
                    key(&[&words[..start], &words[end..]].concat()),
                    original,
                    "{name}: {inst:?}"
                );
                // A bit that takes an id out of bounds, where a lower one might give its twin.
                (start..end)
                    .for_each(|at| assert_ne!(changed(at, 0x100), original, "{name}: {inst:?}"));
            }
            start = end;
        }
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn which_of_two_equal_things_is_named_counts() {
    let edits = [
        ("compute", "", ""),
        ("compute", "OpStore %right %again", "OpStore %left %again"),
        ("compute", "OpLoad %float %first", "OpLoad %float %second"),
        ("compute", "OpStore %left %half", "OpStore %right %half"),
        ("compute", "%root %half", "%half %root"),
        ("compute", "OpDecorate %sum", "OpDecorate %root"),
        ("compute", "%uvec3 %u8 %u1 %u1", "%uvec3 %u1 %u8 %u1"),
        ("compute", "Default %double %u0", "Default %double %u1"),
        ("compute", "%other \"other\"", "%main \"other\""),
        ("compute", "\"other\" %left %a1", "\"other\" %left %list"),
        (
            "compute",
            "%Pong = OpTypeStruct %p_Ping",
            "%Pong = OpTypeStruct %p_Node",
        ),
        ("library", "", ""),
        ("library", "NoAliasINTEL %scopes2", "NoAliasINTEL %scopes1"),
        ("library", "ListDeclINTEL %scope2", "ListDeclINTEL %scope1"),
        ("library", "%steady %counter", "%steady %table"),
        ("vendors", "", ""),
        (
            "vendors",
            "\"copy\" %input %output",
            "\"copy\" %output %input",
        ),
        (
            "vendors",
            "INTEL %fast RayGenerationKHR",
            "INTEL %slow RayGenerationKHR",
        ),
    ];
    let mut keys = HashSet::new();
    for (name, from, to) in edits {
        assert!(keys.insert(key_of(&edited(name, &[(from, to)]))), "{to}");
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_module_with_anything_unknown_has_no_key() {
    let before_return = |words: &str| {
        edited(
            "compute",
            &[("OpStore %left %half", &format!("OpNop\n{words}"))],
        )
    };
    let refusal = |words: &[u32]| match key(words).unwrap_err().kind() {
        ErrorKind::Unknown(unknown) => *unknown,
        other => panic!("{other}"),
    };
    assert_eq!(
        refusal(&assembled(&before_return("!0x0001FFF0"))),
        Unknown::Opcode(0xFFF0)
    );
    assert_eq!(
        refusal(&assembled(&before_return("!0x00020000 !5"))),
        Unknown::ExtraOperands(0)
    );
    let decoration = edited("compute", &[("%sum RelaxedPrecision", "%sum !9999")]);
    assert_eq!(
        refusal(&assembled(&decoration)),
        Unknown::Enumerant {
            kind: "Decoration",
            value: 9999
        }
    );

    let mut words = assembled(&source("compute"));
    let mut renamed = words.clone();
    renamed[words
        .iter()
        .position(|&word| word == u32::from_le_bytes(*b"GLSL"))
        .unwrap()] += 1;
    assert!(matches!(refusal(&renamed), Unknown::ExtendedSet { .. }));
    words[1] = 0x0001_0700;
    assert_eq!(refusal(&words), Unknown::Version(0x0001_0700));
}

#[test]
#[ignore = "needs spirv-tools"]
fn code_that_uses_debug_info_is_refused() {
    let words = assembled(&edited(
        "compute",
        &[("OpStore %left %half", "OpStore %left %source")],
    ));
    assert!(
        key(&words)
            .unwrap_err()
            .to_string()
            .contains("OpStore stands with debug info")
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn only_a_long_chain_that_ties_is_refused() {
    let chain = |length: usize, variables: &str| {
        let links: String = (0..length)
            .map(|link| format!("%s{} = OpTypeStruct %s{link}\n", link + 1))
            .collect();
        let declarations = format!(
            "%s0 = OpTypeStruct %float\n{links}%p_deep = OpTypePointer RayPayloadKHR %s{length}\n{variables}\n%Tensor ="
        );
        key(&assembled(&edited(
            "vendors",
            &[("%Tensor =", &declarations)],
        )))
    };
    let one = "%one = OpVariable %p_deep RayPayloadKHR";
    let two = format!("{one}\n%two = OpVariable %p_deep RayPayloadKHR");
    assert_ne!(chain(20_000, one).unwrap(), chain(20_001, one).unwrap());
    assert_ne!(chain(50, &two).unwrap(), chain(51, &two).unwrap());
    assert_eq!(
        chain(200, &two).unwrap_err().kind(),
        &ErrorKind::UnusedChainTooLong
    );
}
