//! The `.spvz` format, in the library and through `spvmin compress` and `decompress`.

use std::collections::BTreeMap;

use spvmin::spvz::{self, Error};
use spvmin::{Ids, Options};

use crate::cli_plan::{assert_refused, stocked};
use crate::cli_shrink::expected;
use crate::support::corpus::{files, module, module_bytes, path, samples};
use crate::support::programs::{SPVMIN, Sandbox, always_true};
use crate::support::tools::assemble;
use crate::support::words::{BOUND, renumbered, to_bytes};
use crate::support::{shrunk, with_ids};

type Files = BTreeMap<String, Vec<u8>>;

/// Modules that reach the format's corners.
fn oddities() -> Files {
    let plain = module("tonemap.frag.spv");
    let skin = module("skin.vert.spv");
    let unknown = (0..600u32).flat_map(|number| {
        [
            2 << 16 | (0xF000 + number % 300),
            number.wrapping_mul(0x0101_0101),
        ]
    });
    let mut huge_bound = skin.clone();
    huge_bound[BOUND] = u32::MAX;
    let words = [
        (
            "big-endian",
            skin.iter().map(|word| word.swap_bytes()).collect(),
        ),
        ("padded", [&plain[..], &[0; 77]].concat()),
        (
            "unknown-opcodes",
            skin.iter().copied().chain(unknown).collect(),
        ),
        ("huge-bound", huge_bound),
        (
            "dense",
            shrunk(&plain, &with_ids(Options::default(), Ids::Dense)),
        ),
        ("stable", shrunk(&plain, &Options::default())),
        ("debug-info", module("debug/debug-info.frag.spv")),
        ("debug-source", module("debug/debug-source.frag.spv")),
        ("list-walk", module("list-walk.comp.spv")),
    ];
    words
        .into_iter()
        .map(|(name, words): (_, Vec<u32>)| (name.into(), to_bytes(&words)))
        .collect()
}

/// A module with more constants, locals and cases than the model's tables have room for.
fn crowded() -> Vec<u8> {
    let constants: String = (0..700)
        .map(|n| format!("%c{n} = OpConstant %int {}\n", n * n * n))
        .collect();
    let uses: String = (0..700)
        .map(|n| format!("%v{n} = OpIAdd %int %c{} %c{n}\n", n * 37 % 700))
        .collect();
    let locals: String = (0..300)
        .map(|n| format!("%l{n} = OpVariable %pointer Function\n"))
        .collect();
    let cases: String = (0..20).map(|n| format!("{n} %end ")).collect();
    let text = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"{}\"\nOpName %4000000 \"光 ∫ é\"
        %void = OpTypeVoid\n%action = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%pointer = OpTypePointer Function %int
        %4000000 = OpConstant %int -1\n{constants}%main = OpFunction %void None %action\n%entry = OpLabel\n{locals}{uses}
        OpStore %l299 %v0\nOpSelectionMerge %end None\nOpSwitch %v1 %end {cases}\n%end = OpLabel\nOpReturn\nOpFunctionEnd",
        "main_".repeat(300)
    );
    to_bytes(&assemble(&text))
}

/// The oddities, and every sample as it is and shrunk.
fn modules_at_hand() -> Files {
    let mut modules = oddities();
    for sample in samples() {
        let dense = shrunk(&sample.words, &with_ids(Options::default(), Ids::Dense));
        modules.insert(sample.name.clone(), to_bytes(&sample.words));
        modules.insert(format!("{} shrunk", sample.name), to_bytes(&dense));
    }
    modules
}

/// Adds the modules that need the assembler: the crowded one, and every sample renumbered.
pub fn modules() -> Files {
    let mut modules = modules_at_hand();
    modules.insert("crowded".into(), crowded());
    for sample in samples() {
        let name = format!("{} renumbered", sample.name);
        modules.insert(name, to_bytes(&renumbered(sample, 1)));
    }
    modules
}

/// Each is named after the start of its module's BLAKE3 hash.
pub fn golden_files() -> Files {
    let folder = path(&format!("tests/golden/spvz-v{}", spvz::FORMAT_VERSION));
    if std::env::var_os("SPVMIN_NEW_GOLDEN").is_some() && std::fs::create_dir(&folder).is_ok() {
        let mut modules = oddities();
        modules.insert("crowded".into(), crowded());
        for (name, module) in modules {
            let name = format!("{name}.{}.spvz", &blake3::hash(&module).to_hex()[..16]);
            std::fs::write(folder.join(name), spvz::encode(&module).unwrap()).unwrap();
        }
    }
    let all = files(&path("tests/golden"))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|it| it == "spvz"));
    all.map(|file| (file.display().to_string(), std::fs::read(file).unwrap()))
        .collect()
}

#[test]
fn the_golden_files_still_decode() {
    let golden = golden_files();
    assert!(golden.len() >= 10);
    for (name, file) in golden {
        let hash = blake3::hash(&spvz::to_vec(&file).unwrap()).to_hex();
        assert!(name.ends_with(&format!(".{}.spvz", &hash[..16])), "{name}");
    }
}

