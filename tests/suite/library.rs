//! The library's conveniences.

use std::sync::Arc;

use spvmin::pack::{Prepared, Reader, Writer};
use spvmin::{Fingerprint, Ids, Keep, Key, Options, Pass, Passes, Shrinker};

use crate::support::corpus::module;
use crate::support::words::to_bytes;

fn writer() -> Writer {
    let mut writer = Writer::new();
    writer
        .add("skin", &to_bytes(&module("skin.vert.spv")))
        .unwrap();
    writer
}

#[test]
fn a_reader_can_own_its_bytes_and_frees_them() {
    let archive: Arc<[u8]> = writer().finish().unwrap().into();
    let reader = Reader::open_owned(archive.clone()).unwrap();
    let decoded = std::thread::spawn(move || reader.find("skin").unwrap().to_vec().unwrap())
        .join()
        .unwrap();
    assert_eq!(
        (decoded, Arc::strong_count(&archive)),
        (to_bytes(&module("skin.vert.spv")), 1)
    );
    assert!(Reader::open_owned(archive[..archive.len() - 1].to_vec()).is_err());
}

#[test]
fn finish_to_writes_the_same_archive_and_passes_errors_on() {
    let mut written = Vec::new();
    writer().finish_to(&mut written).unwrap();
    assert_eq!(written, writer().finish().unwrap());
    assert_eq!(
        writer().finish_to(&mut [0; 100][..]).unwrap_err().kind(),
        std::io::ErrorKind::WriteZero
    );
}

#[test]
fn passes_fingerprints_and_keys_parse_from_their_text() {
    Pass::ALL
        .iter()
        .for_each(|pass| assert_eq!(pass.name().parse(), Ok(*pass)));
    assert_eq!(
        "Strip".parse::<Pass>().unwrap_err().to_string(),
        "\"Strip\" is not the name of a pass"
    );
    let words = module("skin.vert.spv");
    let (print, key) = (
        spvmin::fingerprint(&words).unwrap(),
        spvmin::key(&words).unwrap(),
    );
    assert_eq!(
        (print.to_string().parse(), key.to_string().parse()),
        (Ok(print), Ok(key))
    );
    let older = format!("v2{}", &print.to_string()[2..]);
    assert!(
        older
            .parse::<Fingerprint>()
            .unwrap_err()
            .to_string()
            .contains("scheme")
    );
    assert!(
        print.to_string().parse::<Key>().is_err() && key.to_string()[..40].parse::<Key>().is_err()
    );
}

#[test]
fn builders_set_their_own_field() {
    let built = Options::default()
        .with_passes(Passes::none())
        .with_pass(Pass::Strip)
        .with_pass(Pass::Merge);
    let built = built
        .without_pass(Pass::Merge)
        .with_ids(Ids::Keep)
        .with_keep(Keep::reflection());
    let mut expected = Options::only([Pass::Strip]);
    (expected.keep_names_containing, expected.keep_names_matching) =
        (vec!["a".into()], vec!["b*".into()]);
    expected.keep = Keep::reflection();
    assert_eq!(
        built.with_name_containing("a").with_name_matching("b*"),
        expected
    );
    let flags = |options: Options| {
        [
            options.dead_block_members,
            options.strip_non_semantic,
            options.strip_hlsl_reflection,
        ]
    };
    assert_eq!(
        flags(Options::default().with_dead_block_members(true)),
        [true, false, false]
    );
    assert_eq!(
        flags(Options::default().with_strip_non_semantic(true)),
        [false, true, false]
    );
    assert_eq!(
        flags(Options::default().with_strip_hlsl_reflection(true)),
        [false, false, true]
    );
}

#[test]
fn debug_output_is_a_summary() {
    let reader = Reader::open_owned(writer().finish().unwrap()).unwrap();
    let shown = format!(
        "{:?}",
        (
            &reader,
            reader.get(0),
            writer(),
            Prepared::new(&[0; 999]),
            Shrinker::new()
        )
    );
    assert!(
        shown.contains("\"skin\"") && shown.contains("entries: 1") && shown.len() < 300,
        "{shown}"
    );
}

fn filled(mut writer: Writer) -> spvmin::pack::Result<Vec<u8>> {
    crate::support::corpus::samples()
        .iter()
        .enumerate()
        .try_for_each(|(number, sample)| {
            writer.add(number.to_string(), &to_bytes(&sample.words))
        })?;
    writer.finish()
}

#[test]
fn a_scratch_file_changes_no_byte_and_its_failure_is_an_error() {
    let in_memory = filled(Writer::new()).unwrap();
    let threads = 2.try_into().unwrap();
    assert!(
        filled(
            Writer::new()
                .with_threads(threads)
                .with_scratch_file(2000, tempfile::tempfile)
        )
        .unwrap()
            == in_memory
    );
    let no_file = || Err(std::io::Error::other("no room"));
    assert!(filled(Writer::new().with_scratch_file(usize::MAX, no_file)).unwrap() == in_memory);
    assert!(
        filled(Writer::new().with_scratch_file(2000, no_file))
            .unwrap_err()
            .to_string()
            .contains("no room")
    );
}

#[test]
fn a_fast_archive_is_larger_and_holds_the_same() {
    let [usual, fast] =
        [false, true].map(|is_fast| filled(Writer::new().with_fast(is_fast)).unwrap());
    assert!(
        usual.len() < fast.len()
            && crate::archive::unpacked(&usual) == crate::archive::unpacked(&fast)
    );
}
