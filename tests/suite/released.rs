//! A client that uses every item of the released interface, with its types and traits spelled out.
//!
//! If this stops compiling, so do users' programs. Add to it at each release, and never change what is there.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::panic::{RefUnwindSafe, UnwindSafe};

use spvmin::c_array::{self, Array, Identifier, Malformed};
use spvmin::fossilize::{self, Damage, Entries, ModulePayload};
use spvmin::pack::{self, Entry, Prepared, Reader, Writer};
use spvmin::reduce::{self, Judge};
use spvmin::{
    Error, ErrorKind, Fingerprint, Ids, Keep, Key, MapEntry, Options, ParseError, Pass, Passes,
    Result, Shrinker, Shrunk, Specialization, StableIds, Unknown, Warning, spvz,
};

use crate::support::corpus::{module, path};
use crate::support::words::to_bytes;

fn has_auto_traits<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
fn is_data<T: Clone + Debug + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
fn is_value<T: Copy + Debug + Eq + Hash + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
fn is_error<
    T: std::error::Error + Clone + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static,
>() {
}
fn has_default<T: Default>() {}
fn is_displayed<T: Display>() {}
fn is_ordered<T: Ord>() {}

#[allow(dead_code, reason = "it only has to compile")]
const TRAITS: &[fn()] = &[
    has_auto_traits::<(Shrinker, Reader<'static>, Entry<'static>, Writer, Prepared)>,
    is_data::<(Options, Shrunk, Warning)>,
    is_value::<(Ids, StableIds, Keep, Pass, Passes, Fingerprint, Unknown)>,
    is_error::<Error>,
    is_error::<ErrorKind>,
    is_error::<Unknown>,
    is_error::<pack::Error>,
    has_default::<(Options, Ids, Keep, Shrunk, Shrinker, Writer)>,
    is_displayed::<Warning>,
    is_displayed::<Fingerprint>,
    is_ordered::<Fingerprint>,
];

#[test]
fn the_options() {
    use Pass::*;
    let first = [
        Strip,
        DeadFunctions,
        DeadVariables,
        DeadTypes,
        Merge,
        Forward,
        Memory,
        Parameters,
    ];
    let passes = [
        &first[..],
        &[
            Values,
            Vectorise,
            Branches,
            Loops,
            DeadMembers,
            MergeFunctions,
            Order,
        ],
    ]
    .concat();
    let all: &'static [Pass] = Pass::ALL;
    assert!(
        all.starts_with(&passes)
            && passes
                .iter()
                .zip(0..)
                .all(|(&pass, number)| pass as u32 == number)
    );
    let names: Vec<&'static str> = passes.iter().map(|pass| pass.name()).collect();
    assert_eq!(
        names.join(" "),
        "strip dead-functions dead-variables dead-types merge forward memory parameters values vectorise branches loops \
         dead-members merge-functions order"
    );
    const HAS_STRIP: bool = Passes::none().with(Strip).without(Order).contains(Strip);
    assert_eq!(HAS_STRIP, Passes::all().contains(Strip));

    let mut options: Options = Options::only([Strip]);
    options.passes = Passes::from_iter([Strip]);
    options.ids = [Ids::Stable, Ids::Dense, Ids::Keep][2];
    options.stable_ids = StableIds {
        declarations: false,
        names: false,
        functions: false,
    };
    (options.keep_names_containing, options.keep_names_matching) =
        (Vec::<String>::new(), Vec::<String>::new());
    [
        options.dead_block_members,
        options.strip_non_semantic,
        options.strip_hlsl_reflection,
    ] = [false; 3];
    options.keep = Keep::reflection();
    [
        options.keep.interface_names,
        options.keep.bindings,
        options.keep.members,
    ] = [false; 3];
    assert_eq!(options, Options::from_remap_bits(1u32));
}

