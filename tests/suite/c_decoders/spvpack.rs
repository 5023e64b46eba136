//! `c/spvpack.c`, with the Rust reader as the judge.

use spvmin::pack::Reader;
use spvmin::{Ids, Options};

use super::toolchain::{
    MINGW, NATIVE_COMPILERS, Program, assert_agrees_with_rust, assert_no_warnings, footprint,
};
use crate::archive::{
    Files, forged, forged_index, number, oddities, packed, plain_payload, two_blocks,
};
use crate::support::corpus::{MODULES, files, path, samples};
use crate::support::words::to_bytes;
use crate::support::{shrunk, with_ids};

#[allow(dead_code)]
#[path = "../../../fuzz/src/unsealed.rs"]
mod unsealed;

const READER: &str = "c/spvpack.c";
const STATIC_ZSTD: &str = "-DZSTD_STATIC_LINKING_ONLY";
const DUMP: &str = "tests/c/spvpack_dump.c";

/// What `DUMP` prints, if the archive is good.
fn dumped(archive: &[u8]) -> Option<Vec<u8>> {
    let reader = Reader::open(archive).ok()?;
    let entries = reader
        .entries()
        .map(|entry| Some([entry.name(), b"\n", &entry.to_vec().ok()?].concat()));
    Some(entries.collect::<Option<Vec<_>>>()?.concat())
}

fn golden_archives() -> impl Iterator<Item = Vec<u8>> {
    let is_archive = |bytes: &Vec<u8>| spvmin::pack::is_archive(bytes);
    files(&path("tests/golden"))
        .into_iter()
        .map(|file| std::fs::read(file).unwrap())
        .filter(is_archive)
}

fn dense(words: &[u32]) -> Vec<u8> {
    to_bytes(&shrunk(words, &with_ids(Options::default(), Ids::Dense)))
}

/// One module of `words` words, whose only stream is `globals` after the header.
fn forged_module(words: usize, shapes: &[u8], globals: &[u8]) -> Vec<u8> {
    let payload = [
        b"SEP.",
        &number(shapes.len())[..],
        shapes,
        &[1, 0, 0, 1, 0],
        globals,
        b"SEP.SEP.SEP.SEP.",
    ]
    .concat();
    forged(&["a"], &[4 * words], &payload)
}

/// Archives on either side of limits that mutation would hardly reach, each with the reason to refuse it.
fn edge_cases() -> Vec<(Vec<u8>, Option<&'static str>)> {
    const DAMAGED: Option<&str> = Some("damaged");
    const OVER: Option<&str> = Some("over a limit");
    let instruction_of = |words: usize| {
        forged_module(
            5 + words,
            &[&[1, 0], &number(words - 1)[..], &vec![3; words - 1]].concat(),
            &[0],
        )
    };
    let defining_tag =
        |tag: usize| forged_module(64, &[19, 3, 0], &[&[0], &number(2 * tag)[..]].concat());
    let using_tag =
        |tag: usize| forged_module(64, &[1, 0, 1, 4], &[&[0], &number(tag)[..]].concat());
    let with_shapes = |count: usize| forged_module(count, &[0; 3].repeat(count), &[0]);
    let named = |length: usize| forged(&[&"n".repeat(length)], &[2], &plain_payload(1));
    let one_block = |stored, contents| {
        forged_index(
            b"",
            &[&[1], &number(stored)[..], b"crc.", &number(contents)].concat(),
        )
    };
    let good = named(1);
    let with_word =
        |at: usize, word: u32| [&good[..at], &word.to_le_bytes(), &good[at + 4..]].concat();
    vec![
        (packed(&Files::new()), None),
        (instruction_of(0xFFFF), None),
        (instruction_of(0x1_0000), DAMAGED),
        (defining_tag(0xFFFF), None),
        (defining_tag(0x1_0000), DAMAGED),
        (using_tag(1023), None),
        (using_tag(1024), DAMAGED),
        (with_shapes(1 << 20), None),
        (with_shapes((1 << 20) + 1), DAMAGED),
        (named(4096), None),
        (named(4097), OVER),
        (named(0), DAMAGED),
        (b"\x03\x02\x23\x07".into(), Some("not a spvpack archive")),
        (with_word(8, 2), Some("newer")),
        (good[..good.len() - 1].into(), Some("truncated")),
        ([&good[..], &[0]].concat(), DAMAGED),
        (with_word(16, 0), DAMAGED),
        (with_word(good.len() - 4, 0), DAMAGED),
        // These would wrap around in 32 bits.
        (with_word(12, u32::MAX), Some("truncated")),
        (forged_index(b"", &number(1 << 27)), DAMAGED),
        (one_block(u32::MAX as usize, 0), Some("truncated")),
        (one_block(0, 1 << 29), OVER),
        (
            forged(&["a"], &[u32::MAX as usize], &plain_payload(1)),
            OVER,
        ),
        (forged(&["a"], &[1 << 28; 16], &plain_payload(16)), OVER),
    ]
}

