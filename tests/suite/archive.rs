//! The archive, through the library.

use std::collections::BTreeMap;

use rand::{Rng, RngCore};
use spvmin::pack::{Error, FORMAT_VERSION, Reader, Writer};
use spvmin::{Ids, Options};

use crate::properties::mutate;
use crate::support::corpus::{MODULES, module, module_bytes, path, samples};
use crate::support::words::{BOUND, renumbered, to_bytes};
use crate::support::{seeded, shrunk, with_ids};

pub type Files = BTreeMap<String, Vec<u8>>;

fn writer(files: &Files) -> Writer {
    let mut writer = Writer::new();
    files
        .iter()
        .for_each(|(name, bytes)| writer.add(name, bytes).unwrap());
    writer
}

pub fn packed(files: &Files) -> Vec<u8> {
    writer(files).finish().unwrap()
}

pub fn unpacked(archive: &[u8]) -> Result<Files, Error> {
    let reader = Reader::open(archive)?;
    reader
        .entries()
        .map(|entry| {
            Ok((
                String::from_utf8_lossy(entry.name()).into(),
                entry.to_vec()?,
            ))
        })
        .collect()
}

fn bundled() -> Files {
    MODULES
        .iter()
        .map(|sample| (sample.name.clone(), to_bytes(&sample.words)))
        .collect()
}

/// Every way in which a content can be stored.
pub fn oddities() -> Files {
    let words = module("tonemap.frag.spv");
    let mut roomy = words.clone();
    roomy[BOUND] = u32::MAX;
    let files = [
        (
            "big-endian.spv",
            words.iter().flat_map(|word| word.to_be_bytes()).collect(),
        ),
        ("padded.spv", [to_bytes(&words), vec![0; 40]].concat()),
        (
            "unknown-opcode.spv",
            to_bytes(&[&words[..], &[0x0003_FFF0, 4, 99]].concat()),
        ),
        ("huge-bound.spv", to_bytes(&roomy)),
        ("cut.spv", to_bytes(&words)[..1001].to_vec()),
        ("empty", Vec::new()),
        (
            "größe/notes.txt",
            b"the first separator, \xFD\xFC\xFB\xFA, is taken".to_vec(),
        ),
    ];
    files
        .into_iter()
        .map(|(name, bytes)| (format!("odd/{name}"), bytes))
        .collect()
}

/// An archive of two blocks: the bundled modules, and then `late.spv`.
pub fn two_blocks() -> (Files, Vec<u8>) {
    let mut files = bundled();
    let base = packed(&files);
    files.insert(
        "late.spv".into(),
        to_bytes(&shrunk(&module("skin.vert.spv"), &Options::default())),
    );
    let archive = writer(&files)
        .finish_with_base(&Reader::open(&base).unwrap())
        .unwrap();
    (files, archive)
}

#[test]
fn everything_comes_back_exactly() {
    let mut files = oddities();
    for sample in samples() {
        let mut mutant = sample.words.clone();
        mutate(&mut mutant, &mut seeded(files.len() as u64));
        let [stable, dense] = [Ids::Stable, Ids::Dense]
            .map(|ids| shrunk(&sample.words, &with_ids(Options::default(), ids)));
        let forms = [&sample.words, &stable, &dense, &mutant];
        for (number, words) in forms.into_iter().enumerate() {
            files.insert(format!("{number}/{}", sample.name), to_bytes(words));
        }
    }
    assert!(unpacked(&packed(&files)).unwrap() == files);
    assert!(unpacked(&packed(&Files::new())).unwrap().is_empty());
}

#[test]
#[ignore = "needs spirv-tools"]
fn modules_with_scattered_ids_come_back_exactly() {
    let mut files = Files::new();
    for sample in samples() {
        files.insert(format!("plain/{}", sample.name), to_bytes(&sample.words));
        let scattered = to_bytes(&renumbered(sample, 3));
        files.insert(format!("scattered/{}", sample.name), scattered);
    }
    assert!(unpacked(&packed(&files)).unwrap() == files);
}

#[test]
fn modules_go_through_the_codec_and_share_what_they_can() {
    let files = bundled();
    let size = packed(&files).len();
    let solid = zstd::bulk::compress(&files.values().flatten().copied().collect::<Vec<u8>>(), 19)
        .unwrap()
        .len();
    assert!(size < solid * 6 / 10, "{size} against {solid}");
    let mut more = files.clone();
    more.extend(
        files
            .iter()
            .map(|(name, bytes)| (format!("copy/{name}"), bytes.clone())),
    );
    more.extend(oddities());
    assert!(
        packed(&more).len() < size + 1200,
        "{} against {size}",
        packed(&more).len()
    );
}

