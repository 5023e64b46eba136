//! Each limit refuses clearly, under a cap on memory and processor time, and what is just within it works.

use spvmin::pack::{Error, Reader};
use spvmin::{ErrorKind, Options, Pass};

use crate::archive::{forged, forged_index, number, plain_payload};
use crate::support::corpus::{module, path};
use crate::support::programs::Sandbox;
use crate::support::words::{BOUND, HEADER, to_bytes};

const MIB: usize = 1 << 20;
const MAX_NESTING: u32 = 1 << 18;

/// The time only stops a hang.
fn cap(mebibytes: usize) -> String {
    format!("ulimit -t 60 -v {}", mebibytes << 10)
}

/// Sparse, so that it takes no disk.
fn write_long(sandbox: &Sandbox, name: &str, start: &[u8], size: usize) {
    sandbox.write(name, start);
    std::fs::File::options()
        .write(true)
        .open(sandbox.path(name))
        .unwrap()
        .set_len(size as u64)
        .unwrap();
}

#[test]
fn a_file_that_is_too_large_is_refused_unread() {
    let sandbox = Sandbox::new();
    write_long(
        &sandbox,
        "module.spv",
        &sandbox.read("in/a.spv"),
        256 * MIB + 4,
    );
    write_long(&sandbox, "zeros.spv", &[], 1024 * MIB);
    write_long(
        &sandbox,
        "text.h",
        b"static const uint32_t code[] = {",
        2048 * MIB,
    );
    for (name, limit) in [
        ("module.spv", "256 MiB"),
        ("zeros.spv", "256 MiB"),
        ("text.h", "1792 MiB"),
    ] {
        for command in ["shrink -o out", "pack -o out", "hash", "dedupe", "stats"] {
            sandbox
                .spvmin_within(&cap(64), &format!("-j1 {command} {name}"))
                .fails(1, &[name, "limit", limit]);
        }
    }
    assert!(!sandbox.path("out").exists());
    assert_eq!(
        spvmin::shrink(&vec![0; 64 * MIB + 1], &Options::default())
            .unwrap_err()
            .kind(),
        &ErrorKind::TooLarge
    );
}

#[test]
fn an_endless_stream_is_refused() {
    for command in [
        "shrink -o out </dev/zero",
        "hash /dev/zero",
        "list - </dev/zero",
    ] {
        Sandbox::new()
            .spvmin_within(&cap(400), &format!("-j1 {command}"))
            .fails(1, &["limit of 256 MiB"]);
    }
}

#[test]
fn a_tiny_module_with_huge_ids_takes_little_memory() {
    let (sandbox, mut words) = (
        Sandbox::new(),
        frame(&[&[3 << 16 | 1, 4, u32::MAX - 1]], &[]),
    );
    words[BOUND] = u32::MAX;
    sandbox.write("far/a.spv", to_bytes(&words));
    for command in [
        "shrink far -o out",
        "shrink far --ids keep -o out",
        "pack far -o a.spvpack",
        "verify a.spvpack",
    ] {
        sandbox
            .spvmin_within(&cap(40), &format!("-j1 {command}"))
            .succeeds();
    }
}

/// A compute shader whose `%4` is `bool` and `%5` true. The ids from 10 on are free.
fn frame(declarations: &[&[u32]], code: &[&[u32]]) -> Vec<u32> {
    let mut header = module("sky.rmiss.spv")[..HEADER].to_vec();
    header[BOUND] = 4 * MAX_NESTING;
    let preamble = [
        2 << 16 | 17,
        1,
        3 << 16 | 14,
        0,
        1,
        4 << 16 | 15,
        5,
        1,
        u32::from(b'm'),
    ];
    let types = [
        2 << 16 | 19,
        2,
        3 << 16 | 33,
        3,
        2,
        2 << 16 | 20,
        4,
        3 << 16 | 41,
        4,
        5,
    ];
    let (opening, closing) = (
        [5 << 16 | 54, 2, 1, 0, 3, 2 << 16 | 248, 6],
        [1 << 16 | 253, 1 << 16 | 56],
    );
    [
        &header[..],
        &preamble,
        &types,
        &declarations.concat(),
        &opening,
        &code.concat(),
        &closing,
    ]
    .concat()
}

fn nested_structs(depth: u32) -> Vec<u32> {
    let structs =
        (10..9 + depth).flat_map(|id| [3 << 16 | 30, id, if id == 10 { 4 } else { id - 1 }]);
    frame(&[&structs.collect::<Vec<u32>>()], &[])
}

fn nested_ifs(depth: u32) -> Vec<u32> {
    let ends = (0..depth).map(|level| 10 + 2 * level);
    let opening = ends.clone().flat_map(|end| {
        [
            3 << 16 | 247,
            end,
            0,
            4 << 16 | 250,
            5,
            end + 1,
            end,
            2 << 16 | 248,
            end + 1,
        ]
    });
    let closing = ends
        .rev()
        .flat_map(|end| [2 << 16 | 249, end, 2 << 16 | 248, end]);
    frame(&[], &[&opening.chain(closing).collect::<Vec<u32>>()])
}

