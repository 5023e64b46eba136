//! A debug twin has the shrunk module's instructions and ids, and says where they came from.

use spvmin::{Ids, Keep, Options};

use crate::support::corpus::for_each_sample;
use crate::support::programs::Sandbox;
use crate::support::shrunk;
use crate::support::tools::{assemble, compile_with, disassemble, validate};
use crate::support::words::{contains, from_bytes, instructions, to_bytes};

const OP_STRING: u32 = 7;
/// `OpSourceContinued`, `OpSource`, `OpName`, `OpMemberName`, `OpString`, `OpLine` and `OpNoLine`.
const DEBUG_OPCODES: [u32; 7] = [2, 3, 5, 6, OP_STRING, 8, 317];

/// Each kind of arithmetic stands on one line only.
const SHADER: &str = "#version 450
layout(binding = 0) buffer Data { uint first; uint cells[4]; } data;
struct Pair { uint unused, b, c, d, e; uint used[2]; };
shared Pair pair;
uint once(uint a, uint b) {
    if (a > data.first)
        return a - data.cells[0];
    return a / b;
}
uint tiny(uint a) { return ~a; }
void main() {
    uint sum = once(data.cells[2], data.cells[1]);
    for (int i = 0; i < 2; ++i)
        sum *= sum;
    pair.used[sum & 1u] = tiny(sum);
    data.first = tiny(pair.used[0]) ^ sum;
}";

fn compiled(source: &str, flag: &str) -> Vec<u32> {
    compile_with(source, &["-S", "comp", "--target-env", "vulkan1.2", flag])
}

fn twin_of(words: &[u32], options: &Options) -> (Vec<u32>, Vec<u32>) {
    let shrunk = spvmin::shrink(words, &options.clone().with_debug_twin(true)).unwrap();
    (shrunk.words, shrunk.debug_twin.unwrap())
}

fn without_debug_info(words: &[u32]) -> Vec<&[u32]> {
    instructions(words)
        .filter(|words| !DEBUG_OPCODES.contains(&(words[0] & 0xFFFF)))
        .collect()
}