#[test]
fn order_and_threads_do_not_reach_the_bytes() {
    // Enough for several blocks, yet quick to compress.
    let mut files = bundled();
    files.extend((0..5).map(|n| (format!("large{n}"), vec![n; 5 << 20])));
    let mut backward = Writer::new().with_threads(3.try_into().unwrap());
    files
        .iter()
        .rev()
        .chain(&files)
        .for_each(|(name, bytes)| backward.add(name, bytes).unwrap());
    let archive = backward.finish().unwrap();
    assert!(archive == packed(&files));

    let reader = Reader::open(&archive).unwrap().with_cache_limit(11 << 20);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for (entry, bytes) in reader.entries().zip(files.values()) {
                    assert!(entry.to_vec().unwrap() == *bytes);
                    assert!((1..=11 << 20).contains(&reader.cached_bytes()));
                }
            });
        }
    });
}

#[test]
fn entries_are_found_and_decoded_into_any_buffer() {
    let archive = [vec![0], packed(&bundled())].concat();
    let reader = Reader::open(&archive[1..]).unwrap();
    let (entry, wanted) = (
        reader.find("skin.vert.spv").unwrap(),
        module_bytes("skin.vert.spv"),
    );
    assert_eq!(
        (entry.size(), reader.get(entry.index()).unwrap().name()),
        (wanted.len(), &b"skin.vert.spv"[..])
    );
    for offset in 0..4 {
        let mut buffer = vec![0xAA; wanted.len() + 8];
        assert_eq!(entry.decode(&mut buffer[offset..]), Ok(wanted.len()));
        assert_eq!(
            buffer,
            [vec![0xAA; offset], wanted.clone(), vec![0xAA; 8 - offset]].concat()
        );
    }
    assert_eq!(
        entry.decode(&mut [0; 8]),
        Err(Error::BufferTooSmall {
            found: 8,
            needed: wanted.len()
        })
    );
    assert!(reader.find("skin.vert").is_none() && reader.get(reader.len()).is_none());
}

#[test]
fn the_writer_refuses_unsafe_and_clashing_names() {
    let mut writer = writer(&bundled());
    for name in ["", "/etc/x", "../x", "a/../../x", "a//b", "a/", "a\0b"] {
        assert_eq!(writer.add(name, b""), Err(Error::BadName(name.into())));
    }
    assert_eq!(
        writer.add("skin.vert.spv", b"other"),
        Err(Error::NameClash("skin.vert.spv".into()))
    );
    assert!(matches!(
        writer.add("x".repeat(5000), b""),
        Err(Error::OverLimit { .. })
    ));
}

#[test]
fn no_entry_is_added_in_the_place_of_a_folder() {
    for (file, inside) in [("a", "a/b"), ("x/a", "x/a/b/c")] {
        let clash = Error::FileAsFolder {
            file: file.into(),
            inside: inside.into(),
        };
        for [first, second] in [[file, inside], [inside, file]] {
            let mut writer = Writer::new();
            // These sort on both sides of the folder's entries.
            for name in [first, &format!("{file}.spv"), &format!("{file}0")] {
                writer.add(name, b"ok").unwrap();
            }
            assert_eq!(writer.add(second, b"ok"), Err(clash.clone()));
            let archive = writer.finish().unwrap();
            let old = Reader::open(&archive).unwrap();
            assert_eq!(old.len(), 3);

            let update = |keeps_first: bool| {
                let mut writer = Writer::new();
                writer.add(second, b"ok").unwrap();
                writer.finish_update(&old, |entry| {
                    keeps_first || entry.name() != first.as_bytes()
                })
            };
            assert_eq!(update(true), Err(clash.clone()));
            assert!(update(false).is_ok());
        }
    }
}

#[test]
fn an_archive_with_an_entry_in_the_place_of_a_folder_still_opens() {
    let archive = forged(&["a", "a/b"], &[2; 2], &plain_payload(2));
    let mut writer = Writer::new();
    writer.add("c", b"ok").unwrap();
    let updated = writer
        .finish_update(&Reader::open(&archive).unwrap(), |_| true)
        .unwrap();
    assert_eq!(
        Vec::from_iter(unpacked(&updated).unwrap().into_keys()),
        ["a", "a/b", "c"]
    );
}

#[test]
fn a_base_lends_its_blocks_only_while_they_are_mostly_used() {
    let (files, archive) = two_blocks();
    let base = packed(&bundled());
    assert!(unpacked(&archive).unwrap() == files);
    let block_end = &base[base.len() - base.len() * 9 / 10..];
    assert!(
        archive
            .windows(block_end.len())
            .any(|window| window == block_end)
    );
    let few: Files = files.into_iter().take(3).collect();
    assert_eq!(
        writer(&few)
            .finish_with_base(&Reader::open(&base).unwrap())
            .unwrap(),
        packed(&few)
    );
}

#[test]
fn damage_to_any_byte_is_an_error() {
    let archive = packed(&oddities());
    for at in 0..archive.len() {
        let mut damaged = archive.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(unpacked(&damaged).is_err(), "byte {at}");
        assert!(
            at == 0 || matches!(unpacked(&archive[..at]), Err(Error::Truncated { .. })),
            "cut at {at}"
        );
    }
    assert!(unpacked(&[&archive[..], &[0]].concat()).is_err());
    let mut newer = archive;
    newer[8] += 1;
    assert_eq!(
        unpacked(&newer),
        Err(Error::NewerFormat(FORMAT_VERSION + 1))
    );
}