#[test]
fn nesting_is_refused_one_level_past_the_limit() {
    let sandbox = Sandbox::new();
    for (nest, what) in [
        (nested_structs as fn(u32) -> Vec<u32>, "types"),
        (nested_ifs, "control flow"),
    ] {
        let options = Options::only([Pass::Branches, Pass::DeadTypes]);
        assert!(
            spvmin::shrink(&nest(MAX_NESTING), &options)
                .unwrap()
                .words
                .len()
                < 50
        );
        sandbox.write("deep.spv", to_bytes(&nest(MAX_NESTING + 1)));
        sandbox
            .spvmin_within(&cap(256), "-j1 hash deep.spv")
            .fails(1, &["deep.spv", what, "limit of 262144"]);
    }
}

/// Of one empty content, under `count` names that are `length` bytes long.
fn many_names(count: usize, length: usize) -> Vec<u8> {
    let mut names = [&[0][..], &vec![b'a'; length - 4], &[1, 1, 1, 1, 0]].concat();
    for entry in 1..count {
        names.extend(if length < 200 {
            vec![length as u8 - 4]
        } else {
            number(length - 4)
        });
        names.extend(
            [21, 14, 7, 0]
                .map(|shift| (entry >> shift & 127) as u8 + 1)
                .into_iter()
                .chain([0]),
        );
    }
    let table = [&[1, 0, 0, 0, 0, 0, 1, 0][..], &vec![0; count]].concat();
    forged_index(&names, &table)
}

#[test]
fn a_million_entries_open_and_too_many_do_not() {
    let archive = many_names(1 << 20, 40);
    assert_eq!(Reader::open(&archive).unwrap().len(), 1 << 20);
    let sandbox = Sandbox::new();
    for (archive, mebibytes, cause) in [
        (
            many_names((1 << 22) + 1, 4),
            256,
            "number of entries is over the limit",
        ),
        (
            many_names(1, 4097),
            64,
            "name's length in bytes is over the limit",
        ),
        (
            many_names(70_000, 4096),
            700,
            "size of all names in bytes is over the limit",
        ),
        (many_names(60_000, 4096), 64, "out of memory"),
    ] {
        sandbox.write("a.spvpack", archive);
        sandbox
            .spvmin_within(&cap(mebibytes), "-j1 list a.spvpack")
            .fails(1, &["a.spvpack", cause]);
    }
}

#[test]
fn an_archive_cannot_claim_or_hide_huge_sizes() {
    let sandbox = Sandbox::new();
    let bomb = [&plain_payload(1)[..], &vec![0; 100 * MIB]].concat();
    for (archive, cause) in [
        (
            forged(&["a"], &[256 * MIB + 4], &plain_payload(1)),
            "entry's size in bytes is over the limit",
        ),
        (
            forged(&["a", "b"], &[200 * MIB; 2], &plain_payload(2)),
            "block's decoded size in bytes is over the limit",
        ),
        (forged(&["a"], &[2], &bomb), "frame's size is impossible"),
        (
            forged(&["a"], &[200 * MIB], &plain_payload(1)),
            "block is malformed",
        ),
    ] {
        sandbox.write("a.spvpack", archive);
        sandbox
            .spvmin_within(&cap(64), "-j1 verify a.spvpack")
            .fails(1, &["a.spvpack", cause]);
    }
    let padded = [module("sky.rmiss.spv"), vec![0; 16 * MIB]].concat();
    let mut writer = spvmin::pack::Writer::new();
    writer.add("a", &to_bytes(&padded)).unwrap();
    sandbox.write("a.spvpack", writer.finish().unwrap());
    sandbox
        .spvmin_within(&cap(64), "-j1 verify a.spvpack")
        .fails(1, &[&Error::OutOfMemory.to_string()]);
}

/// A Fossilize archive that starts a module's entry.
fn fossil(stored_size: usize, encoding: usize, decoded_size: usize, payload: &[u8]) -> Vec<u8> {
    let header = &std::fs::read(path("tests/fossilize/plain.foz")).unwrap()[..16];
    let fields = [stored_size, encoding, 0, decoded_size].map(|field| (field as u32).to_le_bytes());
    [
        header,
        format!("{:024x}{:016x}", 4, 1).as_bytes(),
        fields.as_flattened(),
        payload,
    ]
    .concat()
}

#[test]
fn a_fossilize_entry_cannot_claim_or_hide_huge_sizes() {
    let sandbox = Sandbox::new();
    let verbatim = |payload: &str| fossil(payload.len(), 1, payload.len(), payload.as_bytes());
    let claim =
        r#"{"shaderModules":{"1":{"varintOffset":0,"varintSize":0,"codeSize":4000000000}}}"#;
    for (file, cause) in [
        (fossil(1, 2, 513 * MIB, b"x"), "limit of 512 MiB"),
        (verbatim(claim), "larger than the limit"),
    ] {
        sandbox.write("a.foz", file);
        sandbox
            .spvmin_within(&cap(64), "-j1 hash a.foz")
            .fails(1, &["a.foz", cause]);
    }
    for json in [format!("[{}0]", "0,".repeat(4 * MIB)), "[".repeat(4000)] {
        sandbox.write("a.foz", verbatim(&json));
        sandbox
            .spvmin_within(&cap(96), "-j1 shrink a.foz -o b.foz")
            .succeeds();
        assert!(sandbox.read("b.foz") == sandbox.read("a.foz"));
    }
}
