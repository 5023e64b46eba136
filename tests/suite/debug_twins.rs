//! A debug twin has the shrunk module's instructions and ids, and says where they came from.

use spvmin::{Ids, Keep, Options};

use crate::support::corpus::for_each_sample;
use crate::support::programs::Sandbox;
use crate::support::shrunk;
use crate::support::tools::{compile_with, disassemble, validate};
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
    instructions(words).filter(|words| !DEBUG_OPCODES.contains(&(words[0] & 0xFFFF))).collect()
}

/// The line in effect at each instruction with this opcode.
fn lines_of(text: &str, op: &str) -> Vec<Option<u32>> {
    let (mut current, mut lines) = (None, Vec::new());
    for words in text.lines().map(|line| Vec::from_iter(line.split_whitespace())) {
        match words[..] {
            ["OpLine", _, line, _] => current = line.parse().ok(),
            ["OpNoLine"] | [_, "=", "OpLabel"] => current = None,
            _ => lines.extend(words.contains(&op).then_some(current)),
        }
    }
    lines
}

#[test]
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
            assert_eq!(lines_of(&text, op), Vec::from_iter(lines.iter().copied().map(Some)), "{flag} {op}: {text}");
        }
        assert!(text.contains(" 0 \"used\"") && !text.contains("\"unused\"") && text.contains("\"data\""), "{text}");
        assert!(!text.contains("OpSource GLSL 0"), "SPIRV-Cross refuses that");
        assert_eq!(text.contains("sum *= sum;"), flag != "-gV", "{flag}: {text}");
    }
}

#[test]
fn every_samples_twin_is_valid_and_differs_only_by_debug_info() {
    let settings = [Options::default(), Options::default().with_ids(Ids::Dense).with_keep(Keep::reflection())];
    for_each_sample(|sample| {
        for options in &settings {
            let (shipped, twin) = twin_of(&sample.words, options);
            assert!(shipped == shrunk(&sample.words, options), "{}: the twin changed the module", sample.name);
            assert!(without_debug_info(&twin) == without_debug_info(&shipped), "{}", sample.name);
            assert_eq!(spvmin::fingerprint(&twin), spvmin::fingerprint(&shipped), "{}", sample.name);
            if twin != shipped {
                sample.assert_valid(&twin, options);
            }
        }
    });
}

#[test]
fn a_source_longer_than_an_instruction_survives() {
    let source = format!("#version 450\n{}void main() {{}}\n", "// ééé\n".repeat(40_000));
    let (_, twin) = twin_of(&compiled(&source, "-gVS"), &Options::default());
    validate(&twin, "vulkan1.2").unwrap();
    let text = disassemble(&twin);
    assert_eq!((text.matches('é').count(), text.matches("OpSourceContinued").count()), (120_000, 1));
}

#[test]
fn the_commands_write_twins_beside_the_same_bytes_and_hash_pairs_them() {
    let sandbox = Sandbox::new();
    sandbox.write("src/deep/a.spv", to_bytes(&compiled(SHADER, "-g")));
    sandbox.spvmin("shrink src -o plain").succeeds();
    for _ in 0..2 {
        sandbox.spvmin("shrink src -o out --debug-out src/twins").succeeds();
    }
    assert_eq!(
        (sandbox.tree("out"), sandbox.names("src/twins")),
        (sandbox.tree("plain"), vec!["deep/a.spv".to_owned()])
    );
    for command in ["hash", "hash --key"] {
        let hashes = sandbox.spvmin(&format!("{command} out/deep/a.spv src/twins/deep/a.spv")).succeeds();
        let hashes = Vec::from_iter(hashes.text().lines().map(|line| line.split(' ').next()));
        assert!(hashes.len() == 2 && hashes[0] == hashes[1], "{hashes:?}");
    }
    sandbox.spvmin("pack src/deep --shrink -o all.spvpack --debug-out packed").succeeds();
    let entry = from_bytes(sandbox.spvmin("unpack all.spvpack a.spv -o -").succeeds().stdout);
    let twin = from_bytes(sandbox.read("packed/a.spv"));
    assert!(twin.len() > entry.len() && without_debug_info(&twin) == without_debug_info(&entry));

    let before = sandbox.tree("");
    sandbox.spvmin("shrink src/deep -o same --debug-out same").fails(2, &["a.spv"]);
    sandbox.spvmin("shrink src/deep -o other --debug-out src/deep").fails(2, &["a.spv"]);
    sandbox.spvmin("pack src/deep -o b.spvpack --debug-out other").fails(2, &["--shrink"]);
    sandbox.spvmin("pack all.spvpack --shrink -o b.spvpack --debug-out other").fails(2, &["all.spvpack", "archive"]);
    assert_eq!(sandbox.tree(""), before);
}
