//! `c/spvz.c`, with the Rust decoder as the judge.

use spvmin::spvz;

use super::toolchain::{
    MINGW, NATIVE_COMPILERS, Program, assert_agrees_with_rust, assert_no_warnings, footprint,
};
use crate::spvz::{golden_files, modules};

const DECODER: &str = "c/spvz.c";
const DUMP: &str = "tests/c/spvz_dump.c";

#[track_caller]
fn assert_decodes_like_rust(dump: &Program, files: &[Vec<u8>]) {
    let names: Vec<String> = (0..files.len()).map(|number| number.to_string()).collect();
    names
        .iter()
        .zip(files)
        .for_each(|(name, file)| dump.sandbox.write(name, file));
    let modules: Vec<Vec<u8>> = files
        .iter()
        .map(|file| spvz::to_vec(file).unwrap())
        .collect();
    assert!(dump.run(&names.join(" ")).succeeds().stdout == modules.concat());

    let good = &files[0];
    let with_byte = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let (not_spvz, newer, damaged) = (1, 2, 3);
    let largest = b"\x89SZ\x01\x07\x81\x80\x80\x20".to_vec();
    let cases = [
        (vec![], not_spvz),
        (modules[0].clone(), not_spvz),
        (with_byte(3, 2), newer),
        (largest, damaged),
    ];
    let damage = [
        good[..4].into(),
        good[..good.len() - 4].into(),
        [&good[..], &[0; 4]].concat(),
        with_byte(20, !good[20]),
    ];
    for (file, status) in cases.into_iter().chain(damage.map(|file| (file, damaged))) {
        dump.sandbox.write("bad", file);
        assert!(dump.run("bad").fails(status, &[]).stderr.is_empty());
    }
}

#[test]
#[ignore = "needs clang and spirv-tools"]
fn golden_files_and_the_bundled_corpus_come_back() {
    let files: Vec<Vec<u8>> = golden_files()
        .into_values()
        .chain(
            modules()
                .values()
                .map(|module| spvz::encode(module).unwrap()),
        )
        .collect();
    assert_decodes_like_rust(&Program::sanitized(&[DECODER, DUMP], &[]), &files);
}

#[test]
#[ignore = "needs g++"]
fn it_works_as_cpp_without_vector_intrinsics() {
    let program = Program::as_cpp(&[DECODER, DUMP], &["-DSPVZ_PORTABLE"]);
    assert_decodes_like_rust(&program, &Vec::from_iter(golden_files().into_values()));
}

#[test]
#[ignore = "needs gcc, g++ and clang"]
fn no_native_compiler_warns() {
    assert_no_warnings(&NATIVE_COMPILERS, &[DECODER], &[]);
}

#[test]
#[ignore = "needs gcc, clang and binutils"]
fn it_is_small_and_needs_nothing() {
    for compiler in NATIVE_COMPILERS {
        let mut footprint = footprint(compiler, DECODER, &[]);
        assert!(
            footprint.read_only_bytes <= 64_000,
            "{compiler}: {} bytes",
            footprint.read_only_bytes
        );
        footprint
            .imports
            .retain(|import| !["memcpy", "memmove", "memset"].contains(&&import[..]));
        assert_eq!((footprint.writable_bytes, footprint.imports), (0, vec![]));
    }
}

#[test]
#[ignore = "needs clang, libFuzzer, zlib and spirv-tools"]
fn mutated_files_and_modules_decode_as_in_rust() {
    let small = modules().into_values().filter(|module| module.len() < 2000);
    assert_agrees_with_rust(
        "spvz",
        small.flat_map(|module| [spvz::encode(&module).unwrap(), module]),
        10_000,
    );
}

mod tier3 {
    use super::*;

    #[test]
    #[ignore = "needs a compiler for PowerPC, and qemu"]
    fn it_works_on_a_32_bit_big_endian_machine() {
        assert_decodes_like_rust(
            &Program::big_endian(&[DECODER, DUMP], &[]),
            &Vec::from_iter(golden_files().into_values()),
        );
    }

    #[test]
    #[ignore = "needs MinGW"]
    fn mingw_does_not_warn() {
        assert_no_warnings(&[MINGW], &[DECODER], &[]);
    }
}