/// The golden files use only some of the tables. If this fails, the format needs a new version.
#[test]
fn the_tables_are_frozen_and_the_same_in_c() {
    let tables = std::fs::read(path("src/spvz/tables-v1.bin")).unwrap();
    assert_eq!(crc32fast::hash(&tables), 0xA361_78DD);
    let source = std::fs::read_to_string(path("c/spvz.c")).unwrap();
    let rows = source
        .lines()
        .filter(|line| line.starts_with(|first: char| first.is_ascii_digit()));
    let numbers = rows
        .flat_map(|row| row.split_terminator(','))
        .map(|number| number.parse::<u16>().unwrap());
    assert!(numbers.flat_map(u16::to_le_bytes).eq(tables));
}

#[track_caller]
fn assert_come_back_exactly_and_beat_zstd(modules: Files) {
    let mut spvz_bytes = 0;
    let mut zstd_bytes = 0;
    for (name, module) in modules {
        let file = spvz::encode(&module).unwrap();
        assert!(spvz::is_spvz(&file), "{name}");
        assert!(spvz::to_vec(&file).unwrap() == module, "{name}");
        spvz_bytes += file.len();
        zstd_bytes += zstd::bulk::compress(&module, 9).unwrap().len();
    }
    assert!(
        2 * spvz_bytes < zstd_bytes,
        "{spvz_bytes} against {zstd_bytes}"
    );
}

#[test]
fn every_module_comes_back_exactly_and_smaller_than_under_zstd() {
    assert_come_back_exactly_and_beat_zstd(modules_at_hand());
}

#[test]
#[ignore = "needs spirv-tools"]
fn crowded_and_renumbered_modules_come_back_too() {
    assert_come_back_exactly_and_beat_zstd(modules());
}

#[test]
fn buffers_of_any_alignment_work_and_short_ones_are_refused() {
    let module = module_bytes("skin.vert.spv");
    let (file, size) = (spvz::encode(&module).unwrap(), module.len());
    let mut buffer = vec![0xAA; size + 5];
    for start in 0..4 {
        assert_eq!(spvz::decode(&file, &mut buffer[start..]), Ok(size));
        assert!(buffer[start..][..size] == module && buffer[size + 4] == 0xAA);
    }
    assert_eq!(
        spvz::decode(&file, &mut buffer[..size - 1]),
        Err(Error::BufferTooSmall {
            found: size - 1,
            needed: size
        })
    );
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let module = module_bytes("sky.rmiss.spv");
    let (file, mut buffer) = (spvz::encode(&module).unwrap(), vec![0; 1 << 20]);
    for at in 0..file.len() {
        assert!(
            spvz::decode(&file[..at], &mut buffer).is_err(),
            "cut at {at}"
        );
        for bit in 0..8 {
            let mut flipped = file.clone();
            flipped[at] ^= 1 << bit;
            assert!(
                spvz::decode(&flipped, &mut buffer).is_err(),
                "bit {bit} of byte {at}"
            );
        }
    }
    assert!(matches!(
        spvz::to_vec(&[&file[..], &[0; 4]].concat()),
        Err(Error::Damaged(_))
    ));
    assert_eq!(
        spvz::to_vec(&[b"\x89SZ\x02", &file[4..]].concat()),
        Err(Error::NewerFormat(2))
    );
    assert_eq!(spvz::to_vec(&module), Err(Error::NotSpvz));
    assert!(spvz::encode(&module[..module.len() - 8]).is_err());
}

#[test]
fn trees_files_and_pipes_come_back_exactly_or_as_shrink_writes_them() {
    let sandbox = Sandbox::new();
    for (flags, shrink) in [
        ("", "--passes merge --skip merge --ids keep"),
        ("--shrink", "--ids dense"),
        ("--shrink --keep debug", "--ids dense --keep debug"),
    ] {
        sandbox
            .spvmin(&format!("compress in {flags} -o small"))
            .succeeds();
        assert_eq!(sandbox.names("small"), ["a.spvz", "deep/b.spvz"]);
        sandbox.spvmin("decompress small -o back").succeeds();
        sandbox
            .spvmin(&format!("shrink in {shrink} -o wanted"))
            .succeeds();
        assert!(
            sandbox.tree("back") == sandbox.tree(if flags.is_empty() { "in" } else { "wanted" }),
            "{flags}"
        );
    }
    let module = sandbox.read("in/a.spv");
    let file = sandbox.run(SPVMIN, ["compress"], &module).succeeds().stdout;
    assert_eq!(
        sandbox.run(SPVMIN, ["decompress"], &file).succeeds().stdout,
        module
    );
    sandbox.write("odd.bin", &module);
    sandbox.spvmin("compress odd.bin -o out/").succeeds();
    assert_eq!(sandbox.read("out/odd.bin.spvz"), file);
    let header = sandbox
        .spvmin("compress in/a.spv --emit c-header -o -")
        .succeeds();
    assert!(
        header.text().contains("a_spvz[]") && header.text().matches("0x").count() == file.len()
    );
}