/// The line in effect at each instruction with this opcode.
fn lines_of(text: &str, op: &str) -> Vec<Option<u32>> {
    let (mut current, mut lines) = (None, Vec::new());
    for words in text
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()))
    {
        match words[..] {
            ["OpLine", _, line, _] => current = line.parse().ok(),
            ["OpNoLine"] | [_, "=", "OpLabel"] => current = None,
            _ => lines.extend(words.contains(&op).then_some(current)),
        }
    }
    lines
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn instructions_keep_their_lines_through_inlining_and_unrolling() {
    for flag in ["-g", "-gV", "-gVS"] {
        let (shipped, twin) = twin_of(&compiled(SHADER, flag), &Options::default());
        validate(&twin, "vulkan1.2").unwrap();
        let text = disassemble(&twin);
        assert!(
            !text.contains("OpFunctionCall")
                && !text.contains("OpLoopMerge")
                && !contains(&to_bytes(&shipped), "main() {")
        );
        let expected: [(&str, &[u32]); 6] = [
            ("OpUGreaterThan", &[6]),
            ("OpISub", &[7]),
            ("OpUDiv", &[8]),
            ("OpNot", &[10, 10]),
            ("OpIMul", &[14, 14]),
            ("OpBitwiseXor", &[16]),
        ];
        for (op, lines) in expected {
            assert_eq!(
                lines_of(&text, op),
                Vec::from_iter(lines.iter().copied().map(Some)),
                "{flag} {op}: {text}"
            );
        }
        assert!(
            text.contains(" 0 \"used\"")
                && !text.contains("\"unused\"")
                && text.contains("\"data\""),
            "{text}"
        );
        assert!(
            !text.contains("OpSource GLSL 0"),
            "SPIRV-Cross refuses that"
        );
        assert_eq!(
            text.contains("sum *= sum;"),
            flag != "-gV",
            "{flag}: {text}"
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn every_samples_twin_is_valid_and_differs_only_by_debug_info() {
    let settings = [
        Options::default(),
        Options::default()
            .with_ids(Ids::Dense)
            .with_keep(Keep::reflection()),
    ];
    for_each_sample(|sample| {
        for options in &settings {
            let (shipped, twin) = twin_of(&sample.words, options);
            assert!(
                shipped == shrunk(&sample.words, options),
                "{}: the twin changed the module",
                sample.name
            );
            assert!(
                without_debug_info(&twin) == without_debug_info(&shipped),
                "{}",
                sample.name
            );
            assert_eq!(
                spvmin::fingerprint(&twin),
                spvmin::fingerprint(&shipped),
                "{}",
                sample.name
            );
            if twin != shipped {
                sample.assert_valid(&twin, options);
            }
        }
    });
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_source_longer_than_an_instruction_survives() {
    let source = format!(
        "#version 450\n{}void main() {{}}\n",
        "// ééé\n".repeat(40_000)
    );
    let (_, twin) = twin_of(&compiled(&source, "-gVS"), &Options::default());
    validate(&twin, "vulkan1.2").unwrap();
    let text = disassemble(&twin);
    assert_eq!(
        (
            text.matches('é').count(),
            text.matches("OpSourceContinued").count()
        ),
        (120_000, 1)
    );
}

#[test]
#[ignore = "needs glslang"]
fn the_commands_write_twins_beside_the_same_bytes_and_hash_pairs_them() {
    let sandbox = Sandbox::new();
    sandbox.write("src/deep/a.spv", to_bytes(&compiled(SHADER, "-g")));
    sandbox.spvmin("shrink src -o plain").succeeds();
    for _ in 0..2 {
        sandbox
            .spvmin("shrink src -o out --debug-out src/twins")
            .succeeds();
    }
    assert_eq!(
        (sandbox.tree("out"), sandbox.names("src/twins")),
        (sandbox.tree("plain"), vec!["deep/a.spv".to_owned()])
    );
    for command in ["hash", "hash --key"] {
        let hashes = sandbox
            .spvmin(&format!("{command} out/deep/a.spv src/twins/deep/a.spv"))
            .succeeds();
        let hashes = Vec::from_iter(hashes.text().lines().map(|line| line.split(' ').next()));
        assert!(hashes.len() == 2 && hashes[0] == hashes[1], "{hashes:?}");
    }
    sandbox
        .spvmin("pack src/deep --shrink -o all.spvpack --debug-out packed")
        .succeeds();
    let entry = from_bytes(
        sandbox
            .spvmin("unpack all.spvpack a.spv -o -")
            .succeeds()
            .stdout,
    );
    let twin = from_bytes(sandbox.read("packed/a.spv"));
    assert!(twin.len() > entry.len() && without_debug_info(&twin) == without_debug_info(&entry));

    let before = sandbox.tree("");
    sandbox
        .spvmin("shrink src/deep -o same --debug-out same")
        .fails(2, &["a.spv"]);
    sandbox
        .spvmin("shrink src/deep -o other --debug-out src/deep")
        .fails(2, &["a.spv"]);
    sandbox
        .spvmin("pack src/deep -o b.spvpack --debug-out other")
        .fails(2, &["--shrink"]);
    sandbox
        .spvmin("pack all.spvpack --shrink -o b.spvpack --debug-out other")
        .fails(2, &["all.spvpack", "archive"]);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_source_without_a_file_may_be_continued() {
    let module = assemble(
        r#"OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        OpSource GLSL 450
        OpSourceContinued "void "
        OpSourceContinued "main() {}""#,
    );
    validate(&module, "spv1.5").unwrap();
    for options in [
        Options::default(),
        Options::default().with_keep(Keep::reflection()),
    ] {
        let (_, twin) = twin_of(&module, &options);
        validate(&twin, "spv1.5").unwrap();
        assert!(
            disassemble(&twin).contains("OpSource GLSL 450\nOpSourceContinued \"void main() {}\"")
        );
    }
}

/// Has `src/a.spv`, compiled with its source text.
fn with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.spv", to_bytes(&compiled(SHADER, "-g")));
    sandbox
}

/// Asserts that `twin` has `shipped`'s instructions, and the source text.
#[track_caller]
fn assert_full_twin(twin: &[u8], shipped: &[u8]) {
    assert!(without_debug_info(&from_bytes(twin)) == without_debug_info(&from_bytes(shipped)));
    assert!(contains(twin, "sum *= sum;"));
    assert_eq!(
        lines_of(&disassemble(&from_bytes(twin)), "OpUDiv"),
        [Some(8)]
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_second_run_in_place_keeps_the_twins() {
    for flags in [
        "",
        "--keep reflection",
        "--keep-name data",
        "--keep debug",
        "--ids keep",
        "--ids dense",
    ] {
        let sandbox = with_source();
        let command = format!("shrink --in-place src in --debug-out twins {flags}");
        sandbox.write("src/other.spv", sandbox.read("src/a.spv"));
        std::fs::remove_file(sandbox.path("in/a.spv")).unwrap();
        sandbox.spvmin(&command).succeeds();
        assert_full_twin(&sandbox.read("twins/a.spv"), &sandbox.read("src/a.spv"));
        let once = sandbox.tree("");
        assert!(
            !sandbox
                .spvmin(&command)
                .succeeds()
                .stderr
                .contains("warning")
        );
        assert!(sandbox.tree("") == once, "{flags}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn the_twin_of_a_module_with_an_unknown_instruction_stays_too() {
    const RETURN: u32 = 1 << 16 | 253;
    const UNKNOWN_INSTRUCTION: u32 = 1 << 16 | 0xFFF0;
    let sandbox = Sandbox::new();
    let mut module = compiled(SHADER, "-g");
    let first_return = module.iter().position(|&word| word == RETURN).unwrap();
    module.insert(first_return, UNKNOWN_INSTRUCTION);
    sandbox.write("a.spv", to_bytes(&module));
    for _ in 0..2 {
        sandbox
            .spvmin("shrink --in-place a.spv --debug-out twins")
            .succeeds();
        assert!(
            sandbox.names("twins") == ["a.spv"] && sandbox.read("twins/a.spv") == to_bytes(&module)
        );
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_twin_lends_its_debug_info_to_a_stripped_input() {
    let sandbox = with_source();
    sandbox
        .spvmin("shrink --in-place src --debug-out twins --keep reflection --skip inline")
        .succeeds();
    for flags in ["--skip inline", "--ids dense", ""] {
        sandbox
            .spvmin(&format!("shrink --in-place src --debug-out twins {flags}"))
            .succeeds();
        assert_full_twin(&sandbox.read("twins/a.spv"), &sandbox.read("src/a.spv"));
    }
    for _ in 0..2 {
        sandbox
            .spvmin("pack src --shrink --update -o all.spvpack --debug-out twins")
            .succeeds();
        let entry = sandbox
            .spvmin("unpack all.spvpack a.spv -o -")
            .succeeds()
            .stdout;
        assert_full_twin(&sandbox.read("twins/a.spv"), &entry);
    }
    assert_eq!(sandbox.names("twins"), ["a.spv"]);
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_stale_twin_is_replaced_and_kept_aside_if_the_new_one_has_no_debug_info() {
    let edited = SHADER.replace("^ sum", "| sum");
    for command in [
        "shrink src -o out",
        "pack src --shrink --update -o all.spvpack",
    ] {
        let sandbox = with_source();
        let run = |module: Vec<u32>| {
            sandbox.write("src/a.spv", to_bytes(&module));
            sandbox
                .spvmin(&format!("-q {command} --debug-out twins"))
                .succeeds()
                .stderr
        };
        assert_eq!(run(compiled(&edited, "-g")), "");
        assert_eq!(run(compiled(SHADER, "-g")), "");
        assert_eq!(sandbox.names("twins"), ["a.spv"]);
        let earlier = sandbox.read("twins/a.spv");
        assert!(contains(&earlier, "^ sum"));

        assert!(run(compiled(&edited, "-g0")).contains("kept as twins/a.spv.old"));
        assert!(sandbox.read("twins/a.spv.old") == earlier);
        assert!(disassemble(&from_bytes(sandbox.read("twins/a.spv"))).contains("OpBitwiseOr"));
        // A twin without debug info is no loss.
        assert_eq!(run(compiled(SHADER, "-g0")), "");
        run(compiled(SHADER, "-g"));
        run(compiled(&edited, "-g0"));
        assert_eq!(
            sandbox.names("twins"),
            ["a.spv", "a.spv.old", "a.spv.old-2"]
        );
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_failed_run_changes_neither_what_is_shipped_nor_its_twins() {
    let sandbox = with_source();
    sandbox
        .spvmin("pack src --shrink -o all.spvpack --debug-out twins")
        .succeeds();
    sandbox.write(
        "src/a.spv",
        to_bytes(&compiled(&SHADER.replace("^ sum", "| sum"), "-g")),
    );
    sandbox.write("bad.spv", "not a module");
    sandbox.write("cut.spvpack", &sandbox.read("all.spvpack")[..100]);
    // The twins of `in/deep/b.spv` and `z.spv` cannot be written.
    sandbox.write("twins/deep", "a file");
    sandbox.write("z.spv", sandbox.read("in/a.spv"));
    sandbox.write("twins/z.spv/file", "in a folder");
    std::fs::remove_file(sandbox.path("in/a.spv")).unwrap();
    let before = sandbox.tree("");
    for (command, culprit) in [
        ("pack --shrink src bad.spv -o all.spvpack", "bad.spv"),
        (
            "pack --shrink src bad.spv --update -o all.spvpack",
            "bad.spv",
        ),
        ("pack --shrink src --update -o cut.spvpack", "cut.spvpack"),
        ("pack --shrink src --base bad.spv -o all.spvpack", "bad.spv"),
        ("pack --shrink src -o bad.spv/all.spvpack", "bad.spv"),
        (
            "pack --shrink src -o all.spvpack --entries-header bad.spv/all.h",
            "all.h",
        ),
        ("pack --shrink src in -o all.spvpack", "b.spv"),
        (
            "pack --shrink src z.spv -o all.spvpack --entries-header all.h",
            "z.spv",
        ),
        ("shrink src/a.spv -o bad.spv/a.spv", "bad.spv"),
        ("shrink --in-place z.spv", "z.spv"),
    ] {
        sandbox
            .spvmin(&format!("{command} --debug-out twins"))
            .fails(1, &[culprit]);
        assert!(sandbox.tree("") == before, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_archive_may_have_more_twins_than_files_can_be_open() {
    let sandbox = Sandbox::new();
    for number in 0..100 {
        sandbox.write(&format!("many/{number}.spv"), sandbox.read("in/a.spv"));
    }
    let command = "pack -j2 --shrink many -o all.spvpack --debug-out twins";
    sandbox.write("twins/99.spv/file", "in a folder");
    sandbox
        .spvmin_within("ulimit -n 32", command)
        .fails(1, &["99.spv"]);
    assert_eq!(sandbox.names("twins"), ["99.spv/file"]);
    std::fs::remove_dir_all(sandbox.path("twins")).unwrap();
    sandbox.spvmin_within("ulimit -n 32", command).succeeds();
    assert_eq!(sandbox.names("twins"), sandbox.names("many"));
}

#[test]
fn a_twin_is_named_after_the_shipped_module() {
    for (output, twin) in [
        ("out.spv", "out.spv"),
        ("build/sky.frag.bin", "sky.frag.bin"),
        ("build/", "a.spv"),
        ("out.spvz", "out.spv"),
        ("sky.frag.h --emit c-header", "sky.frag.spv"),
        ("out.spv.h --emit c-header", "out.spv"),
        ("-", "a.spv"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .spvmin(&format!("shrink in/a.spv -o {output} --debug-out twins"))
            .succeeds();
        assert_eq!(sandbox.names("twins"), [twin], "{output}");
    }
}