#[test]
fn shrinking_and_fingerprints() -> Result<()> {
    let (words, options, mut shrinker) =
        (module("skin.vert.spv"), Options::default(), Shrinker::new());
    let bytes = to_bytes(&words);
    let shrunk: Shrunk = spvmin::shrink(&words[..], &options)?;
    assert_eq!(shrunk, spvmin::shrink_bytes(&bytes[..], &options)?);
    assert_eq!(&shrunk, shrinker.shrink(&words[..], &options)?);
    assert_eq!(&shrunk, shrinker.shrink_bytes(&bytes[..], &options)?);
    let (_, _, _): (&Vec<u32>, &Vec<Warning>, Cow<'_, [u8]>) =
        (&shrunk.words, &shrunk.warnings, shrunk.bytes());

    let (print, _): (Fingerprint, &Shrunk) = shrinker.fingerprint_bytes(&bytes[..])?;
    assert_eq!(
        [
            spvmin::fingerprint(&words[..])?,
            spvmin::fingerprint_bytes(&bytes[..])?
        ],
        [print; 2]
    );
    let (_, _): (&[u8; 32], u32) = (print.as_bytes(), Fingerprint::SCHEME);
    Ok(())
}

#[test]
fn the_errors() {
    use ErrorKind::*;
    let error: Error = spvmin::shrink(&[7], &Options::default()).unwrap_err();
    assert_eq!(
        (error.kind(), error.offset()),
        (&WrongMagic(7u32), Some(0usize))
    );
    let _ = [
        Empty,
        TooLarge,
        OtherFormat(""),
        UnevenSize(0usize),
        Version(0u32),
        Truncated(""),
        Missing(""),
    ];
    let _ = [
        ZeroWordCount,
        TooFewOperands(""),
        Misplaced {
            what: "",
            place: "",
        },
        NestedTooDeeply(""),
    ];
    let _ = [
        UndefinedId(0u32),
        UsedBeforeDefinition(0u32),
        DuplicateId(0u32),
    ];
    let _ = [
        IdOutOfBound {
            id: 0u32,
            bound: 0u32,
        },
        WrongKindOfId { id: 0u32, user: "" },
    ];
    let _ = |warning: Warning| -> (usize, spvmin::Unknown) { (warning.offset, warning.unknown) };
    {
        use spvmin::Unknown::*;
        let _ = [
            Opcode(0u16),
            ExtraOperands(0u16),
            Version(0u32),
            Enumerant {
                kind: "",
                value: 0u32,
            },
        ];
        let _ = ExtendedSet {
            import: 0u32,
            instruction: 0u32,
        };
    }
    {
        use pack::Error::*;
        let _ = [
            NotAnArchive,
            NewerFormat(0u32),
            Truncated {
                found: 0u64,
                expected: 0u64,
            },
            Damaged(""),
            OutOfMemory,
        ];
        let _ = [
            BufferTooSmall {
                found: 0usize,
                needed: 0usize,
            },
            OverLimit {
                what: "",
                limit: 0usize,
            },
        ];
        let _ = [BadName, NameClash, Compression].map(|variant| variant(String::new()));
    }
}

#[test]
fn the_archive() -> pack::Result<()> {
    let filled = || -> pack::Result<Writer> {
        let mut writer = Writer::new().with_threads(NonZeroUsize::MIN);
        assert!(writer.is_empty());
        writer.add("a", b"four")?;
        writer.add_prepared(b"b", Prepared::new(b"four")?)?;
        assert!(writer.len() == 2usize && writer.contains("a"));
        Ok(writer)
    };
    let archive: Vec<u8> = filled()?.finish()?;
    assert!(
        pack::is_archive(&archive) && [1u32].iter().all(|&first| first <= pack::FORMAT_VERSION)
    );
    Reader::salvage(&archive)?.check_length()?;
    let reader: Reader<'_> = Reader::open(&archive)?.with_cache_limit(0usize);
    assert_eq!(filled()?.finish_with_base(&reader)?, archive);
    assert_eq!(
        [
            reader.len(),
            reader.entries().len(),
            reader.entries_as_stored().len()
        ],
        [2usize; 3]
    );
    assert!(!reader.is_empty() && reader.cached_bytes() == 0usize);

    let [first, second]: [Entry<'_>; 2] = [reader.get(0usize).unwrap(), reader.find("b").unwrap()];
    let (copy, name): (Entry<'_>, &[u8]) = (second, second.name());
    assert_eq!(
        (name, copy.index(), copy.size(), copy.content()),
        (&b"b"[..], 1usize, 4usize, first.content())
    );
    assert_eq!(
        [
            first.decode(&mut [0u8; 4])?,
            first.decode_words(&mut [0u32])?,
            first.to_vec()?.len()
        ],
        [4usize; 3]
    );
    let _covariant: for<'short> fn(Reader<'static>, &'short ()) -> Reader<'short> =
        |reader, _| reader;
    Ok(())
}

#[allow(dead_code, reason = "it only has to compile")]
const LATER_TRAITS: &[fn()] = &[
    has_auto_traits::<(
        Array,
        Identifier,
        fossilize::Entry,
        ModulePayload,
        Entries<&[u8]>,
    )>,
    is_data::<(Specialization, MapEntry, Array)>,
    is_cloned_and_debugged::<(Identifier, fossilize::Entry, ModulePayload)>,
    is_debugged::<(
        Shrinker,
        Reader<'static>,
        Entry<'static>,
        Writer,
        Prepared,
        Entries<&[u8]>,
    )>,
    is_copied::<MapEntry>,
    is_value::<Key>,
    is_displayed::<Key>,
    is_ordered::<Key>,
    is_error::<ParseError>,
    is_error::<spvz::Error>,
    is_plain_error::<Malformed>,
    is_plain_error::<Damage>,
    has_default::<Specialization>,
];

fn is_copied<T: Copy>() {}
fn is_debugged<T: Debug>() {}
fn is_cloned_and_debugged<T: Clone + Debug>() {}
fn is_plain_error<T: std::error::Error + Send + Sync + 'static>() {}

#[test]
fn the_later_passes() {
    use Pass::*;
    let later = [Inline, Split, DeadStores, Selects, Inputs, Capabilities];
    assert_eq!(Pass::ALL[15..21], later);
    assert_eq!(later.map(|pass| pass as u32), [15, 16, 17, 18, 19, 20]);
    let names = [
        "inline",
        "split",
        "dead-stores",
        "selects",
        "inputs",
        "capabilities",
    ];
    assert_eq!(later.map(Pass::name), names);
    let parsed: std::result::Result<Pass, ParseError> = "inline".parse();
    assert_eq!(parsed, Ok(Inline));
}

#[test]
fn the_builders_of_options() {
    let built: Options = Options::default()
        .with_passes(Passes::none().with(Pass::Order))
        .with_pass(Pass::Strip)
        .without_pass(Pass::Order)
        .with_ids(Ids::Dense)
        .with_keep(Keep::reflection())
        .with_name_containing("part")
        .with_name_matching(String::from("pattern*"))
        .with_dead_block_members(true)
        .with_strip_non_semantic(true)
        .with_strip_hlsl_reflection(true)
        .with_specialization(Specialization::default().with_defaults())
        .with_entry_point("main")
        .with_debug_twin(true);

    let mut assigned = Options::only([Pass::Strip]);
    assigned.ids = Ids::Dense;
    assigned.keep = Keep::reflection();
    assigned.keep_names_containing = vec![String::from("part")];
    assigned.keep_names_matching = vec![String::from("pattern*")];
    assigned.dead_block_members = true;
    assigned.strip_non_semantic = true;
    assigned.strip_hlsl_reflection = true;
    assigned.specialization = Specialization::default().with_defaults();
    assigned.entry_point = Some(String::from("main"));
    assigned.debug_twin = true;
    assigned.stable_ids = built.stable_ids;
    assert_eq!(built, assigned);
}

#[test]
fn specialization_and_debug_twins() -> Result<()> {
    let entry = MapEntry {
        constant_id: 0u32,
        offset: 0u32,
        size: 4usize,
    };
    let from_info: Option<Specialization> =
        Specialization::from_info(&[entry], &2u32.to_le_bytes());
    let from_text: Specialization = Specialization::default().with_text(0u32, "2");

    let words = module("prefix-sum.comp.spv");
    let specialized =
        |values| spvmin::shrink(&words, &Options::default().with_specialization(values));
    let shrunk: Shrunk = specialized(from_text)?;
    assert_eq!(shrunk, specialized(from_info.unwrap())?);
    let frozen: Vec<u32> = shrunk.specialized;
    assert_eq!(frozen, [0]);

    let with_twin = Options::default().with_debug_twin(true);
    let twin: Option<Vec<u32>> =
        spvmin::shrink(&module("debug/lines.frag.spv"), &with_twin)?.debug_twin;
    assert!(twin.is_some());
    Ok(())
}

#[test]
fn keys_and_parsed_hashes() -> Result<()> {
    let words = module("skin.vert.spv");
    let key: Key = spvmin::key(&words[..])?;
    assert_eq!(key, spvmin::key_bytes(&to_bytes(&words)[..])?);
    let _bytes: &[u8; 32] = key.as_bytes();

    let parsed: std::result::Result<Key, ParseError> = key.to_string().parse();
    assert_eq!(parsed, Ok(key));
    let print = spvmin::fingerprint(&words)?;
    let parsed: std::result::Result<Fingerprint, ParseError> = print.to_string().parse();
    assert_eq!(parsed, Ok(print));
    Ok(())
}

#[allow(dead_code, reason = "it only has to compile")]
fn the_later_errors() -> (Vec<ErrorKind>, pack::Error, Vec<spvz::Error>) {
    let kinds = vec![
        ErrorKind::Unknown(Unknown::Opcode(0)),
        ErrorKind::Uneditable(Unknown::Opcode(0)),
        ErrorKind::UnusedChainTooLong,
        ErrorKind::Specialization(String::new()),
        ErrorKind::NoSuchEntryPoint {
            wanted: String::new(),
            found: Vec::<String>::new(),
        },
    ];
    let of_spvz = vec![
        spvz::Error::NotSpvz,
        spvz::Error::NewerFormat(0u32),
        spvz::Error::Damaged(""),
        spvz::Error::BufferTooSmall {
            found: 0usize,
            needed: 0usize,
        },
        spvz::Error::OutOfMemory,
    ];
    (kinds, pack::Error::ScratchFile(String::new()), of_spvz)
}

#[test]
fn the_codec_for_one_module() -> spvz::Result<()> {
    let words = module("skin.vert.spv");
    let bytes = to_bytes(&words);
    let encoded: Result<Vec<u8>> = spvz::encode(&bytes[..]);
    let file = encoded.unwrap();
    assert!(spvz::is_spvz(&file[..]));
    let version: u32 = spvz::FORMAT_VERSION;
    assert!(version >= 1);

    let size: usize = spvz::decoded_size(&file[..])?;
    let mut byte_buffer = vec![0u8; size];
    let _written: usize = spvz::decode(&file[..], &mut byte_buffer[..])?;
    assert_eq!(byte_buffer, bytes);
    let mut word_buffer = vec![0u32; size / 4];
    let _written: usize = spvz::decode_words(&file[..], &mut word_buffer[..])?;
    assert_eq!(word_buffer, words);
    let whole: Vec<u8> = spvz::to_vec(&file[..])?;
    assert_eq!(whole, bytes);
    Ok(())
}

#[test]
fn streamed_owned_and_updated_archives() -> pack::Result<()> {
    let create: fn() -> std::io::Result<std::fs::File> = tempfile::tempfile;
    let mut writer: Writer = Writer::new()
        .with_block_size(4096usize)
        .with_fast(true)
        .with_scratch_file(0usize, create);
    writer.add_prepared("kept", Prepared::fast(b"four")?)?;
    writer.add("dropped", b"five")?;
    let mut archive = Vec::new();
    let written: std::io::Result<()> = writer.finish_to(&mut archive);
    written.unwrap();

    let old: Reader<'static> = Reader::open_owned(archive)?;
    assert_eq!(old.dead_bytes(), 0u64);
    let keeps = |entry: &Entry<'_>| entry.name() == b"kept";
    let updated: Vec<u8> = Writer::new().finish_update(&old, keeps)?;
    assert_eq!(Reader::open(&updated)?.len(), 1);
    Ok(())
}

#[test]
fn c_arrays() -> std::result::Result<(), Malformed> {
    let words = module("sky.rmiss.spv");
    let bytes = to_bytes(&words);
    let made: Identifier = Identifier::new("sky", "spv");
    let parsed: std::result::Result<Identifier, &'static str> = Identifier::parse("chosen");
    let chosen = parsed.unwrap();

    let of_words: String = c_array::word_header(&made, &words[..]);
    let of_bytes: String = c_array::byte_header(&chosen, &bytes[..]);
    for (header, identifier) in [(of_words, made), (of_bytes, chosen)] {
        let arrays: Vec<Array> = c_array::read_arrays(header.as_str())?;
        let name: &String = &arrays[0].name;
        let contents: &Vec<u8> = &arrays[0].bytes;
        assert_eq!(name, identifier.as_str());
        assert_eq!(contents, &bytes);
    }
    Ok(())
}

#[test]
fn fossilize_archives() -> std::result::Result<(), Damage> {
    let file = std::fs::read(path("tests/fossilize/plain.foz")).unwrap();
    assert!(fossilize::is_fossilize(&file[..]));
    assert_eq!([fossilize::VERBATIM, fossilize::ZLIB], [1u32, 2u32]);

    let (header, mut entries): (fossilize::Header, Entries<&[u8]>) = Entries::open(&file[..])?;
    let header: [u8; 16] = header;
    let mut copy = header.to_vec();
    let mut modules = 0;
    for entry in &mut entries {
        let entry: fossilize::Entry = entry?;
        assert_eq!(entry.offset, copy.len() as u64);
        let written: std::io::Result<()> = entry.write(&mut copy);
        written.unwrap();
        assert_eq!(entry.offset + entry.size(), copy.len() as u64);
        if let Some(payload) = entry.module()? {
            assert_holds(&entry, payload)?;
            modules += 1;
        }
    }
    assert!(modules > 0);
    let damage: Option<Damage> = entries.cut_off();
    assert!(damage.is_none());
    let tail: Vec<u8> = entries.tail;
    assert_eq!([copy, tail].concat(), file);

    let mut resumed = Entries::resume(&file[header.len()..], 16u64);
    assert_eq!(resumed.next().unwrap()?.offset, 16u64);
    Ok(())
}

fn assert_holds(
    entry: &fossilize::Entry,
    payload: ModulePayload,
) -> std::result::Result<(), Damage> {
    let key: Option<u64> = entry.module_key();
    assert!(key.is_some());
    let decoded: Vec<u8> = entry.payload()?;
    let parsed: std::result::Result<Option<ModulePayload>, &'static str> =
        ModulePayload::parse(&decoded[..]);
    let json: Vec<u8> = parsed.unwrap().unwrap().json;
    assert_eq!(json, payload.json);

    let module: Vec<u8> = payload.module.clone();
    let rewritten: fossilize::Entry = entry.with_payload(payload.with_module(module).to_bytes());
    let fossilize::Entry {
        name,
        encoding,
        checksum,
        decoded_size,
        stored,
        offset,
    } = rewritten.clone();
    let _fields: ([u8; 40], u32, u32, u32, Vec<u8>, u64) =
        (name, encoding, checksum, decoded_size, stored, offset);
    assert_eq!(rewritten.module()?.unwrap().module, payload.module);
    Ok(())
}

/// Finds every candidate interesting, and leaves the optional methods out.
struct LenientJudge;

impl Judge for LenientJudge {
    type Error = Infallible;

    fn are_interesting(
        &mut self,
        candidates: &[&[u32]],
    ) -> std::result::Result<Vec<bool>, Infallible> {
        Ok(vec![true; candidates.len()])
    }
}

#[test]
fn the_reducer() {
    let words = module("sky.rmiss.spv");
    let Ok(reduced): std::result::Result<Vec<u32>, Infallible> =
        reduce::reduce(words.clone(), &mut LenientJudge);
    assert!(reduced.len() < words.len());
    assert_eq!(LenientJudge.batch_size(), 1usize);
    assert_eq!(LenientJudge.improved(&reduced[..]), Ok(()));
}