fn frame(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

pub fn number(value: usize) -> Vec<u8> {
    [&[0xFF][..], &(value as u32).to_be_bytes()].concat()
}

/// Written from `docs/reference/archive-format.md`: one block, whose contents the sorted `names` name in turn.
pub fn forged(names: &[&str], sizes: &[usize], payload: &[u8]) -> Vec<u8> {
    let block = frame(payload);
    let mut table = [
        number(1),
        number(block.len()),
        crc32fast::hash(&block).to_le_bytes().into(),
        number(sizes.len()),
    ]
    .concat();
    table.extend(
        sizes
            .iter()
            .flat_map(|&size| number((size as u32).rotate_right(2) as usize)),
    );
    table.extend((0..names.len()).map(|entry| if entry == 0 { 0 } else { 2 }));
    let names: String = names.iter().map(|name| format!("\0{name}\0")).collect();
    [forged_index(names.as_bytes(), &table), block].concat()
}

/// All but the blocks.
pub fn forged_index(names: &[u8], table: &[u8]) -> Vec<u8> {
    let names = frame(names);
    let index = [number(names.len()), names, frame(table)].concat();
    let header = [
        &b"\x89SPVPACK"[..],
        &1u32.to_le_bytes(),
        &(index.len() as u32).to_le_bytes(),
    ]
    .concat();
    let checksum = crc32fast::hash(&[&header[..], &index].concat());
    [header, checksum.to_le_bytes().into(), index].concat()
}

/// A block of `count` plain contents, each `ok`.
pub fn plain_payload(count: usize) -> Vec<u8> {
    format!(
        "SEP.\0{}{}{}",
        "\0SEP.".repeat(count),
        "SEP.".repeat(2 * count),
        "okSEP.".repeat(count)
    )
    .into_bytes()
}

#[test]
fn forged_sizes_and_streams_are_refused_without_a_panic() {
    assert_eq!(
        unpacked(&forged(&["a"], &[2], &plain_payload(1))).unwrap()["a"],
        b"ok"
    );
    assert!(matches!(
        unpacked(&forged(&["a"], &[3 << 30], &plain_payload(1))),
        Err(Error::OverLimit { .. })
    ));
    assert!(unpacked(&forged(&["a"], &[4], &plain_payload(1))).is_err());
    assert!(unpacked(&forged(&["b", "a"], &[2, 2], &plain_payload(2))).is_err());

    let bytes = module_bytes("list-walk.comp.spv");
    let archive = packed(&Files::from([("a".into(), bytes.clone())]));
    let index_size = u32::from_le_bytes(archive[12..16].try_into().unwrap()) as usize;
    let payload = zstd::bulk::decompress(&archive[20 + index_size..], 1 << 20).unwrap();
    assert_eq!(
        unpacked(&forged(&["a"], &[bytes.len()], &payload)).unwrap()["a"],
        bytes
    );
    let is_refused = |&seed: &u64| {
        let (mut payload, mut random) = (payload.clone(), seeded(seed));
        let at = random.random_range(0..payload.len() - 3);
        random.fill_bytes(&mut payload[at..at + 1 + seed as usize % 3]);
        unpacked(&forged(
            &["a"],
            &[bytes.len()
                - if seed % 8 == 0 {
                    at * 4 % bytes.len()
                } else {
                    0
                }],
            &payload,
        ))
        .is_err()
    };
    assert!((0..5000).filter(is_refused).count() > 1000);
}

/// Each `tests/golden/*.spvpack` stays for ever, beside the BLAKE3 hashes of what it holds.
#[test]
fn golden_archives_still_read() {
    let current = path(&format!("tests/golden/v{FORMAT_VERSION}.spvpack"));
    let listing = |files: &Files| {
        files
            .iter()
            .map(|(name, bytes)| format!("{}  {name}\n", blake3::hash(bytes)))
            .collect::<String>()
    };
    if std::env::var_os("SPVMIN_NEW_GOLDEN").is_some() && !current.exists() {
        let mut files: Files = samples()
            .iter()
            .map(|sample| (sample.name.clone(), to_bytes(&sample.words)))
            .collect();
        let base = packed(&files);
        files.remove("sky.rmiss.spv");
        files.extend(oddities());
        let dense = with_ids(Options::default(), Ids::Dense);
        files.extend(MODULES.iter().map(|sample| {
            (
                format!("shrunk/{}", sample.name),
                to_bytes(&shrunk(&sample.words, &dense)),
            )
        }));
        std::fs::write(
            &current,
            writer(&files)
                .finish_with_base(&Reader::open(&base).unwrap())
                .unwrap(),
        )
        .unwrap();
        std::fs::write(current.with_extension("b3"), listing(&files)).unwrap();
    }
    for version in 1..=FORMAT_VERSION {
        let archive = path(&format!("tests/golden/v{version}.spvpack"));
        let files = unpacked(&std::fs::read(&archive).unwrap()).unwrap();
        assert_eq!(
            listing(&files),
            std::fs::read_to_string(archive.with_extension("b3")).unwrap()
        );
    }
}