#[track_caller]
fn assert_reads_like_rust(dump: &Program, archives: impl IntoIterator<Item = Vec<u8>>) {
    let good = golden_archives()
        .chain(archives)
        .map(|archive| (archive, None));
    for (case, (archive, complaint)) in edge_cases().into_iter().chain(good).enumerate() {
        dump.sandbox.write("archive", &archive);
        let expected = dumped(&archive);
        assert_eq!(expected.is_none(), complaint.is_some(), "case {case}");
        for input in ["memory", "callback"] {
            let ran = dump.run(&format!("{input} archive"));
            match complaint {
                None => assert!(Some(ran.succeeds().stdout) == expected, "case {case}"),
                Some(complaint) => assert!(
                    ran.fails(1, &[complaint]).stderr.lines().count() == 1,
                    "case {case}"
                ),
            }
        }
    }
}

#[test]
#[ignore = "needs clang and libzstd"]
fn golden_archives_and_the_bundled_corpus_come_back() {
    let mut files = oddities();
    for sample in samples() {
        files.insert(format!("lossless/{}", sample.name), to_bytes(&sample.words));
        files.insert(format!("shrunk/{}", sample.name), dense(&sample.words));
    }
    assert_reads_like_rust(
        &Program::sanitized(&[READER, DUMP], &["-lzstd"]),
        [packed(&files)],
    );
}

#[test]
#[ignore = "needs g++ and libzstd"]
fn it_works_as_cpp_and_with_the_callers_zstd() {
    assert_reads_like_rust(
        &Program::as_cpp(&[READER, DUMP], &["-DSPVPACK_NO_ZSTD", "-lzstd"]),
        [],
    );
}

#[test]
#[ignore = "needs gcc, g++ and clang"]
fn no_native_compiler_warns() {
    assert_no_warnings(&NATIVE_COMPILERS, &[READER], &[]);
    assert_no_warnings(&NATIVE_COMPILERS, &[READER], &[STATIC_ZSTD]);
}

#[test]
#[ignore = "needs gcc and binutils"]
fn it_calls_only_zstds_stable_functions_unless_zstd_is_static() {
    let mut imports = footprint("gcc", READER, &[]).imports;
    imports.retain(|import| import.starts_with("ZSTD"));
    assert_eq!(
        imports,
        ["ZSTD_createDCtx", "ZSTD_decompressDCtx", "ZSTD_freeDCtx"]
    );
}

#[test]
#[ignore = "needs gcc, clang and binutils"]
fn it_is_small_and_needs_little() {
    for compiler in NATIVE_COMPILERS {
        let direct = footprint(compiler, READER, &[]);
        assert!(
            direct.read_only_bytes <= 12_000,
            "{compiler}: {} bytes",
            direct.read_only_bytes
        );
        assert_eq!(direct.writable_bytes, 0);
        let allowed = [
            "bcmp", "free", "malloc", "memchr", "memcmp", "memcpy", "memset", "strcmp",
        ];
        let mut imports =
            footprint(compiler, READER, &["-DSPVPACK_NO_ZSTD", "-Wall", "-Wextra"]).imports;
        imports.retain(|import| !allowed.contains(&&import[..]));
        assert_eq!(imports, [""; 0]);
    }
}

#[test]
#[ignore = "needs clang and libzstd"]
fn memory_failures_limits_and_threads_are_as_documented() {
    for flags in [
        &["-lzstd", "-pthread"][..],
        &[STATIC_ZSTD, "-l:libzstd.a", "-pthread"],
    ] {
        let program = Program::sanitized(&[READER, "tests/c/spvpack_api.c"], flags);
        program.sandbox.write("archive", two_blocks().1);
        program.run("archive").succeeds();
    }
}

#[test]
#[ignore = "needs clang, libFuzzer and zlib"]
fn mutated_archives_are_read_or_refused_as_in_rust() {
    let small = MODULES.iter().filter(|sample| sample.words.len() < 700);
    let contents = small.flat_map(|sample| [to_bytes(&sample.words), dense(&sample.words)]);
    let archives = contents.chain(oddities().into_values());
    let archives = archives.map(|bytes| {
        packed(&Files::from([
            ("in/a".into(), bytes),
            ("in/b".into(), vec![1]),
        ]))
    });
    assert_agrees_with_rust(
        "spvpack",
        archives.flat_map(|archive| [unsealed::unseal(&archive), archive]),
        20_000,
    );
}

mod tier3 {
    use super::*;

    #[test]
    #[ignore = "needs a compiler for PowerPC, and qemu"]
    fn it_works_on_a_32_bit_big_endian_machine_with_zstds_decoder_alone() {
        assert_reads_like_rust(
            &Program::big_endian(&[READER, DUMP, "tests/c/zstd_decoder.c"], &[STATIC_ZSTD]),
            [],
        );
    }

    #[test]
    #[ignore = "needs MinGW"]
    fn mingw_does_not_warn() {
        assert_no_warnings(&[MINGW], &[READER], &[]);
        assert_no_warnings(&[MINGW], &[READER], &[STATIC_ZSTD]);
    }
}