#[test]
fn every_command_reads_it_by_its_content() {
    let sandbox = Sandbox::new();
    let (module, small) = (
        sandbox.read("in/a.spv"),
        expected(&sandbox.read("in/a.spv"), &Options::default()),
    );
    sandbox.write("z/a.spvz", spvz::encode(&module).unwrap());
    sandbox.write("z/a.dat", sandbox.read("z/a.spvz"));
    for file in ["z/a.spvz", "z/a.dat"] {
        assert_eq!(
            sandbox
                .spvmin(&format!("shrink {file} -o -"))
                .succeeds()
                .stdout,
            small
        );
        assert!(
            sandbox
                .spvmin(&format!("dedupe in/a.spv {file}"))
                .succeeds()
                .text()
                .contains("2 identical")
        );
        assert!(
            sandbox
                .spvmin(&format!("stats {file}"))
                .succeeds()
                .text()
                .starts_with("1 module")
        );
        assert!(
            sandbox
                .spvmin(&format!("list {file}"))
                .succeeds()
                .text()
                .contains(&module.len().to_string())
        );
        for command in ["hash", "hash --key", "verify"] {
            sandbox.spvmin(&format!("{command} {file}")).succeeds();
        }
        sandbox
            .spvmin(&format!("reduce {file} -o least.spv -- {}", always_true()))
            .succeeds();
    }
    sandbox.spvmin("pack z/a.spvz -o all.spvpack").succeeds();
    assert_eq!(
        sandbox
            .spvmin("unpack all.spvpack a.spv -o -")
            .succeeds()
            .stdout,
        module
    );
    sandbox
        .spvmin("hash z")
        .fails(1, &["2 files", "--include \"*.spvz\""]);
    sandbox
        .remap("-i z/a.spvz -o out.spv")
        .fails(5, &["spvmin decompress"]);
    sandbox.spvmin("shrink z --include * --in-place").succeeds();
    sandbox.spvmin("shrink in/a.spv -o z/new.spvz").succeeds();
    assert!(
        sandbox
            .tree("z")
            .values()
            .all(|file| spvz::to_vec(file).unwrap() == small)
    );
}

#[test]
fn bad_input_is_named_and_nothing_of_the_users_is_replaced() {
    let sandbox = stocked();
    sandbox.spvmin("compress in -o small").succeeds();
    assert_refused(
        &sandbox,
        "compress in/a.spv -o ./in/a.spv",
        &["holds a SPIR-V module"],
    );
    assert_refused(
        &sandbox,
        "decompress small/a.spvz -o small/a.spvz",
        &["holds a compressed module"],
    );
    assert_refused(
        &sandbox,
        "compress in/a.spv -o all.spvpack",
        &["not replaced"],
    );
    assert_refused(&sandbox, "compress in --keep debug -o small", &["--shrink"]);
    sandbox
        .spvmin("decompress in -o out")
        .fails(1, &["no input"]);
    sandbox
        .spvmin("decompress in/a.spv -o out")
        .fails(1, &["a.spv: not a .spvz file"]);
    sandbox
        .spvmin("compress all.spvpack all.foz -o out")
        .fails(1, &["unpacked first", "spvmin pack"]);
    sandbox.write("small/a.spvz", &sandbox.read("small/a.spvz")[..99]);
    for command in [
        "decompress small -o out",
        "hash small/a.spvz",
        "verify small/a.spvz",
        "pack small/a.spvz -o x.spvpack",
    ] {
        sandbox
            .spvmin(command)
            .fails(1, &["a.spvz: ", "damaged or truncated"]);
    }
    assert_eq!(sandbox.names("out"), ["deep/b.spv"]);
    sandbox.write("in/cut.spv", &sandbox.read("in/a.spv")[..400]);
    sandbox
        .spvmin("compress in -o again")
        .fails(1, &["cut.spv: ", "truncated", "2 modules"]);
}

#[test]
fn no_output_is_named_like_another_kind() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("compress in/a.spv -o a.spvz").succeeds();
    assert_refused(
        &sandbox,
        "compress in/a.spv -o plain.spv",
        &["named like a SPIR-V module", "plain.spvz"],
    );
    assert_refused(&sandbox, "compress in/a.spv -o PLAIN.SPV", &["PLAIN.spvz"]);
    assert_refused(
        &sandbox,
        "decompress a.spvz -o b.spvz",
        &["named like a compressed module", "name it b.spv"],
    );
    assert_refused(
        &sandbox,
        "reduce in/a.spv -o b.spvz -- true",
        &["name it b.spv"],
    );
    assert_refused(&sandbox, "pack in -o all.spv", &["all.spvpack"]);
    sandbox.spvmin("compress in/a.spv -o a.bin").succeeds();
}
